#pragma once

// Combines the rows of each id, and writes the result back to them. One thread takes a whole id and
// folds its rows in order, so there are no atomic operations, and every call has the same bits.

#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/detail/gather_scatter/lists.hpp>
#include <keyfold/detail/tables/fold_rows.hpp>
#include <keyfold/operators.hpp>

namespace keyfold::detail {

/// Whether the result of a single value is known to be that value, so that a row whose id occurs
/// nowhere else need not be touched.
template <class Op>
inline constexpr bool keeps_lone_value = OneOf<Op, Sum, Product, Min, Max, Mean, First, Last> ||
                                         (Monoid<Op> && !DeclaredSteps<Op>::lift &&
                                          !DeclaredSteps<Op>::finish);
template <class Op>
inline constexpr bool keeps_lone_value<Reproducible<Op>> = keeps_lone_value<Op>;

/// The values of a call, with its operator. Kernels take `Width` neighbouring lines at a time.
template <class Op, class Item>
struct InPlace {
  using State = typename Op::State;

  Op op;
  Lines<Item> values;
  Shape shape;
  bool adjacent;
  std::int64_t first_row; ///< the index that the operator is told for row 0

  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION Kokkos::Array<State, Width>
  gather(const ListEntry* rows, ListEntry count, const Position& line) const {
    Kokkos::Array<State, Width> states;
    for (int i = 0; i < Width; ++i)
      states[i] = op.identity();
    for (ListEntry place = 0; place < count; ++place) {
      const auto row = values.across(line, rows[place]);
      for (int i = 0; i < Width; ++i)
        Batching<Op>::add(op, states[i], row.load(i), first_row + rows[place]);
    }
    return states;
  }

  template <std::size_t Width>
  KOKKOS_FORCEINLINE_FUNCTION void scatter(const Kokkos::Array<State, Width>& states,
                                           const ListEntry* rows, ListEntry count,
                                           const Position& line) const {
    Kokkos::Array<typename Op::Result, Width> results;
    for (std::size_t i = 0; i < Width; ++i)
      results[i] = op.finish(states[i]);
    for (ListEntry place = 0; place < count; ++place) {
      const auto row = values.across(line, rows[place]);
      for (std::size_t i = 0; i < Width; ++i)
        row.store(i, results[i]);
    }
  }

  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION void combine(const ListEntry* rows, ListEntry count,
                                           const Position& line) const {
    scatter(gather<Width>(rows, count, line), rows, count, line);
  }
};

/// Checks a call's values against a plan of so many `rows`, which are those from `first_row` on of
/// `all_rows`. Lines are numbered as in `input`.
template <class Exec, class Values, class Op>
auto prepare_in_place(const Input<Exec, Values>& input, const Values& values, const Op& op,
                      std::int64_t rows, std::int64_t first_row, std::int64_t all_rows) {
  using Item = item_of<Values>;
  using Bound = BoundTo<Op, Item, Item>;
  require(input.length() == rows, input.call, ": ids has ", rows, " rows, but values has ",
          input.length(), " along axis ", input.axis);
  constexpr std::int64_t most = most_rows<typename Bound::Result, Item>;
  require(all_rows <= most, input.call, ": values holds integers up to ", most, ", but has ",
          all_rows, " rows to count or index");
  return InPlace<Bound, Item>{detail::bind<Item, Item>(op),
                              lines_at(values.data(), input.layout, input.axes), input.shape(),
                              input.axes.lines_are_adjacent(input.layout), first_row};
}

/// Calls `step.take<Width>(id, line)` for all ids and lines. A GPU's thread takes one of each. A
/// CPU's task takes a block of ids, and reads their lists once for up to `MaxWidth` lines.
template <class Exec, class Step, int MaxWidth>
struct VisitIds {
  Step step;
  std::int64_t ids;

