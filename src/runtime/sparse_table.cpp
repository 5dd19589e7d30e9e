#include "runtime/sparse_table.hpp"

#include "runtime/device.hpp"
#include "runtime/kernels/exec.hpp"

#include <keyfold/detail/streaming/accumulate.hpp>

namespace keyfold::runtime {

/// Turns each result's count of stored entries into that of its zeros.
struct CountZeros {
  std::int64_t* counts;
  std::int64_t first;
  const std::int64_t* group_rows;
  std::int64_t groups;
  std::int64_t step;

  KOKKOS_FUNCTION void operator()(std::int64_t result) const {
    counts[result] = group_rows[(first + result) / step % groups] - counts[result];
  }
};

struct SparseTable::State {
  /// After those of the operators comes one that counts the stored entries, if zeros matter.
  struct Field {
    const Reducer* reducer;
    bool takes_zeros;
    DeviceBuffer room{};
    detail::StateTable states{};
  };

  Scalar type;
  std::vector<Field> fields{};
  std::unique_ptr<Reducer> counter{};
  std::int64_t results = 0;
  Workspace workspace{};
  DeviceBuffer zero{};

  template <class Index>
  void label(const SparseEntries& entries, const SparseAxis& major, const SparseAxis& minor,
             detail::Label* labels) const {
    const auto typed = [](const SparseAxis& axis) {
      return detail::AxisOfResults{axis.group_of, axis.first, axis.count,
                                   static_cast<detail::Label>(axis.step)};
    };
    detail::label_entries(Exec(), detail::LabelEntries<std::int64_t, Index>{
                                      entries.offsets, entries.lines, entries.first_line,
                                      entries.first_entry, entries.indices.extents.items(),
                                      static_cast<const Index*>(entries.indices.data), typed(major),
                                      typed(minor), labels});
  }

  /// The state of one zero, until the next call.
  detail::StateTable state_of_zero(const Reducer& reducer) {
    constexpr std::size_t number_bytes = 16;
    const std::size_t bytes = reducer.sizes().state_bytes;
    std::byte* const number = zero.reserve(number_bytes + bytes);
    detail::clear_bytes(Exec(), number, number_bytes);
    const Array one = row_major(number, type, {1, 1, 1});
    reducer.reduce({one},
                   {.cuts = detail::Cuts::every(1, 1),
                    .rows = 1,
                    .groups = 1,
                    .pieces = 1,
                    .workspace = workspace},
                   table_of_states(number + number_bytes, one, 1));
    return {number + number_bytes, 0};
  }
};

SparseTable::SparseTable(const std::vector<Operator>& operators, Scalar type)
    : state_(new State{type}) {
  State& own = *state_;
  for (const auto& [reducer, op] : operators)
    own.fields.push_back({reducer, !has(op, OperatorRow::ignores_zeros)});
  if (std::ranges::any_of(own.fields, &State::Field::takes_zeros)) {
    own.counter = make_row_counter();
    own.fields.push_back({own.counter.get(), false});
  }
}

SparseTable::~SparseTable() { wait(); }

std::size_t SparseTable::fields() const { return state_->fields.size(); }

std::size_t SparseTable::field_bytes(std::size_t field) const {
  return state_->fields[field].reducer->sizes().state_bytes;
}

const std::byte* SparseTable::field(std::size_t field) const {
  return state_->fields[field].states.data;
}

void SparseTable::begin(std::int64_t results) {
  state_->results = results;
  for (State::Field& field : state_->fields) {
    const auto bytes = static_cast<std::int64_t>(field.reducer->sizes().state_bytes);
    field.states = {field.room.reserve(results * bytes), bytes};
    field.reducer->join({.to = field.states, .targets = results, .copies = 0});
  }
}

void SparseTable::add(const SparseEntries& entries, const SparseAxis& major,
                      const SparseAxis& minor) {
  State& own = *state_;
  const std::int64_t count = entries.indices.extents.items();
  auto* const labels =
      detail::reserve<detail::Label>(own.workspace, detail::Buffer::labels, Exec(), count);
  if (entries.indices.type == Scalar::int32)
    own.label<std::int32_t>(entries, major, minor, labels);
  else
    own.label<std::int64_t>(entries, major, minor, labels);
  detail::LabelledRows batch{
      {labels, static_cast<detail::Label>(own.results)}, count, own.workspace};
  for (const State::Field& field : own.fields)
    field.reducer->accumulate(entries.values, batch, field.states);
}

void SparseTable::replace(std::size_t index, const std::byte* copies, std::int64_t count,
                          std::int64_t results) {
  const State::Field& field = state_->fields[index];
  field.reducer->join({.from = {const_cast<std::byte*>(copies), field.states.stride},
                       .to = field.states,
                       .targets = results,
                       .copies = count});
}

void SparseTable::add_zeros(std::int64_t first, std::int64_t results,
                            const std::int64_t* group_rows, std::int64_t groups,
                            std::int64_t step) {
  State& own = *state_;
  if (!own.counter)
    return;
  auto* const counts = own.fields.back().states.of<std::int64_t>(0);
  detail::launch_range("keyfold::sparse::zeros", Exec(), results,
                       CountZeros{counts, first, group_rows, groups, step});
  for (const State::Field& field : own.fields)
    if (field.takes_zeros)
      field.reducer->join({.from = own.state_of_zero(*field.reducer),
                           .to = field.states,
                           .targets = results,
                           .accumulate = true,
                           .repeats = counts});
}

void SparseTable::finish(std::size_t index, std::int64_t first, const Array& out) const {
  const State::Field& field = state_->fields[index];
  field.reducer->finish({field.states.of<std::byte>(first), field.states.stride},
                        field.states.stride, out);
}

} // namespace keyfold::runtime
