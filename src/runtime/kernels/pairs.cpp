// `cov` and `corr`, which share their states unless there are weights.

#include "runtime/kernels/typed_reducer.hpp"

namespace keyfold::runtime {

using detail::SplitNumber;

/// Reads the values and their partners as pairs of `T`: a double, or a SplitNumber.
template <class T, bool HasWeight>
struct PairLines {
  using Number = Paired<T, T>;
  using Item = Entry<std::conditional_t<HasWeight, Weighted<Number>, Number>>;
  using X = AnyLines<Entry<std::conditional_t<HasWeight, Weighted<double>, double>>>;
  using Y = AnyLines<Entry<double>>;

  X x;
  Y y;

  PairLines(const Values& values, const ReducerOptions& options, const std::int64_t* order,
            const Number& /*neutral*/)
      : x(values, options, order, 0),
        y({values.partners.value(), values.missing_partners}, {.nan = options.nan}, order, 0) {}

  struct Line {
    typename X::Line x;
    typename Y::Line y;

    /// What a double has left of a 64-bit integer is read again.
    template <class Own>
    KOKKOS_FORCEINLINE_FUNCTION static T whole(const Own& line, std::int64_t place, double number) {
      if constexpr (std::is_same_v<T, double>) {
        return number;
      } else {
        const Scalar type = line.lines->type;
        if (!is_held_as<std::int64_t>(type))
          return {number, 0};
        const std::int64_t row = line.order != nullptr ? line.order[place] : place;
        const auto bits =
            static_cast<const std::int64_t*>(line.lines->numbers)[line.first + row * line.stride];
        const auto term = type == Scalar::int64 ? detail::exactly(bits)
                                                : detail::exactly(static_cast<std::uint64_t>(bits));
        return {term.piece[0], term.piece[1]};
      }
    }

    KOKKOS_FORCEINLINE_FUNCTION Item pair(std::int64_t place, typename X::Item a,
                                          typename Y::Item b) const {
      const Number both{whole(x, place, number_in(a)), whole(y, place, b.value)};
      if constexpr (HasWeight)
        return {{both, a.value.weight}, a.is_valid && b.is_valid};
      else
        return {both, a.is_valid && b.is_valid};
    }

    KOKKOS_FORCEINLINE_FUNCTION Item load(std::int64_t place) const {
      return pair(place, x.load(place), y.load(place));
    }

    KOKKOS_FUNCTION void copy_rows(std::int64_t place, int count, Item* to) const {
      constexpr int held = 64;
      typename X::Item a[held];
      typename Y::Item b[held];
      for (int first = 0; first < count; first += held) {
        const int some = detail::lesser(count - first, held);
        x.copy_rows(place + first, some, a);
        y.copy_rows(place + first, some, b);
        for (int i = 0; i < some; ++i)
          to[first + i] = pair(place + first + i, a[i], b[i]);
      }
    }

    KOKKOS_FORCEINLINE_FUNCTION const Item* packed() const { return nullptr; }
  };

  KOKKOS_FORCEINLINE_FUNCTION Line at(const detail::Position& line) const {
    return {x.at(line), y.at(line)};
  }
  bool can_concatenate(const detail::Shape& /*shape*/, std::int64_t /*length*/) const {
    return false;
  }
  void concatenate(std::int64_t /*length*/) {}
};

template <class Value>
struct CovOrCorr {
  detail::CoMoments<Value, true> moments;
  bool correlates;

  KOKKOS_FUNCTION double operator()(const typename decltype(moments)::State& state) const {
    return correlates ? moments.correlation(state) : moments.covariance(state);
  }
};

template <class Value, bool Correlates>
struct ReproducibleCovOrCorr {
  detail::ReproducibleCoMoments<Value, Correlates> moments;
  bool correlates;
  bool is_narrow;

  template <class State>
  KOKKOS_FUNCTION double operator()(const State& state) const {
    const detail::ScaledDouble result =
        correlates ? moments.result(state) : moments.covariance(state);
    return is_narrow ? detail::rounded<float>(result) : detail::rounded<double>(result);
  }
};

template <class Lines, class Generic, class Finish>
std::unique_ptr<Reducer> assemble_pairs(const Generic& op, const Finish& finish,
                                        const ReducerRequest& request) {
  using Item = typename Lines::Item;
  using Mapped =
      OnItems<detail::BoundTo<Generic, decltype(Item::value)>, Item, AsIs, Kernels::untuned>;
  return std::make_unique<TypedReducer<Mapped, Lines, Finish, Kernels::none>>(
      Mapped{detail::bind<decltype(Item::value)>(op), {}}, finish, request,
      ResultKind{Scalar::float64});
}

template <bool HasWeight>
std::unique_ptr<Reducer> make_pairs(const ReducerRequest& request) {
  const bool correlates = request.op == Op::corr;
  if (!request.reproducible) {
    using Lines = PairLines<SplitNumber, HasWeight>;
    return assemble_pairs<Lines>(
        Correlation{}, CovOrCorr<decltype(Lines::Item::value)>{{request.ddof}, correlates},
        request);
  }
  using Lines = PairLines<std::conditional_t<HasWeight, double, SplitNumber>, HasWeight>;
  using Finish = ReproducibleCovOrCorr<decltype(Lines::Item::value), !HasWeight>;
  return assemble_pairs<Lines>(
      Reproducible<std::conditional_t<HasWeight, Covariance, Correlation>>{},
      Finish{{request.ddof}, correlates, request.single_precision}, request);
}

std::unique_ptr<Reducer> make_co_moment(const ReducerRequest& request) {
  return request.weighted ? make_pairs<true>(request) : make_pairs<false>(request);
}

} // namespace keyfold::runtime
