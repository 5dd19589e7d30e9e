#pragma once

// Combines a batch of labelled rows into a table of states, in the order of the rows. The work
// grows with the batch, and not with the table, which may be far larger.
//
// A CPU folds rows straight into the table. Its threads take spans of rows, each with a private
// table, if the slots are few; and otherwise the rows of every so many slots. A GPU sorts the rows
// by label, reduces them as runs, and joins each run's state into its slot. What depends on the
// labels alone is found once for a batch, however many operators it goes through.

#include <keyfold/detail/groups/members.hpp>
#include <keyfold/detail/streaming/row_tiles.hpp>

namespace keyfold::detail {

/// The kept rows of a batch, stably sorted so that no two parts share a slot or its cache line.
struct PartedRows {
  PartStarts parts{};
  const Label* labels = nullptr;
  const std::int64_t* rows = nullptr;
};

/// The same rows sorted by label, with a piece for each label that occurs.
struct SortedRows {
  Order order;
  const Label* labels; ///< of the pieces
};

/// A batch of rows with a label each. Those are an array of words, with no_label for each row that
/// is left out.
struct LabelledRows {
  Labels labels{};
  std::int64_t rows = 0;
  Workspace workspace{};
  std::optional<PartedRows> parted{};
  std::optional<SortedRows> sorted{};

  NumberedCodes<Label> numbered() const {
    return {.codes = labels.words, .skips = true, .none = no_label};
  }
};

template <class Exec>
const PartedRows& parted_rows(const Exec& exec, LabelledRows& batch) {
  if (!batch.parted) {
    constexpr int slots_together_bits = 6;
    const auto threads = static_cast<unsigned>(exec.concurrency());
    const int bits =
        lesser<int>(std::bit_width((std::has_single_bit(threads) ? 1 : 4) * threads - 1),
                    group_tuning<Exec>.max_digit_bits);
    auto* const labels = reserve<Label>(batch.workspace, Buffer::codes, exec, batch.rows);
    auto* const rows = reserve<std::int64_t>(batch.workspace, Buffer::spare, exec, batch.rows);
    const Partition<NumberedCodes<Label>> by_slot{
        batch.numbered(), batch.rows, slots_together_bits, bits, labels, rows, threads};
    batch.parted = {partition(exec, by_slot, batch.workspace), labels, rows};
  }
  return *batch.parted;
}

/// Sorts the batch by label and waits, unless an earlier call has.
template <class Exec>
const SortedRows& sorted_rows(const Exec& exec, LabelledRows& batch) {
  if (!batch.sorted) {
    const auto sorted =
        sort_codes(exec, batch.numbered(), batch.rows, batch.labels.slots, batch.workspace);
    const Order order = cut_sorted(exec, sorted, 0, batch.workspace);
    const Grouping& runs = order.grouping;
    auto* const labels = reserve<Label>(batch.workspace, Buffer::piece_labels, exec, runs.pieces);
    if (runs.pieces > 0)
      gather_first_rows(exec, runs.cuts, runs.rows, Lines<const Label>{sorted.codes, 1, {}},
                        runs.pieces, labels);
    batch.sorted = {order, labels};
  }
  return *batch.sorted;
}

/// How a CPU's threads share a batch: by spans or parts of its rows, and by blocks of its lines.
struct RowShares {
  std::int64_t count = 1;
  std::int64_t span_rows = 0;
  PartedRows parted{};
  int line_blocks = 1;
  std::byte* private_tables = nullptr; ///< of the spans after the first, end to end
};

/// One task of a CPU: a share of the rows and a block of the lines, tile by tile.
template <class Folder>
struct FoldShare {
  const Folder& folder;
  const LabelledRows& batch;
  StateTable table;
  RowShares shares;
  bool is_far; ///< the table is out of a core's cache

