// `top`, `bottom` and their rows. A list's length is known only at run time, so its states have no
// type for the library's kernels. These walk the rows as those of thread_spans.hpp do, and keep
// each list in memory.

#include "runtime/kernels/reorder.hpp"

namespace keyfold::runtime {

template <class Order, class T, class Map>
struct BestLists {
  using List = detail::BestList<Order, T>;
  using Place = typename List::Place;

  int size;
  Map map; ///< into the order, and back

  KOKKOS_FUNCTION void clear(Place* list) const {
    for (int i = 0; i < size; ++i)
      list[i] = {};
  }

  KOKKOS_FUNCTION void copy(const Place* from, Place* to) const {
    for (int i = 0; i < size; ++i)
      to[i] = from[i];
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Place* list, const Entry<T>& entry, std::int64_t row) const {
    if (entry.is_valid)
      List::insert(list, size, {map(entry.value), row});
  }

  KOKKOS_FUNCTION void merge(Place* list, const Place* later) const {
    List::merge(list, size, later);
  }

  /// A tail is a list and one more place, whose first byte is its flag.
  KOKKOS_FUNCTION Place* tail(const void* tails, std::int64_t line) const {
    return static_cast<Place*>(const_cast<void*>(tails)) + line * (size + 1);
  }

  KOKKOS_FUNCTION unsigned char& is_cut(Place* tail) const {
    return *reinterpret_cast<unsigned char*>(tail + size);
  }
};

/// Each span of a line leaves the list of its first piece, and that of the rows after its last.
template <class Lists, class T>
struct ReduceBest {
  using Place = typename Lists::Place;

  Lists lists;
  AnyLines<Entry<T>> values;
  std::int64_t first_row;
  detail::Shape shape;
  detail::Cuts cuts;
  const std::int64_t* group_of_piece;
  Place* states;
  LineIndices state_indices;
  BoundaryTails boundary;
  std::int64_t span_rows;
  std::int64_t spans;
  Place* carries; ///< the place after a head has the number of its piece

  KOKKOS_FUNCTION Place* head_of(std::int64_t line, std::int64_t span) const {
    return carries + (line * spans + span) * (2 * lists.size + 1);
  }

  KOKKOS_FUNCTION Place* state_of(std::int64_t line, std::int64_t piece) const {
    const std::int64_t group = group_of_piece != nullptr ? group_of_piece[piece] : piece;
    return states +
           (state_indices.first(shape.position(line)) + group * state_indices.stride) * lists.size;
  }

  struct Spans {
    ReduceBest all;
    KOKKOS_FUNCTION void operator()(std::int64_t task) const {
      all.fold(task % all.shape.lines, task / all.shape.lines);
    }
  };

  struct Carries {
    ReduceBest all;
    KOKKOS_FUNCTION void operator()(std::int64_t line) const { all.join(line); }
  };

  KOKKOS_FUNCTION void fold(std::int64_t line, std::int64_t index) const {
    detail::Span span{};
    span.begin = index * span_rows;
    span.end = detail::lesser(span.begin + span_rows, shape.length);
    const auto rows = values.at(shape.position(line));
    detail::SpanReader<Exec, std::remove_const_t<decltype(rows)>, Entry<T>> reader(rows, span,
                                                                                   cuts);
    Place* const head = head_of(line, index);
    Place* const open = head + lists.size + 1;
    const std::int64_t first_piece = cuts.pieces_before(span.begin);
    std::int64_t piece = first_piece;
    lists.clear(open);
    detail::for_each_row(
        cuts, span.begin, span.end, [&](std::int64_t place, bool is_live, bool is_end) {
          if (is_live)
            lists.add(open, reader.load(place),
                      first_row + (values.order != nullptr ? values.order[place] : place));
          if (!is_end)
            return;
          lists.copy(open, piece == first_piece ? head : state_of(line, piece));
          lists.clear(open);
          ++piece;
        });
    head[lists.size].row = piece > first_piece ? first_piece : -1;
  }

