#pragma once

#include "runtime/keys.hpp"
#include "runtime/reducer.hpp"

namespace keyfold::runtime {

/// The bytes that stand for a group on the device, in a file and between ranks: its packed key, and
/// then a field of states for each operator on each source. The first field counts its rows.
class RecordFormat {
public:
  struct Field {
    const Reducer* reducer;
    std::int64_t lines;
    std::size_t offset = 0; ///< From the end of the key.
  };

  /// The Reducers must outlive it.
  RecordFormat(int key_words, std::vector<Field> fields);

  int key_words() const { return key_words_; }
  std::size_t key_bytes() const { return key_bytes_; } ///< With any padding.
  std::size_t bytes() const { return key_bytes_ + states_bytes_; }
  const std::vector<Field>& fields() const { return fields_; }

  /// The keys of records on the device.
  KeyRows keys(const std::byte* records, std::int64_t count) const {
    return {reinterpret_cast<const KeyWord*>(records), static_cast<int>(bytes() / sizeof(KeyWord)),
            count};
  }

  /// Makes each of the `groups` records of `to` of those of `from` between two of the offsets, in
  /// their order. All three are on the device.
  void join(const std::byte* from, const std::int64_t* offsets, std::int64_t groups,
            std::byte* to) const;

  /// Writes a field's results for as many records as `out` has rows.
  void finish(const std::byte* records, std::size_t field, const Array& out) const;

  /// On the host, the record of a group with no rows and a key of zeros.
  std::vector<std::byte> blank() const;

private:
  int key_words_;
  std::shared_ptr<const Reducer> row_counter_;
  std::vector<Field> fields_;
  std::size_t key_bytes_ = 0;
  std::size_t states_bytes_ = 0;
};

/// A record for each key of window after window, on the device.
class GroupTable {
public:
  /// The most that a group takes beside its record.
  static std::int64_t overhead_per_group(const KeyLayout& layout);
  static constexpr std::int64_t largest_capacity = std::int64_t{1} << 29;

  /// Its memory grows with the groups, to what `capacity` of them need.
  GroupTable(const KeyLayout& layout, const RecordFormat& format, std::int64_t capacity);
  ~GroupTable();

  std::int64_t size() const;

  /// Finds or makes the record of each row. Waits.
  void add_keys(const KeyRows& keys);

  /// The label of each of those rows, on the device. A row that is left out has the highest.
  const std::uint32_t* labels() const;

  /// Counts the same rows in their records, and combines their values into the other fields.
  void add_values(std::span<const Values> of_each_field);

  /// Puts the groups in ascending order of key, until rows are next added. Waits.
  void sort();

  /// Their labels in that order, on the device.
  const std::int64_t* sorted_labels() const;

  /// Some of those, on the device until the next call.
  const std::byte* records(std::int64_t first, std::int64_t count);

  /// The same of their keys alone, end to end.
  const KeyWord* sorted_keys(std::int64_t first, std::int64_t count);

  void clear();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