  void operator()(std::int64_t task) const {
    const std::int64_t share = task / shares.line_blocks;
    const PartedRows& parted = shares.parted;
    const Labels& labels = batch.labels;
    std::int64_t begin = share * shares.span_rows;
    std::int64_t end = lesser(begin + shares.span_rows, batch.rows);
    StateTable own = table;
    if (parted.rows != nullptr) {
      begin = *parted.parts.start(share);
      end = *parted.parts.start(share + 1);
    } else if (share > 0) {
      own.data = shares.private_tables + (share - 1) * labels.slots * table.stride;
    }

    const Label* const slots = parted.rows != nullptr ? parted.labels : labels.words;
    for (std::int64_t first = begin; first < end; first += RowTile::most_rows) {
      const int count = static_cast<int>(lesser<std::int64_t>(end - first, RowTile::most_rows));
      const auto followed = static_cast<int>(lesser<std::int64_t>(count, end - first - rows_ahead));
      folder.fold({own, slots + first, parted.rows != nullptr ? parted.rows + first : nullptr,
                   first, count, is_far ? followed : 0, static_cast<int>(task % shares.line_blocks),
                   shares.line_blocks});
    }
  }
};

/// The way of a CPU, for any number of operators whose states share the table's records. The bits
/// of the results do not depend on the number of threads.
///
/// The folder has all that depends on the operators: `fold(tile)`, and `join(state_join)`, which is
/// given whole records. `lines` is the most that one of them has.
template <class Exec, class Folder>
void fold_records(const Exec& exec, const Folder& folder, std::int64_t lines, LabelledRows& batch,
                  const StateTable& table) {
  constexpr GroupTuning tuned = group_tuning<Exec>;
  const std::int64_t slots = batch.labels.slots;
  KEYFOLD_ASSERT(batch.labels.shorts == nullptr && batch.labels.stride == 1);
  if (batch.rows == 0 || slots == 0 || lines == 0)
    return;

  // A private table must have enough rows to pay for it, and enough of them must go round.
  constexpr std::int64_t least_rows = 2 * tuned.min_table_span_rows;
  const std::int64_t paying_rows = greater(least_rows, slots * tuned.min_rows_per_slot / 2);
  const std::int64_t spans = lesser<std::int64_t>(batch.rows / paying_rows, 256);
  RowShares shares{.span_rows = batch.rows};
  if (spans >= (paying_rows == least_rows ? 2 : 16)) {
    shares.count = spans;
    shares.span_rows = divide_up(batch.rows, spans);
    shares.private_tables = reserve<std::byte>(batch.workspace, Buffer::tables, exec,
                                               (spans - 1) * slots * table.stride);
    folder.join(StateJoin{
        .to = {shares.private_tables, table.stride}, .targets = (spans - 1) * slots, .copies = 0});
  } else if (lines >= 64) {
    shares.line_blocks = static_cast<int>(lesser<std::int64_t>(exec.concurrency(), lines / 32));
  } else if (exec.concurrency() > 1 && batch.rows * lines >= least_rows) {
    shares.parted = parted_rows(exec, batch);
    shares.count = shares.parted.parts.count;
  }

  const bool is_far = slots * table.stride > tuned.max_private_table_bytes / 4;
  launch_range("keyfold::table::fold", exec, shares.count * shares.line_blocks,
               FoldShare<Folder>{folder, batch, table, shares, is_far});
  fence(exec, "keyfold::table::fold"); // the kernel refers to the folder
  if (shares.private_tables != nullptr)
    folder.join(StateJoin{.from = {shares.private_tables, table.stride},
                          .to = table,
                          .targets = slots,
                          .copies = spans - 1,
                          .accumulate = true});
}

template <class Exec, class Pass>
struct PassFolder {
  const Exec& exec;
  const Pass& pass;

  void fold(const RowTile& tile) const { fold_tile(pass, tile); }
  void join(StateJoin join) const {
    join.lines = pass.shape.lines;
    join_states(exec, pass.op, join);
  }
};

template <class Exec, class Pass>
void fold_into_table(const Exec& exec, const Pass& pass, LabelledRows& batch,
                     const StateTable& table) {
  fold_records(exec, PassFolder<Exec, Pass>{exec, pass}, pass.shape.lines, batch, table);
}

/// The last step of a GPU: joins the state of each piece of the sorted rows into its slot.
inline StateJoin pieces_into_slots(const SortedRows& sorted, const StateTable& pieces,
                                   std::int64_t lines, const StateTable& table) {
  return {.from = pieces,
          .to = table,
          .targets = sorted.order.grouping.pieces,
          .lines = lines,
          .target_slots = sorted.labels,
          .accumulate = true};
}

/// `reduce_sorted(order, states)` reduces the pass's rows, taken in that order, to one state for
/// each piece and line. Only a GPU calls it.
template <class Exec, class Pass, class ReduceSorted>
void accumulate(const Exec& exec, const Pass& pass, LabelledRows& batch, const StateTable& table,
                const ReduceSorted& reduce_sorted) {
  if constexpr (tuning<Exec>.team_tiles) {
    const SortedRows& sorted = sorted_rows(exec, batch);
    const std::int64_t lines = pass.shape.lines;
    const StateTable states = reserve_states<typename Pass::State>(
        batch.workspace, Buffer::tables, exec, sorted.order.grouping.pieces, lines);
    reduce_sorted(sorted.order, states);
    join_states(exec, pass.op, pieces_into_slots(sorted, states, lines, table));
  } else {
    fold_into_table(exec, pass, batch, table);
  }
}

} // namespace keyfold::detail
