#include "runtime/items.hpp"

#include "runtime/kernels/arithmetic.hpp"

#include <keyfold/detail/keys/chunks.hpp>

namespace keyfold::runtime {

template <class Each>
struct EachItem {
  Each each;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t /*same*/) const {
    each(i);
  }
};

/// `each(i)` returns more flaws for the item. Counts the chunks that have any.
template <class Each>
struct EachCheckedItem {
  detail::Chunks<Exec> chunks;
  Each each;
  std::uint8_t* flaws;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk, std::int64_t& flawed) const {
    const EachCheckedItem own = *this; // which no store can then be thought to change
    std::uint8_t any = 0;
    own.chunks.visit(chunk, detail::RowNumbers{}, [&](std::int64_t i, std::int64_t /*same*/) {
      any |= own.flaws[i] |= own.each(i);
    });
    flawed += any != 0 ? 1 : 0;
  }
};

template <Function F, class T>
struct UncheckedItem {
  using Result = decltype(unchecked<F>(T{}, T{}));
  const T *x, *y;
  Result* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    out[i] = unchecked<F>(x[i], y[i]);
  }
};

template <Function F>
struct CheckedItem {
  const std::int64_t *x, *y;
  std::int64_t* out;

  KOKKOS_FORCEINLINE_FUNCTION std::uint8_t operator()(std::int64_t i) const {
    std::uint8_t flaws = 0;
    out[i] = checked<F>(x[i], y[i], flaws);
    return flaws;
  }
};

/// Compares by sign, and only then by bits, so that int64 and uint64 can meet.
template <Function F>
struct CompareIntegers {
  const std::uint64_t *x, *y;
  std::uint64_t x_sign_bit, y_sign_bit; ///< 0 for uint64.
  std::int64_t* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    const std::uint64_t x_sign = x[i] & x_sign_bit, y_sign = y[i] & y_sign_bit;
    out[i] = x_sign != y_sign ? unchecked<F>(y_sign, x_sign) : unchecked<F>(x[i], y[i]);
  }
};

struct JoinFlaws {
  const std::uint8_t *x, *y;
  std::uint8_t* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const { out[i] = x[i] | y[i]; }
};

/// For `both` and `either`, which the first operand decides with the value `decisive`.
struct ShortCircuitFlaws {
  Items x, y;
  std::int64_t decisive;
  std::uint8_t* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    const bool decides = static_cast<const std::int64_t*>(x.numbers)[i] == decisive;
    out[i] = (x.flaws != nullptr ? x.flaws[i] : 0) | (y.flaws[i] & (decides ? flaw::missing : 255));
  }
};

struct SelectNumber {
  const std::int64_t *condition, *x, *y;
  std::int64_t* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t first = x[i], second = y[i];
    out[i] = condition[i] != 0 ? first : second;
  }
};

struct SelectFlaws {
  Items condition;
  const std::uint8_t *x, *y;
  std::uint8_t without_y;
  std::uint8_t* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    const bool holds = static_cast<const std::int64_t*>(condition.numbers)[i] != 0;
    const std::uint8_t own = condition.flaws != nullptr ? condition.flaws[i] : 0;
    const std::uint8_t first = x != nullptr ? x[i] : 0, second = y != nullptr ? y[i] : without_y;
    out[i] = own != 0 ? own : holds ? first : second;
  }
};

/// With a `Width`, the loop over a line is unrolled.
template <int Width>
struct AddSquares {
  const double* items;
  std::int64_t width;
  double* sums;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t line) const {
    const std::int64_t count = Width > 0 ? Width : width;
    double sum = sums[line];
    for (std::int64_t i = 0; i < count; ++i)
      sum += items[line * count + i] * items[line * count + i];
    sums[line] = sum;
  }
};

struct JoinFlawsOfLine {
  const std::uint8_t* flaws;
  std::int64_t width;
  std::uint8_t* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t line) const {
    for (std::int64_t i = 0; i < width; ++i)
      out[line] |= flaws[line * width + i];
  }
};

struct TakeRoot {
  double* sums;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    sums[i] = std::sqrt(sums[i]);
  }
};

template <class Time>
struct FindDateField {
  static constexpr std::int64_t second = 1'000'000'000, hour = 3600 * second, day = 24 * hour;

  DateField field;
  const Time* times;
  std::int64_t* out;
  std::int64_t steps_in_a_day = detail::greater(day / field.step_nanoseconds, std::int64_t{1});
  std::int64_t days_in_a_step = detail::greater(field.step_nanoseconds / day, std::int64_t{1});
  /// Some 10^11 years, within which nothing here can overflow.
  double farthest = detail::lesser(0x1p63, 0x1p45 * steps_in_a_day / days_in_a_step);