  std::int64_t tasks() const {
    return is_cpu<Exec> ? divide_up(ids, ids_per_block) : ids * step.pass.shape.lines;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t task) const {
    const Shape& shape = step.pass.shape;
    if constexpr (is_cpu<Exec>) {
      const std::int64_t first = task * ids_per_block;
      for (std::int64_t line = 0; line < shape.lines;)
        line += sweep<MaxWidth>(first, lesser(first + ids_per_block, ids), shape.position(line));
    } else {
      const bool adjacent = step.pass.adjacent;
      const std::int64_t minor = adjacent ? shape.lines : ids;
      const std::int64_t major = task < minor ? 0 : task / minor;
      const std::int64_t rest = task - major * minor;
      step.template take<1>(adjacent ? major : rest, shape.position(adjacent ? rest : major));
    }
  }

  /// Returns the number of lines that it took. Several are taken at once only where the rows or the
  /// lines lie side by side, each by a loop that is compiled for that.
  template <int Width>
  KOKKOS_FUNCTION int sweep(std::int64_t first, std::int64_t end, const Position line) const {
    Step own = step; // which no store to the values can change
    if constexpr (Width == 1) {
      return take_each<1>(own, first, end, line);
    } else {
      if (line.inner + Width <= own.pass.shape.inner) {
        if (make_packed_across(own.pass.values))
          return take_each<Width>(own, first, end, line);
        if (make_packed(own.pass.values))
          return take_each<Width>(own, first, end, line);
      }
      return sweep<Width - 1>(first, end, line);
    }
  }

  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION static int take_each(const Step& own, std::int64_t first,
                                                   std::int64_t end, const Position& line) {
    for (std::int64_t id = first; id < end; ++id)
      own.template take<Width>(id, line);
    return Width;
  }
};

template <int MaxWidth = 1, class Exec, class Step>
void visit_ids(const char* label, const Exec& exec, std::int64_t ids, const Step& step) {
  const VisitIds<Exec, Step, MaxWidth> kernel{step, ids};
  launch_range(label, exec, kernel.tasks(), kernel);
}

template <class Pass>
struct CombineRepeated {
  Pass pass;
  Lists rows;

  /// The nodes on a mesh's faces, edges and corners mostly have 2, 4 and 8 rows. Unrolled, the
  /// longer lists of several lines would run out of registers.
  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION void take(std::int64_t id, const Position& line) const {
    const ListEntry length = rows.length(id);
    if (length == 2) [[likely]]
      return take_unrolled<Width, 2>(rows.of(id), line);
    if constexpr (Width == 1 && is_light<typename Pass::State>) {
      if (length == 4)
        return take_unrolled<Width, 4>(rows.of(id), line);
      if (length == 8)
        return take_unrolled<Width, 8>(rows.of(id), line);
    }
    pass.template combine<Width>(rows.of(id), length, line);
  }

  template <int Width, int Length>
  KOKKOS_FORCEINLINE_FUNCTION void take_unrolled(const ListEntry* list,
                                                 const Position& line) const {
    ListEntry held[Length]; // so that the rows' addresses are found once, for loads and stores
    for (int place = 0; place < Length; ++place)
      held[place] = list[place];
    pass.template combine<Width>(held, Length, line);
  }
};

template <class Pass>
struct FinishLone {
  Pass pass;
  const FlagWord* lone;

  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION void take(std::int64_t row, const Position& line) const {
    const auto entry = static_cast<ListEntry>(row);
    if (is_set(lone[entry / word_rows], entry % word_rows))
      pass.template combine<Width>(&entry, 1, line);
  }
};

/// Gives their results to the rows whose ids no other process has. `Op` is as the caller gave it.
template <class Op, bool ManyLines, class Exec, class Pass, class Ids>
void combine_local_ids(const Exec& exec, const Pass& pass, const Ids& ids) {
  const Lists rows = ids.repeated.lists();
  visit_ids<(ManyLines && is_light<typename Pass::State> ? 4 : 1)>(
      "keyfold::shared", exec, rows.count, CombineRepeated<Pass>{pass, rows});
  if constexpr (!keeps_lone_value<Op>)
    visit_ids("keyfold::lone", exec, ids.rows, FinishLone<Pass>{pass, ids.lone.data()});
}

} // namespace keyfold::detail