  KOKKOS_FUNCTION void join(std::int64_t line) const {
    Place* carry = head_of(shape.lines, 0) + line * lists.size;
    bool is_cut = false;
    lists.clear(carry);
    if (boundary.incoming != nullptr) {
      lists.copy(lists.tail(boundary.incoming, line), carry);
      is_cut = lists.is_cut(lists.tail(boundary.incoming, line)) != 0;
    }
    for (std::int64_t span = 0; span < spans; ++span) {
      Place* const head = head_of(line, span);
      const std::int64_t piece = head[lists.size].row;
      lists.merge(carry, piece >= 0 ? head : head + lists.size + 1);
      if (piece < 0)
        continue;
      const bool is_head = piece == 0 && boundary.head != nullptr;
      lists.copy(carry, is_head ? lists.tail(boundary.head, line) : state_of(line, piece));
      carry = head + lists.size + 1;
      is_cut = true;
    }
    if (boundary.tail != nullptr) {
      lists.copy(carry, lists.tail(boundary.tail, line));
      lists.is_cut(lists.tail(boundary.tail, line)) = is_cut ? 1 : 0;
    }
  }
};

template <class Lists>
struct JoinBest {
  using Place = typename Lists::Place;

  Lists lists;
  detail::StateJoin join;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t target = task / join.lines;
    const std::int64_t first = task % join.lines * lists.size;
    Place* const list = join.to.of<Place>(join.slot_of(target)) + first;
    if (!join.accumulate)
      lists.clear(list);
    join.each_source(target, [&](std::int64_t slot, std::int64_t copies) {
      for (std::int64_t i = detail::lesser<std::int64_t>(copies, lists.size); i > 0; --i)
        lists.merge(list, join.from.of<const Place>(slot) + first);
    });
  }
};

template <class Lists, class T>
struct FinishBest {
  Lists lists;
  detail::StateTable states;
  std::int64_t line_bytes;
  detail::Shape shape;
  std::int64_t step;
  ResultLines<T> values;
  ResultLines<std::int64_t> rows;
  bool gives_rows;
  T none;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t slot = task / shape.lines;
    const std::int64_t line = task % shape.lines;
    const auto* const list = reinterpret_cast<const typename Lists::Place*>(
        states.of<std::byte>(slot) + line * line_bytes);
    auto value_line = values.at(shape.position(line));
    auto row_line = rows.at(shape.position(line));
    for (int i = 0; i < lists.size; ++i, value_line.first += step, row_line.first += step) {
      if (gives_rows)
        row_line.store(slot, list[i].row);
      else
        value_line.store(slot, list[i].row >= 0 ? lists.map(list[i].value) : none);
    }
  }
};

template <class Order, class T, class Map>
class BestReducer final : public Reducer {
public:
  using Lists = BestLists<Order, T, Map>;
  using Place = typename Lists::Place;

  BestReducer(const ReducerRequest& request, const Map& map)
      : Reducer(
            {request.places * sizeof(Place), alignof(Place), (request.places + 1) * sizeof(Place)},
            finds_a_row(request.op) ? Scalar::int64 : widened(request.type), request.places),
        request_(request),
        lists_{request.places, map} {}

  bool states_are(Scalar /*type*/) const override { return false; }
  void check() const override {}

  void reduce(const Values& values, const detail::Grouping& grouping, const Array& states,
              bool /*accumulate*/, const BoundaryTails& boundary,
              const std::int64_t* order) const override {
    detail::Shape shape = shape_of(values.numbers);
    shape.length = grouping.rows;
    if (shape.lines == 0)
      return;
    join({.to = {static_cast<std::byte*>(states.data),
                 static_cast<std::int64_t>(shape.lines * sizes().state_bytes)},
          .targets = grouping.groups,
          .lines = shape.lines,
          .copies = 0});
    // Folding a span and joining the spans each take one thread, so they get equal work.
    const std::int64_t span_rows =
        std::max<std::int64_t>({std::llround(std::sqrt(shape.length)), 64 * lists_.size, 256});
    const std::int64_t spans = detail::divide_up(shape.length, span_rows);
    using Kernels = ReduceBest<Lists, T>;
    const Kernels kernels{
        lists_,
        {values, request_, order, {}},
        values.first_row,
        shape,
        grouping.cuts,
        grouping.group_of_piece,
        static_cast<Place*>(states.data),
        {states, values.numbers},
        boundary,
        span_rows,
        spans,
        detail::reserve<Place>(grouping.workspace, detail::Buffer::carries, Exec(),
                               shape.lines * (spans * (2 * lists_.size + 1) + lists_.size))};
    detail::launch_range("keyfold::best::spans", Exec(), shape.lines * spans,
                         typename Kernels::Spans{kernels});
    detail::launch_range("keyfold::best::carries", Exec(), shape.lines,
                         typename Kernels::Carries{kernels});
  }

