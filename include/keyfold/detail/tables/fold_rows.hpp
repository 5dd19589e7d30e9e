#pragma once

// The loops in which a CPU core folds rows into a table, with all of a row's lines at once.

#include <keyfold/detail/fold/spans.hpp>
#include <keyfold/detail/tables/row_batches.hpp>

namespace keyfold::detail {

/// Whether a number that is known only at run time has its usual value. It is then set to that
/// again, so that the compiler knows it in the code that follows.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION bool is_known_as(Number& number, int usual) {
  if (number != usual)
    return false;
  number = usual;
  return true;
}

/// Whether the lines are adjacent, or are the second axis of a functor.
template <class AnyLines>
KOKKOS_FORCEINLINE_FUNCTION bool make_packed_across(AnyLines& lines) {
  if constexpr (requires { lines.steps; }) {
    return is_known_as(lines.steps.inner, 1);
  } else {
    if constexpr (requires { lines.functor.axis_is_assumed; })
      if (!is_known_as(lines.functor.axis, 0))
        return false;
    return is_known_as(lines.along, 0) && is_known_as(lines.inner, 1);
  }
}

/// Whether rows of `Width` lines lie end to end.
template <int Width = 1, class AnyLines>
KOKKOS_FORCEINLINE_FUNCTION bool make_packed([[maybe_unused]] AnyLines& lines) {
  if constexpr (requires { lines.stride; })
    if (!is_known_as(lines.stride, Width))
      return false;
  if constexpr (Width > 1)
    return make_packed_across(lines);
  else
    return true;
}

/// The work for such a state is so little that the loop around it counts.
template <class State>
inline constexpr bool is_light = sizeof(State) <= 16;

/// `Slots` has `load(row)`, `make_packed()`, and `admits(slot)`, which may change its `window`.
template <class Pass, class Slots>
struct RowFolder {
  using Op = decltype(Pass::op);
  using State = typename Pass::State;
  static constexpr bool is_light = detail::is_light<State>;

  Op op;
  decltype(Pass::values) values;
  Slots slots;
  Lines<State> table;
  std::int64_t first_row;
  Position first; ///< of the lines
  RowBatchRoom room;

  /// Rows of `Width` lines. With sorted keys each addition would wait for the one before. So if any
  /// order will do, the core takes its rows in turn from several stretches that lie far apart.
  template <int Width>
  KEYFOLD_HOST_INLINE void fold_narrow(std::int64_t begin, std::int64_t end) {
    constexpr int held = !is_light ? 1 : Width == 1 ? 4 : 2;
    const std::int64_t turns = (end - begin) / held;
    const std::int64_t apart = Op::commutative ? turns : 1;
    const std::int64_t step = Op::commutative ? 1 : held;
    for (std::int64_t row = begin; row < begin + turns * step; row += step)
      fold_some<Width>(row, apart, std::make_integer_sequence<int, held>{});
    for (std::int64_t row = begin + turns * held; held > 1 && row < end; ++row)
      fold_row<Width>(row, slots.load(row));
  }

  /// With the slots of several rows at hand, no load waits to learn where a store goes.
  template <int Width, int... Turn>
  KEYFOLD_HOST_INLINE void fold_some(std::int64_t row, std::int64_t apart,
                                     std::integer_sequence<int, Turn...> /*turns*/) {
    const std::uint64_t loaded[] = {slots.load(row + Turn * apart)...};
    (fold_row<Width>(row + Turn * apart, loaded[Turn]), ...);
  }

  template <int Width>
  KEYFOLD_HOST_INLINE void fold_row(std::int64_t row, std::uint64_t slot) {
    if (slots.admits(slot)) [[likely]]
      fold_across<Width>(row_across(values, first, row), first_row + row,
                         table.across(first, slot));
  }

  template <int Width, class Across>
  KEYFOLD_HOST_INLINE void fold_across(const Across& across, std::int64_t row,
                                       const StridedLine<State>& states) const {
    typename Op::Value loaded[Width];
    for (int i = 0; i < Width; ++i)
      loaded[i] = across.load(i);
    for (int i = 0; i < Width; ++i)
      Batching<Op>::add(op, states.data[i * states.stride], loaded[i], row);
  }