  KOKKOS_FORCEINLINE_FUNCTION std::uint8_t operator()(std::int64_t i) const {
    const double size = std::fabs(static_cast<double>(times[i]));
    const bool fits = std::is_integral_v<Time> ? size <= farthest : size < farthest;
    const Time time = fits ? times[i] : Time{};
    std::int64_t steps = 0, nanoseconds = field.origin_nanoseconds;
    if constexpr (std::is_integral_v<Time>) {
      steps = time;
    } else {
      steps = static_cast<std::int64_t>(std::floor(time));
      nanoseconds += rounded((time - std::floor(time)) * field.step_nanoseconds);
    }
    const IntegerDivision whole = divide_down(steps, steps_in_a_day);
    const IntegerDivision clock =
        divide_down(nanoseconds + whole.remainder * field.step_nanoseconds, day);
    out[i] = field.is_hour
                 ? clock.remainder / hour
                 : look_up(field.origin_day + whole.quotient * days_in_a_step + clock.quotient);
    return fits                                             ? 0
           : unchecked<Function::isfinite>(size, size) != 0 ? flaw::overflow
                                                            : flaw::missing;
  }

  // As cftime does: to a microsecond, and one short of a whole second is that second.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t rounded(double nanoseconds) const {
    if (field.step_nanoseconds < 1000)
      return 0;
    return 1000 * static_cast<std::int64_t>(nanoseconds / 1000 +
                                            (field.step_nanoseconds >= second ? 1 : 0.5));
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t look_up(std::int64_t day_number) const {
    const DayCycle& cycle = day_number < field.first_later_day ? field.earlier : field.later;
    const IntegerDivision place = divide_down(day_number - cycle.first_day, cycle.days);
    const std::int64_t value = cycle.table[place.remainder] + place.quotient * cycle.gain;
    return value - (cycle.skips_zero && value <= 0 ? 1 : 0);
  }
};

namespace {

template <class Each>
void for_each_item(std::int64_t count, const Each& each) {
  detail::visit_rows("keyfold::items", Exec(), 0, count, detail::RowNumbers{},
                     EachItem<Each>{each});
}

template <class T>
const T* numbers_of(const Items& items) {
  return static_cast<const T*>(items.numbers);
}

template <class T>
T* reserve_for(DeviceBuffer& buffer, std::int64_t count) {
  return reinterpret_cast<T*>(buffer.reserve(count * sizeof(T)));
}

/// Null if neither has flaws.
std::uint8_t* join_flaws(const Items& x, const Items& y, ItemRoom& room) {
  if (x.flaws == nullptr && y.flaws == nullptr)
    return nullptr;
  auto* const out = reserve_for<std::uint8_t>(room.flaws, x.count);
  for_each_item(x.count, JoinFlaws{x.flaws != nullptr ? x.flaws : y.flaws,
                                   y.flaws != nullptr ? y.flaws : x.flaws, out});
  return out;
}

/// `each` writes int64 to `each.out`. Waits.
template <class Each>
Items run_checked(const Each& each, const Items& x, const Items& y, ItemRoom& room) {
  std::uint8_t* flaws = join_flaws(x, y, room);
  if (flaws == nullptr)
    detail::fill(Exec(), flaws = reserve_for<std::uint8_t>(room.flaws, x.count), x.count,
                 std::uint8_t{0});
  const detail::Chunks<Exec> chunks{0, x.count};
  std::int64_t flawed = 0;
  detail::launch_reduce("keyfold::items::checked", Exec(), chunks.count(),
                        EachCheckedItem<Each>{chunks, each, flaws}, flawed);
  return {each.out, Scalar::int64, x.count, flawed > 0 ? flaws : nullptr};
}

template <Function F, class T>
Items run_unchecked(const Items& x, const Items& y, ItemRoom& room) {
  using Result = typename UncheckedItem<F, T>::Result;
  auto* const out = reserve_for<Result>(room.numbers, x.count);
  for_each_item(x.count, UncheckedItem<F, T>{numbers_of<T>(x), numbers_of<T>(y), out});
  return {out, std::is_integral_v<Result> ? Scalar::int64 : Scalar::float64, x.count,
          join_flaws(x, y, room)};
}

template <Function F>
Items run_on_integers(const Items& x, const Items& y, ItemRoom& room) {
  using std::int64_t, std::uint64_t;
  auto* const out = reserve_for<int64_t>(room.numbers, x.count);
  if constexpr (F <= Function::modulo || F == Function::to_int64) {
    return run_checked(CheckedItem<F>{numbers_of<int64_t>(x), numbers_of<int64_t>(y), out}, x, y,
                       room);
  } else if constexpr (Function::less <= F && F <= Function::not_equal) {
    const auto sign_bit = [](const Items& of) { return uint64_t{is_signed(of.type)} << 63; };
    for_each_item(x.count, CompareIntegers<F>{numbers_of<uint64_t>(x), numbers_of<uint64_t>(y),
                                              sign_bit(x), sign_bit(y), out});
    return {out, Scalar::int64, x.count, join_flaws(x, y, room)};
  } else if constexpr (F == Function::to_float64) {
    return is_signed(x.type) ? run_unchecked<F, int64_t>(x, y, room)
                             : run_unchecked<F, uint64_t>(x, y, room);
  } else {
    const Items result = run_unchecked<F, int64_t>(x, y, room);
    if ((F == Function::both || F == Function::either) && y.flaws != nullptr)
      for_each_item(x.count, ShortCircuitFlaws{x, y, F == Function::both ? 0 : 1,
                                               const_cast<std::uint8_t*>(result.flaws)});
    return result;
  }
}

template <Function F>
Items run_function(const Items& x, const Items& y, ItemRoom& room) {
  constexpr bool takes_floats = F <= Function::not_equal;
  constexpr bool takes_integers = F <= Function::maximum || F >= Function::less;
  if constexpr (takes_floats && takes_integers)
    return is_float(x.type) ? run_unchecked<F, double>(x, y, room) : run_on_integers<F>(x, y, room);
  else if constexpr (takes_floats)
    return run_unchecked<F, double>(x, y, room);
  else
    return run_on_integers<F>(x, y, room);
}

} // namespace

