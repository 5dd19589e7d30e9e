#include "runtime/kernels/exec.hpp"
#include "runtime/reducer.hpp"

#include <keyfold/detail/streaming/accumulate.hpp>

namespace keyfold::runtime {

detail::StateTable states_of(const FieldInput& field, const detail::StateTable& records) {
  return {records.data + field.offset, records.stride};
}

/// Takes each tile of rows through all fields. Each prefetches the records again: they are still in
/// the cache, but their pages have left the first TLB.
class RecordFolder {
public:
  explicit RecordFolder(std::span<const FieldInput> fields) : fields_(fields) {
    for (const FieldInput& field : fields)
      folds_.push_back(field.reducer->tile_fold(field.values));
  }

  void fold(detail::RowTile tile) const {
    const detail::StateTable records = tile.table;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      tile.table = states_of(fields_[i], records);
      tile.wanted_bytes = records.stride - static_cast<std::int64_t>(fields_[i].offset);
      folds_[i](tile);
    }
  }

  void join(const detail::StateJoin& records) const {
    for (const FieldInput& field : fields_) {
      detail::StateJoin states = records;
      states.from = records.copies > 0 ? states_of(field, records.from) : records.from;
      states.to = states_of(field, records.to);
      states.lines = field.values.numbers.lines();
      field.reducer->join(states);
    }
  }

private:
  std::span<const FieldInput> fields_;
  std::vector<Reducer::TileFold> folds_;
};

template <class Exec>
void accumulate_on(const Exec& exec, std::span<const FieldInput> fields,
                   detail::LabelledRows& batch, const detail::StateTable& records) {
  if constexpr (detail::tuning<Exec>.team_tiles) {
    const detail::SortedRows& sorted = detail::sorted_rows(exec, batch);
    const detail::Grouping& runs = sorted.order.grouping;
    for (const FieldInput& field : fields) {
      const Array& numbers = field.values.numbers;
      const auto stride =
          static_cast<std::int64_t>(numbers.lines() * field.reducer->sizes().state_bytes);
      const detail::StateTable pieces{detail::reserve<std::byte>(batch.workspace,
                                                                 detail::Buffer::tables, exec,
                                                                 runs.pieces * stride),
                                      stride};
      field.reducer->reduce(field.values, runs, table_of_states(pieces.data, numbers, runs.pieces),
                            false, {}, sorted.order.rows);
      field.reducer->join(
          detail::pieces_into_slots(sorted, pieces, numbers.lines(), states_of(field, records)));
    }
  } else {
    std::int64_t lines = 0;
    for (const FieldInput& field : fields)
      lines = std::max(lines, field.values.numbers.lines());
    detail::fold_records(exec, RecordFolder(fields), lines, batch, records);
  }
}

void accumulate(std::span<const FieldInput> fields, detail::LabelledRows& batch,
                const detail::StateTable& records) {
  accumulate_on(Exec(), fields, batch, records);
}

void Reducer::accumulate(const Values& values, detail::LabelledRows& batch,
                         const detail::StateTable& table) const {
  const FieldInput only{this, values};
  runtime::accumulate({&only, 1}, batch, table);
}

} // namespace keyfold::runtime
