#pragma once

// Chooses how to reduce groups.

#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/detail/tables/cpu_tables.hpp>
#include <keyfold/detail/tables/scratch_tables.hpp>
#include <keyfold/detail/tables/shared_table.hpp>
#include <keyfold/detail/tables/window_tables.hpp>

namespace keyfold::detail {

enum class GroupMethod { private_tables, shared_table, sorted_order };

template <class Exec, class Op>
inline constexpr bool may_share_table = tuning<Exec>.team_tiles&& HasAtomics<Op> &&
                                        sizeof(typename Op::State) <= 32;

template <class Exec, class Op>
GroupMethod choose_method(const Members& members, const Shape& shape, bool adjacent) {
  constexpr GroupTuning tuned = group_tuning<Exec>;
  constexpr std::size_t state_bytes = sizeof(typename Op::State);
  if (!members.labels || (adjacent && shape.inner >= tuned.min_gathered_lines))
    return GroupMethod::sorted_order;

  const std::int64_t table_bytes =
      private_table_bytes<Exec, typename Op::State>(members.labels->slots);
  if (may_share_table<Exec, Op> && !members.repeatable && shape.lines <= tuned.max_shared_lines &&
      table_bytes > tuned.min_shared_table_bytes)
    return GroupMethod::shared_table;
  // A team has its scratch for a table, and a core all of memory.
  if (table_bytes <= tuned.max_private_table_bytes ||
      (!tuning<Exec>.team_tiles && state_bytes <= 128))
    return GroupMethod::private_tables;
  return GroupMethod::sorted_order;
}

/// Tells an operator the rows of the input, where kernels count places in the sorted order.
template <class Op>
struct InInputRows : Op {
  const std::int64_t* rows;
  std::int64_t first_row;

  KOKKOS_FORCEINLINE_FUNCTION typename Op::State lift(const typename Op::Value& value,
                                                      std::int64_t place) const {
    return Op::lift(value, first_row + rows[place]);
  }
};

template <Batched Op>
struct Batching<InInputRows<Op>> : Batching<Op> {
  using Value = typename Op::Value;

  template <class Batch>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const InInputRows<Op>& op, Batch& batch,
                                              const Value& value, std::int64_t place) {
    Batching<Op>::add(op, batch, value, op.first_row + op.rows[place]);
  }

  template <class Places>
  struct Renumbered {
    const InInputRows<Op>& op;
    const Places& places;
    int count = places.count;

    KOKKOS_FORCEINLINE_FUNCTION Value front() const { return places.front(); }
    template <class Visit>
    KOKKOS_FORCEINLINE_FUNCTION void each(Visit visit) const {
      places.each([&](const Value& value, std::int64_t place) {
        visit(value, op.first_row + op.rows[place]);
      });
    }
  };

  template <class Places>
  KOKKOS_FORCEINLINE_FUNCTION static auto fold(const InInputRows<Op>& op, const Places& places) {
    return Batching<Op>::fold(op, Renumbered<Places>{op, places});
  }
};

/// In sorted order groups are runs, and the kernels for those serve.
template <class Exec, class Op, class Values, class Output>
void reduce_in_order(const Exec& exec, const Pass<Op, Values, Output>& pass, const Order& order) {
  Pass<InInputRows<Op>, Reordered<Values>, Output> sorted{{pass.op, order.rows, pass.first_row},
                                                          {pass.values, order.rows},
                                                          pass.output,
                                                          pass.shape,
                                                          pass.adjacent,
                                                          order.grouping.cuts};
  sorted.shape.length = order.grouping.rows;
  sorted.output.group_of_piece = order.grouping.group_of_piece;
  reduce_groups(exec, sorted, order.grouping);
}

/// Labels as a source of slots.
struct LabelSlots {
  Labels labels;
  std::uint64_t range = labels.slots;

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t slot(std::int64_t row) const {
    return labels.load(row);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool admits(std::uint64_t slot) const {
    return labels.admits(static_cast<Label>(slot));
  }
  KOKKOS_FORCEINLINE_FUNCTION static bool make_packed() { return false; }
};

/// A CPU takes a row's lines together, unless each has a table of its own that misses the cache.
/// Heavy states gain from that only in row batches, which must all be in the cache.
template <class Exec, class Pass>
bool takes_lines_together(const Pass& pass, const Members& members) {
  if (pass.shape.lines == 1 || !members.labels)
    return false;
  constexpr std::int64_t cache = group_tuning<Exec>.max_private_table_bytes;
  const std::int64_t line_bytes = members.labels->slots * sizeof(typename Pass::State);
  return is_light<typename Pass::State> ? pass.adjacent || line_bytes <= cache
                                        : pass.adjacent && line_bytes * pass.shape.inner <= cache;
}

/// Without `ManyLines`, which values of rank 1 cannot have, less is compiled.
template <bool ManyLines = true, class Exec, class Pass>
void reduce_members(const Exec& exec, const Pass& pass, Members& members) {
  using Op = decltype(pass.op);
  if (members.groups == 0 || pass.shape.lines == 0)
    return own_labels(exec, members); // which checks them
  if constexpr (ManyLines && !tuning<Exec>.team_tiles &&
                (is_light<typename Op::State> || HasRowBatches<Op>)) {
    if (takes_lines_together<Exec>(pass, members)) {
      if (members.seen.flags != nullptr)
        own_labels(exec, members);
      return reduce_in_windows<true>(exec, pass, LabelSlots{*members.labels},
                                     table_spans<Exec>(members, 1).count, members.workspace);
    }
  }
  switch (choose_method<Exec, Op>(members, pass.shape, pass.adjacent)) {
  case GroupMethod::private_tables:
    if constexpr (tuning<Exec>.team_tiles)
      return reduce_in_scratch_tables(exec, pass, members, *members.labels);
    else
      return reduce_in_cpu_tables(exec, pass, members);
  case GroupMethod::shared_table:
    if constexpr (may_share_table<Exec, Op>)
      reduce_in_shared_table(exec, pass, members);
    return;
  case GroupMethod::sorted_order:
    members.needs_order = true;
    return reduce_in_order(exec, pass, order_of(exec, members));
  }
}

/// The rows that a call's arguments must fit.
inline Grouping rows_of(const Members& members) {
  return {.rows = members.rows, .workspace = members.workspace};
}

} // namespace keyfold::detail
