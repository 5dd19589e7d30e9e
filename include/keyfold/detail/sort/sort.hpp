#pragma once

// A stable radix sort of codes, which also tells where each came from.

#include <keyfold/detail/backend/mailbox.hpp>
#include <keyfold/detail/sort/partition.hpp>
#include <keyfold/detail/sort/sort_cpu.hpp>

#include <bit>

namespace keyfold::detail {

template <class CodeType>
struct NumberedCodes {
  using Code = CodeType;
  using Payload = std::int64_t;

  const Code* codes;
  bool skips = false; ///< the rows whose code is `none`
  Code none = 0;
  const std::int64_t* rows = nullptr; ///< null: each is its own

  KOKKOS_FORCEINLINE_FUNCTION Code load(std::int64_t row) const { return codes[row]; }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(Code code) const { return !skips || code != none; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t payload(std::int64_t row) const {
    return rows != nullptr ? rows[row] : row;
  }
};

template <class Code>
struct Sorted {
  const Code* codes;
  const std::int64_t* rows;
  std::int64_t count;
};

/// Room for the codes that are to be sorted, where the sort can reuse it.
template <class Code, class Exec>
Code* room_to_sort(const Exec& exec, std::int64_t count, const Workspace& workspace) {
  return reserve<Code>(workspace, Buffer::codes, exec, 2 * count);
}

/// Sorts codes of at most `greatest` into the work space. Waits if the source skips any.
template <class Exec, class Code>
Sorted<Code> sort_codes(const Exec& exec, NumberedCodes<Code> source, std::int64_t count,
                        std::uint64_t greatest, const Workspace& workspace) {
  const int bits = static_cast<int>(std::bit_width(greatest | 1));
  const int passes = static_cast<int>(divide_up(bits, group_tuning<Exec>.max_digit_bits));
  const int digit_bits = static_cast<int>(divide_up(bits, passes));

  Code* spare_codes = room_to_sort<Code>(exec, count, workspace);
  Code* codes = spare_codes + count;
  auto* rows = reserve<std::int64_t>(workspace, Buffer::order, exec, count);
  auto* spare_rows = reserve<std::int64_t>(workspace, Buffer::spare, exec, passes > 1 ? count : 0);
  if constexpr (!tuning<Exec>.team_tiles) {
    if (passes > SortPartsOnCpu<Code>::worth_passes && count > 0) {
      const PartStarts parts = partition(
          exec,
          Partition<NumberedCodes<Code>>{source, count, bits - digit_bits, digit_bits, codes, rows,
                                         group_tuning<Exec>.target_sort_spans},
          workspace);
      launch_range("keyfold::groups::sort_parts", exec, parts.count,
                   SortPartsOnCpu<Code>{parts, {codes, rows}, {spare_codes, spare_rows}});
      return {codes, rows, source.skips ? read_on_host(exec, parts.end()) : count};
    }
  }
  if (passes % 2 == 0)
    std::swap(rows, spare_rows);

  for (int shift = 0; shift < bits && count > 0; shift += digit_bits) {
    const PartStarts parts =
        partition(exec,
                  Partition<NumberedCodes<Code>>{source, count, shift, digit_bits, codes, rows,
                                                 group_tuning<Exec>.target_sort_spans},
                  workspace);
    if (source.skips)
      count = read_on_host(exec, parts.end());
    source = NumberedCodes<Code>{.codes = codes, .rows = rows};
    std::swap(codes, spare_codes);
    std::swap(rows, spare_rows);
  }
  return {source.codes, source.rows, count};
}

} // namespace keyfold::detail