Items apply(Function function, const Items& x, const Items& y, ItemRoom& room) {
  static constexpr auto runs = []<int... F>(std::integer_sequence<int, F...>) {
    return std::array{&run_function<static_cast<Function>(F)>...};
  }
  (std::make_integer_sequence<int, static_cast<int>(Function::to_float64) + 1>());
  return runs[static_cast<std::size_t>(function)](x, y, room);
}

Items select(const Items& condition, const Items& x, const Items* y, ItemRoom& room) {
  using std::int64_t;
  auto* const out = reserve_for<int64_t>(room.numbers, x.count);
  for_each_item(x.count, SelectNumber{numbers_of<int64_t>(condition), numbers_of<int64_t>(x),
                                      numbers_of<int64_t>(y != nullptr ? *y : x), out});
  if (y != nullptr && condition.flaws == nullptr && x.flaws == nullptr && y->flaws == nullptr)
    return {out, x.type, x.count};
  auto* const flaws = reserve_for<std::uint8_t>(room.flaws, x.count);
  for_each_item(x.count, SelectFlaws{condition, x.flaws, y != nullptr ? y->flaws : nullptr,
                                     y != nullptr ? std::uint8_t{0} : flaw::missing, flaws});
  return {out, x.type, x.count, flaws};
}

Norms::Norms(std::int64_t lines, bool has_flaws, ItemRoom& room)
    : lines_(lines),
      sums_(reserve_for<double>(room.numbers, lines)),
      flaws_(has_flaws ? reserve_for<std::uint8_t>(room.flaws, lines) : nullptr) {
  detail::fill(Exec(), sums_, lines, 0.0);
  if (has_flaws)
    detail::fill(Exec(), flaws_, lines, std::uint8_t{0});
}

void Norms::add(const Items& piece, std::int64_t first_line, std::int64_t width) const {
  const std::int64_t lines = piece.count / width;
  if (width == 3)
    for_each_item(lines, AddSquares<3>{numbers_of<double>(piece), width, sums_ + first_line});
  else
    for_each_item(lines, AddSquares<0>{numbers_of<double>(piece), width, sums_ + first_line});
  if (piece.flaws != nullptr)
    for_each_item(lines, JoinFlawsOfLine{piece.flaws, width, flaws_ + first_line});
}

Items Norms::finish() const {
  for_each_item(lines_, TakeRoot{sums_});
  return {sums_, Scalar::float64, lines_, flaws_};
}

Items find_date_field(const DateField& field, const Items& times, ItemRoom& room) {
  using std::int64_t;
  auto* const out = reserve_for<int64_t>(room.numbers, times.count);
  if (is_float(times.type))
    return run_checked(FindDateField<double>{field, numbers_of<double>(times), out}, times, times,
                       room);
  return run_checked(FindDateField<int64_t>{field, numbers_of<int64_t>(times), out}, times, times,
                     room);
}

} // namespace keyfold::runtime
