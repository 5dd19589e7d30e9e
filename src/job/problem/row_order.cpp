#include "job/problem/row_order.hpp"

#include "job/columns/band.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

// A band takes the place of most of its source's cache.
void read_through_bands(std::int64_t cache_bytes, Problem& problem) {
  for (auto* operands : {&problem.keys, &problem.values, &problem.conditions}) {
    for (Operand& operand : *operands) {
      if (!Band::is_needed(operand.source, operand.layout, cache_bytes))
        continue;
      operand.source = operand.source.with_cache(cache_bytes / 8);
      operand.band_bytes = cache_bytes - cache_bytes / 8;
    }
  }
}

} // namespace

void order_rows_by_blocks(const Options& options, std::int64_t cache_bytes, Problem& problem) {
  using runtime::Op;
  const auto is_ordered = [&](Op op) {
    const auto has_ties = [](const Operand& values) {
      return is_complex(values.source.element().scalar);
    };
    return needs_row_order(op) ||
           (selects_a_value(op) && std::ranges::any_of(problem.values, has_ties));
  };
  if (options.verb == Verb::scan || options.grouping.runs || options.grouping.dense ||
      !options.periods.empty() || options.has_op(is_ordered))
    return read_through_bands(cache_bytes, problem);

  const auto order_for = [&](const Operand& operand) {
    constexpr std::int64_t largest_block = std::int64_t{8} << 20;
    return BlockOrder::for_chunks(operand.source, operand.layout,
                                  std::min(cache_bytes / 2, largest_block));
  };
  std::optional<BlockOrder> shared;
  for (Operand& values : problem.values) {
    values.order = order_for(values);
    shared = shared ? shared : values.order;
  }
  if (problem.keys.empty() && problem.conditions.empty())
    return;
  shared = shared ? shared
                  : order_for((problem.keys.empty() ? problem.conditions : problem.keys).front());
  for (auto* operands : {&problem.keys, &problem.values, &problem.conditions})
    for (Operand& operand : *operands)
      operand.order = shared;
}

} // namespace keyfold::job
