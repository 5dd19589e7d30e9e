#include "hdf5/detail/storage/member_cache.hpp"

#include "hdf5/detail/storage/dataset.hpp"

#include <algorithm>

namespace keyfold::hdf5 {

void MemberCache::expect(const std::vector<std::string>& members) {
  if (!members.empty() && std::ranges::count(columns_, members, &Column::members) == 0)
    columns_.push_back({members});
}

MemberCache::Column* MemberCache::column_of(const Field& field) {
  const auto found = std::ranges::find(columns_, field.members(), &Column::members);
  return found != columns_.end() ? &*found : nullptr;
}

const std::byte* MemberCache::find(const Dataset& table, const Field& field, Rows rows) {
  Column* const column = covers(rows) ? column_of(field) : nullptr;
  if (column == nullptr || !column->is_held || table.label() != table_)
    return nullptr;
  column->is_wanted = true;
  return column->packed.data() + (rows.first - rows_.first) * field.packed_bytes();
}

// Another part file may lay its members out differently.
void MemberCache::turn_to(const Dataset& table) {
  table_.clear();
  rows_ = {};
  for (Column& column : columns_)
    column.field.emplace(table.type, column.members, table.path);
  table_ = table.label();
}

// Only the members that were read from the last load are split off again, so that a pass over one
// member does not pay for the rest. One that then asks for rows that are held brings them all back.
void MemberCache::load(const Dataset& table, const Field& field, Rows rows, const Read& read,
                       const ReadMemory& work) {
  Column* const own = column_of(field);
  if (columns_.size() < 2 || own == nullptr || find(table, field, rows) != nullptr)
    return;
  if (table.label() != table_)
    turn_to(table);
  const bool was_left_out = covers(rows);
  own->is_wanted = true;
  std::int64_t row_bytes = 0;
  for (Column& column : columns_) {
    column.is_held = std::exchange(column.is_wanted, false) || was_left_out;
    row_bytes += column.is_held ? column.field->packed_bytes() : 0;
  }

  rows_ = rows;
  const auto hold_nothing = [this] {
    for (Column& column : columns_)
      column.is_held = false;
  };
  if (rows.count > work.chunks.budget() / row_bytes)
    return hold_nothing();
  try {
    split(table, read, work);
  } catch (...) {
    hold_nothing();
    throw;
  }
}

// Block by block, so that all members are picked from records that are in the core's own cache.
void MemberCache::split(const Dataset& table, const Read& read, const ReadMemory& work) {
  for (Column& column : columns_)
    if (column.is_held)
      column.packed.reserve(rows_.count * column.field->packed_bytes());
    else
      column.packed = {};
  const std::int64_t record_bytes = table.record_bytes;
  const std::int64_t block_rows = std::max<std::int64_t>((256 << 10) / record_bytes, 1);
  const std::int64_t parts = std::clamp<std::int64_t>(rows_.count / block_rows, 1, work.threads);
  blocks_.resize(work.threads);
  work.run_tasks(static_cast<int>(parts), [&](int part) {
    std::byte* const block = blocks_[part].reserve(block_rows * record_bytes);
    const std::int64_t end = rows_.count * (part + 1) / parts;
    for (std::int64_t row = rows_.count * part / parts; row < end; row += block_rows) {
      const std::int64_t count = std::min(block_rows, end - row);
      read((rows_.first + row) * record_bytes, count * record_bytes, block);
      for (const Column& column : columns_)
        if (const std::int64_t bytes = column.field->packed_bytes(); column.is_held)
          column.field->gather(block, {record_bytes}, column.packed.data() + row * bytes, {bytes},
                               {count});
    }
  });
}

} // namespace keyfold::hdf5
