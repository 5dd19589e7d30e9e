#include "runtime/plans/sparse.hpp"

#include "runtime/kernels/exec.hpp"
#include "runtime/plans/arrays/state_buffer.hpp"
#include "runtime/sparse_table.hpp"

namespace keyfold::runtime {

/// Writes 0, 1, 2 and so on up to `labelled`, and `no_label` from there.
struct NumberGroups {
  detail::Label* labels;
  std::int64_t labelled;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    labels[i] = i < labelled ? static_cast<detail::Label>(i) : detail::no_label;
  }
};

struct SparseReduction::State {
  CheckedRows checked{};
  ReducerCache counters{};
  StateBuffer buffer{};
  DeviceBuffer numbers{}, labels{}, sizes{};

  static Array vector_in(DeviceBuffer& room, Scalar type, std::int64_t count) {
    return {room.reserve(count * size_of(type)), type, {1, {count, 1, 1, 1}}, {1}};
  }

  static Array labels_in(DeviceBuffer& room, std::int64_t count, std::int64_t labelled) {
    const Array vector = vector_in(room, Scalar::int32, count);
    detail::launch_range("keyfold::sparse::number", Exec(), count,
                         NumberGroups{static_cast<detail::Label*>(vector.data), labelled});
    return vector;
  }

  /// The axis that is reduced. `group_sizes` gets the number of indices in each group.
  SparseAxis group_indices(const SparseArguments& arguments, const Array& group_sizes) {
    const std::int64_t extent = arguments.matrix.extent(arguments.axis);
    if (arguments.plan == nullptr) {
      copy_to_device(group_sizes.data, &extent, sizeof extent);
      return {.count = extent};
    }
    const std::int64_t groups = group_sizes.rows();
    const Array group_of = labels_in(labels, extent, 0);
    arguments.plan->broadcast(labels_in(numbers, groups, groups), group_of);
    arguments.plan->reduce(
        {counters.find({{}, Op::count, group_of.type}), {group_of}, group_sizes});
    return {.group_of = static_cast<const detail::Label*>(group_of.data),
            .count = groups,
            .step = arguments.reduction.out.lines()};
  }
};

SparseReduction::SparseReduction() : state_(std::make_unique<State>()) {}
SparseReduction::~SparseReduction() = default;

void SparseReduction::reduce(const char* call, const SparseArguments& arguments) {
  State& own = *state_;
  const ReduceArguments& reduction = arguments.reduction;
  const ReducerRequest& request = reduction.reducer.request;
  const std::int64_t groups = reduction.out.rows();
  const std::int64_t lines = reduction.out.lines();
  const std::int64_t results = groups * lines;
  detail::require(results <= SparseTable::most_results, call, ": out has ", results,
                  " results, but a sparse matrix can give at most ", SparseTable::most_results);
  require_room_for(arguments.matrix.extent(arguments.axis), request.op, reduction.out);
  const CompressedRows matrix = own.checked.check(call, arguments.matrix, request.op == Op::sum);
  if (results == 0)
    return;

  const Array group_sizes = State::vector_in(own.sizes, Scalar::int64, groups);
  const SparseAxis reduced = own.group_indices(arguments, group_sizes);
  const SparseAxis kept{.count = lines, .step = 1};
  SparseTable table({{reduction.reducer.kernels.get(), request.op}}, request.type);
  table.begin(results);
  if (matrix.indices.rows() > 0)
    table.add({static_cast<const std::int64_t*>(matrix.offsets.data), matrix.rows(), 0, 0,
               matrix.indices, reduction.values},
              arguments.axis == 0 ? reduced : kept, arguments.axis == 0 ? kept : reduced);
  table.add_zeros(0, results, static_cast<const std::int64_t*>(group_sizes.data), groups, lines);
  own.buffer.finish(reduction, {const_cast<std::byte*>(table.field(0)),
                                lines * static_cast<std::int64_t>(table.field_bytes(0))});
}

} // namespace keyfold::runtime