  void scan(const Values& /*values*/, const detail::Grouping& /*grouping*/, const Array* /*out*/,
            bool /*exclusive*/, const BoundaryTails& /*boundary*/) const override {
    throw InvalidArgument("this operator cannot scan");
  }

  TileFold tile_fold(const Values& values) const override {
    return [lists = lists_, lines = AnyLines<Entry<T>>(values, request_, nullptr, {}),
            shape = shape_of(values.numbers),
            first_row = values.first_row](const detail::RowTile& tile) {
      Entry<T> entries[detail::RowTile::most_rows];
      const std::int64_t end = shape.lines * (tile.line_block + 1) / tile.line_blocks;
      for (std::int64_t line = shape.lines * tile.line_block / tile.line_blocks; line < end;
           ++line) {
        auto rows = lines.at(shape.position(line));
        rows.order = tile.rows;
        rows.copy_rows(tile.rows != nullptr ? 0 : tile.first_row, tile.count, entries);
        const auto list_of = [&](int i) {
          return tile.table.of<Place>(tile.slots[i]) + line * lists.size;
        };
        for (int i = 0; i < tile.count; ++i) {
          if (i < tile.to_prefetch && tile.slots[i + detail::rows_ahead] != detail::no_label)
            detail::prefetch(list_of(i + detail::rows_ahead), lists.size - 1);
          if (tile.slots[i] != detail::no_label)
            lists.add(list_of(i), entries[i], first_row + tile.row(i));
        }
      }
    };
  }

  void join(const detail::StateJoin& join) const override {
    detail::launch_range("keyfold::best::join", Exec(), join.targets * join.lines,
                         JoinBest<Lists>{lists_, join});
  }

  void finish(const detail::StateTable& states, std::size_t line_bytes, const Array& out,
              bool /*accumulate*/) const override {
    const detail::Extremum<Order, T> extremum;
    const bool is_nan = request_.empty_is_nan && !std::is_integral_v<T>;
    const detail::Shape shape = shape_of(out);
    detail::launch_range(
        "keyfold::best::finish", Exec(), shape.length * shape.lines,
        FinishBest<Lists, T>{lists_,
                             states,
                             static_cast<std::int64_t>(line_bytes),
                             shape,
                             out.place_stride,
                             {out, out, true},
                             {out, out, false},
                             finds_a_row(request_.op),
                             is_nan ? detail::no_value<T>()
                                    : lists_.map(extremum.finish(extremum.identity()))});
  }

  void clear_tails(std::span<std::byte> tails) const override {
    const std::vector<Place> none(lists_.size + 1);
    for (std::size_t at = 0; at < tails.size(); at += sizes().tail_bytes)
      std::memcpy(&tails[at], none.data(), sizes().tail_bytes);
  }

  void join_tails(std::span<std::byte> lower, std::span<const std::byte> higher) const override {
    const std::size_t bytes = sizes().tail_bytes;
    std::vector<Place> a(lists_.size + 1);
    std::vector<Place> b(lists_.size + 1);
    for (std::size_t at = 0; at < lower.size(); at += bytes) {
      std::memcpy(static_cast<void*>(a.data()), &lower[at], bytes);
      std::memcpy(static_cast<void*>(b.data()), &higher[at], bytes);
      lists_.merge(a.data(), b.data());
      std::memcpy(&lower[at],
                  higher[at + sizes().state_bytes] != std::byte{0} ? b.data() : a.data(), bytes);
    }
  }

private:
  ReducerRequest request_;
  Lists lists_;
};

template <class Order, class T, class Map>
std::unique_ptr<Reducer> make_best_of(const ReducerRequest& request, const Map& map) {
  return std::make_unique<BestReducer<Order, T, Map>>(request, map);
}

std::unique_ptr<Reducer> make_best(const ReducerRequest& request) {
  using detail::Greatest;
  using detail::Least;
  if (is_complex(request.type))
    return wants_greatest(request.op) ? make_best_of<Greatest, Complex>(request, AsIs{})
                                      : make_best_of<Least, Complex>(request, AsIs{});
  return is_float(request.type)
             ? make_best_of<Least, double>(request, ReorderReals(request))
             : make_best_of<Least, std::int64_t>(request, ReorderIntegers(request));
}

} // namespace keyfold::runtime
