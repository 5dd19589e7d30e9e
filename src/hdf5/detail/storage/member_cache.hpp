#pragma once

// A job reads the same rows of a compound table member by member. So that the table is read once,
// the first of them splits those rows into columns for the others.

#include "hdf5/detail/base/byte_buffer.hpp"
#include "hdf5/detail/objects/field.hpp"

#include <optional>

namespace keyfold::hdf5 {

struct Dataset;
struct ReadMemory;

class MemberCache {
public:
  /// Reads bytes of the table, which count from its start. Any thread may call it.
  using Read = std::function<void(std::int64_t offset, std::int64_t bytes, std::byte* output)>;

  /// Records that follow each other.
  struct Rows {
    std::int64_t first = 0, count = 0;
  };

  /// Names a member that will be read.
  void expect(const std::vector<std::string>& members);

  /// Makes sure that it holds the field of those rows, if other members will want them too and the
  /// chunk cache's budget, which a contiguous dataset leaves unused, has room.
  void load(const Dataset& table, const Field& field, Rows rows, const Read& read,
            const ReadMemory& work);

  /// The packed field of those rows, or null.
  const std::byte* find(const Dataset& table, const Field& field, Rows rows);

private:
  struct Column {
    std::vector<std::string> members;
    std::optional<Field> field{};
    ByteBuffer packed{};
    bool is_held = false;
    bool is_wanted = true; ///< It has been read since the last load, or there has been none.
  };

  bool covers(Rows rows) const {
    return rows_.first <= rows.first && rows.first + rows.count <= rows_.first + rows_.count;
  }
  Column* column_of(const Field& field);
  void turn_to(const Dataset& table);
  void split(const Dataset& table, const Read& read, const ReadMemory& work);

  std::vector<Column> columns_;
  std::string table_; // Its label.
  Rows rows_;
  std::vector<ByteBuffer> blocks_; // One for each thread.
};

} // namespace keyfold::hdf5
