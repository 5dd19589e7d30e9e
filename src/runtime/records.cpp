#include "runtime/records.hpp"

#include "runtime/kernels/packed.hpp"

#include <keyfold/detail/streaming/group_store.hpp>

namespace keyfold::runtime {
namespace {

std::size_t aligned(std::size_t bytes, std::size_t alignment) {
  return detail::divide_up(bytes, alignment) * alignment;
}

detail::StateTable field_of(const detail::StateTable& records, const RecordFormat::Field& field) {
  return {records.data + field.offset, records.stride};
}

/// The states of whole records.
detail::StateTable states_of(const std::byte* records, const RecordFormat& format) {
  return {const_cast<std::byte*>(records) + format.key_bytes(),
          static_cast<std::int64_t>(format.bytes())};
}

void clear_fields(const RecordFormat& format, const detail::StateTable& states,
                  std::int64_t count) {
  for (const RecordFormat::Field& field : format.fields())
    field.reducer->join(
        {.to = field_of(states, field), .targets = count, .lines = field.lines, .copies = 0});
}

} // namespace

/// Copies some words of the listed slots of one table to the first slots of another.
struct GatherWords {
  detail::StateTable from;
  detail::StateTable to;
  std::int64_t words;

  KOKKOS_FORCEINLINE_FUNCTION void expect(std::int64_t slot) const {
    detail::prefetch<false>(from.data, slot * from.stride);
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t place, std::int64_t slot) const {
    KEYFOLD_UNROLL(1)
    for (std::int64_t word = 0; word < words; ++word)
      to.of<KeyWord>(place)[word] = from.of<const KeyWord>(slot)[word];
  }

  void run(const std::int64_t* slots, std::int64_t count) const {
    detail::visit_rows("keyfold::records::gather", Exec(), 0, count,
                       detail::StridedLine<const std::int64_t>{slots, 1}, *this);
  }
};

RecordFormat::RecordFormat(int key_words, std::vector<Field> fields)
    : key_words_(key_words), row_counter_(make_row_counter()), fields_(std::move(fields)) {
  fields_.insert(fields_.begin(), {row_counter_.get(), 1});
  std::size_t alignment = sizeof(KeyWord);
  for (Field& field : fields_) {
    const Reducer::Sizes& sizes = field.reducer->sizes();
    alignment = std::max(alignment, sizes.state_alignment);
    field.offset = aligned(states_bytes_, sizes.state_alignment);
    states_bytes_ = field.offset + field.lines * sizes.state_bytes;
  }
  key_bytes_ = aligned(key_words * sizeof(KeyWord), alignment);
  states_bytes_ = aligned(states_bytes_, alignment);
}

void RecordFormat::join(const std::byte* from, const std::int64_t* offsets, std::int64_t groups,
                        std::byte* to) const {
  const auto stride = static_cast<std::int64_t>(bytes());
  GatherWords{{const_cast<std::byte*>(from), stride}, {to, stride}, key_words_}.run(offsets,
                                                                                    groups);
  for (const Field& field : fields_)
    field.reducer->join({.from = field_of(states_of(from, *this), field),
                         .to = field_of(states_of(to, *this), field),
                         .targets = groups,
                         .lines = field.lines,
                         .offsets = offsets});
}

void RecordFormat::finish(const std::byte* records, std::size_t index, const Array& out) const {
  const Field& field = fields_[index];
  field.reducer->finish(field_of(states_of(records, *this), field),
                        field.reducer->sizes().state_bytes, out);
}

std::vector<std::byte> RecordFormat::blank() const {
  DeviceBuffer room;
  std::byte* const on_device = room.reserve(bytes());
  std::vector<std::byte> record(bytes());
  copy_to_device(on_device, record.data(), bytes());
  clear_fields(*this, states_of(on_device, *this), 1);
  copy_to_host(record.data(), on_device, bytes());
  return record;
}

struct GroupTable::State {
  const RecordFormat& format;
  detail::GroupStore<Exec> store;
  detail::LabelledRows batch{};
  const std::int64_t* order = nullptr;
  DeviceBuffer sorted{};

  void gather_keys(std::int64_t first, std::int64_t count, const detail::StateTable& to) const {
    const detail::PackedKeys keys = store.index().keys();
    const detail::StateTable from{reinterpret_cast<std::byte*>(const_cast<KeyWord*>(keys.data)),
                                  keys.words * std::int64_t{sizeof(KeyWord)}};
    GatherWords{from, to, keys.words}.run(order + first, count);
  }
};

std::int64_t GroupTable::overhead_per_group(const KeyLayout& layout) {
  return detail::GroupStore<Exec>::overhead_per_group(layout);
}

GroupTable::GroupTable(const KeyLayout& layout, const RecordFormat& format, std::int64_t capacity)
    : state_(new State{
          format,
          {layout, static_cast<std::int64_t>(format.bytes() - format.key_bytes()), capacity}}) {}

GroupTable::~GroupTable() { wait(); }

std::int64_t GroupTable::size() const { return state_->store.size(); }

void GroupTable::add_keys(const KeyRows& keys) {
  State& own = *state_;
  const std::int64_t before = size();
  own.batch = own.store.label_rows(Exec(), as_packed(keys), keys.rows);
  clear_fields(own.format, own.store.records(before), size() - before);
  // Now, so that a GPU need not be waited for once the values are on their way.
  if (device_is_apart())
    detail::sorted_rows(Exec(), own.batch);
}

void GroupTable::add_values(std::span<const Values> of_each_field) {
  State& own = *state_;
  const Values none{row_major(nullptr, Scalar::int8, {1, own.batch.rows, 1})};
  std::vector<FieldInput> inputs;
  for (const RecordFormat::Field& field : own.format.fields())
    inputs.push_back(
        {field.reducer, inputs.empty() ? none : of_each_field[inputs.size() - 1], field.offset});
  accumulate(inputs, own.batch, own.store.records());
}

const std::uint32_t* GroupTable::labels() const { return state_->batch.labels.words; }
const std::int64_t* GroupTable::sorted_labels() const { return state_->order; }

void GroupTable::sort() { state_->order = state_->store.sort(Exec()); }

const std::byte* GroupTable::records(std::int64_t first, std::int64_t count) {
  State& own = *state_;
  const RecordFormat& format = own.format;
  std::byte* const records = own.sorted.reserve(count * format.bytes());
  const detail::StateTable states = own.store.records();
  constexpr std::int64_t word = sizeof(KeyWord);
  own.gather_keys(first, count, {records, static_cast<std::int64_t>(format.bytes())});
  GatherWords{states, states_of(records, format), states.stride / word}.run(own.order + first,
                                                                            count);
  return records;
}

const KeyWord* GroupTable::sorted_keys(std::int64_t first, std::int64_t count) {
  State& own = *state_;
  const std::int64_t bytes = own.store.index().keys().words * std::int64_t{sizeof(KeyWord)};
  std::byte* const keys = own.sorted.reserve(count * bytes);
  own.gather_keys(first, count, {keys, bytes});
  return reinterpret_cast<const KeyWord*>(keys);
}

void GroupTable::clear() { state_->store.clear(Exec()); }

} // namespace keyfold::runtime
