#pragma once

// A CPU sorts wide codes from the highest digit down. One pass over all rows leaves parts that fit
// in a core's cache. Each core then splits its parts again and again, by the highest bits in which
// their codes differ, until an insertion sort can finish. Distinct codes are apart after about as
// many bits as it takes to count them, so the lower bits cost nothing. Every step is stable.

#include <keyfold/detail/sort/partition.hpp>

namespace keyfold::detail {

template <class Code>
struct SortPartsOnCpu {
  /// Up to this many passes over all rows, from the lowest digit up, are faster.
  static constexpr int worth_passes = 3;
  static constexpr int most_digit_bits = 11;
  static constexpr int few_rows = 24;

  struct Arrays {
    Code* codes;
    std::int64_t* rows;
  };

  PartStarts parts;
  Arrays sorted;
  Arrays spare;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    // The parts are a power of two, and often only the first have rows. This deals those out.
    const std::int64_t part = task * 101 % parts.count;
    sort(*parts.start(part), *parts.start(part + 1));
  }

  // Each level takes 4 bits or more off the width of the codes.
  // NOLINTNEXTLINE(misc-no-recursion)
  KOKKOS_FUNCTION void sort(std::int64_t begin, std::int64_t end) const {
    if (end - begin <= few_rows)
      return insertion_sort(begin, end);
    Code* const codes = sorted.codes;
    Code least = codes[begin];
    Code greatest = least;
    for (std::int64_t i = begin; i < end; ++i) {
      least = lesser(least, codes[i]);
      greatest = greater(greatest, codes[i]);
    }
    if (least == greatest)
      return;

    const auto digits = static_cast<Code>(lesser<std::int64_t>(end - begin, 1 << most_digit_bits));
    int shift = 0;
    while ((greatest - least) >> shift >= digits)
      ++shift;
    std::int64_t next[(1 << most_digit_bits) + 1];
    for (Code digit = 0; digit <= digits; ++digit)
      next[digit] = 0;
    next[0] = begin;
    for (std::int64_t i = begin; i < end; ++i)
      ++next[((codes[i] - least) >> shift) + 1];
    for (Code digit = 1; digit < digits; ++digit)
      next[digit] += next[digit - 1];
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t place = next[(codes[i] - least) >> shift]++;
      spare.codes[place] = codes[i];
      spare.rows[place] = sorted.rows[i];
    }
    memcpy(codes + begin, spare.codes + begin, (end - begin) * sizeof(Code));
    memcpy(sorted.rows + begin, spare.rows + begin, (end - begin) * sizeof(std::int64_t));

    for (std::int64_t digit = 0, first = begin; first < end; first = next[digit++])
      if (next[digit] - first > 1)
        sort(first, next[digit]);
  }

  KOKKOS_FUNCTION void insertion_sort(std::int64_t begin, std::int64_t end) const {
    const auto [codes, rows] = sorted;
    for (std::int64_t i = begin + 1; i < end; ++i) {
      const Code code = codes[i];
      const std::int64_t row = rows[i];
      std::int64_t place = i;
      for (; place > begin && code < codes[place - 1]; --place) {
        codes[place] = codes[place - 1];
        rows[place] = rows[place - 1];
      }
      codes[place] = code;
      rows[place] = row;
    }
  }
};

} // namespace keyfold::detail
