#pragma once
// One thread sorts a few codes in its registers, by Batcher's odd-even merges, with no branch.

#include <keyfold/detail/selection/answers.hpp>

#include <utility>

namespace keyfold::detail {

inline constexpr int most_short_codes = 32;

template <int Size>
struct SortingNetwork {
  struct Steps {
    int lower[Size * 6]; // NOLINT(bugprone-implicit-widening-of-multiplication-result)
    int upper[Size * 6]; // NOLINT(bugprone-implicit-widening-of-multiplication-result)
    int count;
  };

  static constexpr Steps steps = [] {
    Steps all{};
    for (int sorted = 1; sorted < Size; sorted *= 2)
      for (int gap = sorted; gap > 0; gap /= 2)
        for (int first = gap % sorted; first + gap < Size; first += 2 * gap)
          for (int i = first; i < first + gap; ++i)
            if (i / (2 * sorted) == (i + gap) / (2 * sorted)) {
              all.lower[all.count] = i;
              all.upper[all.count++] = i + gap;
            }
    return all;
  }();

  template <int Step>
  static constexpr int lower = steps.lower[Step];

  template <int Step>
  static constexpr int upper = steps.upper[Step];

  static constexpr int count = steps.count;

  template <class Code>
  KOKKOS_FORCEINLINE_FUNCTION static void order(Code& a, Code& b) {
    const Code least = lesser(a, b);
    b ^= a ^ least;
    a = least;
  }

  template <class Code, int... Step>
  KOKKOS_FORCEINLINE_FUNCTION static void sort(Code (&codes)[Size],
                                               std::integer_sequence<int, Step...> /*steps*/) {
    (order(codes[lower<Step>], codes[upper<Step>]), ...);
  }
};

template <int Size, class Code>
KOKKOS_FUNCTION void sort_few(const Code* from, int count, Code* to) {
  Code codes[Size];
  KEYFOLD_UNROLL(Size)
  for (int i = 0; i < Size; ++i)
    codes[i] = i < count ? from[i] : highest<Code>;
  SortingNetwork<Size>::sort(codes, std::make_integer_sequence<int, SortingNetwork<Size>::count>{});
  KEYFOLD_UNROLL(Size)
  for (int i = 0; i < Size; ++i)
    to[i] = codes[i];
}

/// For a part of 1 to `Most` codes. Returns how many distinct values it has.
template <int Most, class Code>
KOKKOS_FORCEINLINE_FUNCTION int answer_short_part(const Answers& answers, const SamplePart& part,
                                                  const Code* codes) {
  const auto count = static_cast<int>(part.count);
  Code sorted[Most];
  if (count == 1)
    sorted[0] = codes[0];
  else if (Most == 8 || count <= 8)
    sort_few<8>(codes, count, sorted); // NOLINT(bugprone-branch-clone): only where Most is 8
  else if (Most == 16 || count <= 16)
    sort_few<lesser(Most, 16)>(codes, count, sorted);
  else
    sort_few<Most>(codes, count, sorted);

  int ordinary = count;
  while (ordinary > 0 && sorted[ordinary - 1] == highest<Code>)
    --ordinary;
  const SettledSample settled(part, count - ordinary, answers.highest_code);
  answers.put(settled.ordinary, [&](std::int64_t place) { return sorted[place]; });
  int distinct = answers.put_constant(settled.highest) + (ordinary > 0 ? 1 : 0);
  for (int i = 1; answers.counts_distinct && i < ordinary; ++i)
    distinct += sorted[i] != sorted[i - 1] ? 1 : 0;
  return distinct;
}

} // namespace keyfold::detail