  /// Rows of many lines whose states are adjacent, in a loop that the compiler vectorises.
  KEYFOLD_HOST_INLINE void fold_wide(std::int64_t begin, std::int64_t end, std::int64_t width) {
    if constexpr (HasRowBatches<Op>)
      if (room.places > 0)
        return fold_in_batches(begin, end, width);
    for (std::int64_t row = begin; row < end; ++row) {
      if (const std::uint64_t slot = slots.load(row); slots.admits(slot)) [[likely]] {
        const auto across = row_across(values, first, row);
        State* const states = table.across(first, slot).data;
        KEYFOLD_INDEPENDENT_TURNS
        for (std::int64_t i = 0; i < width; ++i)
          Batching<Op>::add(op, states[i], across.load(i), first_row + row);
      }
    }
  }

  KEYFOLD_HOST_INLINE void fold_in_batches(std::int64_t begin, std::int64_t end,
                                           std::int64_t width) {
    RowBatches<Op> batches(room, width);
    for (std::int64_t row = begin; row < end; ++row) {
      if (const std::uint64_t slot = slots.load(row); slots.admits(slot)) [[likely]] {
        const auto across = row_across(values, first, row);
        State* const states = table.across(first, slot).data;
        const auto add_alone = [&](State& state, const typename Op::Value& value) {
          Batching<Op>::add(op, state, value, first_row + row);
        };
        if (auto* const batch = batches.find(slot, states))
          batch->add(across, add_alone);
        else
          for (std::int64_t i = 0; i < width; ++i)
            add_alone(states[i], across.load(i));
      }
    }
    batches.end();
  }
};

/// Each form of the loop is a function of its own, with a copy of the folder that no store to the
/// table can be thought to change. The first call in each is compiled for the usual strides.
template <int Width, class Folder>
[[gnu::noinline]] void fold_narrow_rows(Folder& given, std::int64_t begin, std::int64_t end) {
  Folder folder = given;
  if (Folder::is_light && make_packed<Width>(folder.table) && make_packed<Width>(folder.values) &&
      folder.slots.make_packed()) {
    folder.template fold_narrow<Width>(begin, end);
    given.slots.window = folder.slots.window;
    return;
  }
  folder.template fold_narrow<Width>(begin, end);
  given.slots.window = folder.slots.window;
}

template <class Folder>
[[gnu::noinline]] void fold_wide_rows(Folder& given, std::int64_t begin, std::int64_t end,
                                      std::int64_t width) {
  Folder folder = given;
  if (make_packed_across(folder.values)) {
    folder.fold_wide(begin, end, width);
    given.slots.window = folder.slots.window;
    return;
  }
  folder.fold_wide(begin, end, width);
  given.slots.window = folder.slots.window;
}

/// The most lines that a narrow loop takes. None reads past the items of a functor's row.
template <class Values>
inline constexpr int most_narrow_lines = 4;
template <class RowFunctor, int Rank>
inline constexpr int most_narrow_lines<ComputedLines<ItemOfRow<RowFunctor, Rank>, Rank + 1>> =
    lesser<int>(4, FunctorResult<RowFunctor, Rank>::size());

/// Whether `fold_rows` goes over the rows no more often for this table than for any other.
template <class Pass, class State>
bool takes_rows_whole(const Pass& pass, const Lines<State>& table) {
  return !pass.adjacent || table.steps.inner == 1 ||
         pass.shape.inner <= most_narrow_lines<decltype(Pass::values)>;
}

/// Up to four lines go through the rows together, or all that lie side by side.
template <bool ManyLines, class Pass, class Slots>
void fold_rows(const Pass& pass, Slots& slots, const Lines<typename Pass::State>& table,
               std::int64_t begin, std::int64_t end, const RowBatchRoom& room) {
  using Folder = RowFolder<Pass, Slots>;
  const Shape& shape = pass.shape;
  Folder folder{pass.op, pass.values, slots, table, pass.first_row, {}, room};
  for (std::int64_t line = 0, width = 1; line < shape.lines; line += width) {
    folder.first = shape.position(line);
    if constexpr (ManyLines) {
      constexpr int most_narrow = Folder::is_light ? most_narrow_lines<decltype(Pass::values)> : 1;
      width = shape.inner - folder.first.inner;
      if (width > most_narrow && pass.adjacent && table.steps.inner == 1) {
        fold_wide_rows(folder, begin, end, width);
        continue;
      }
      width = lesser<std::int64_t>(width, most_narrow);
      if constexpr (most_narrow > 1) {
        if (width > 1) {
          (width == 2   ? fold_narrow_rows<2, Folder>
           : width == 3 ? fold_narrow_rows<lesser(3, most_narrow), Folder>
                        : fold_narrow_rows<most_narrow, Folder>)(folder, begin, end);
          continue;
        }
      }
    }
    fold_narrow_rows<1>(folder, begin, end);
  }
  slots.window = folder.slots.window;
}

} // namespace keyfold::detail
