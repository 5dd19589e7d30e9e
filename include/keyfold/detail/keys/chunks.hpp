#pragma once

// Plain loops over rows: in blocks that a CPU vectorises, or interleaved with several loads in
// flight on a GPU.

#include <keyfold/detail/keys/tuning.hpp>
#include <keyfold/detail/plan/gather.hpp>
#include <keyfold/detail/simd/cpu_memory.hpp>

namespace keyfold::detail {

/// How early a CPU asks for what a row will need.
inline constexpr int rows_ahead = 32;

template <class Exec>
struct Chunks {
  static constexpr int rows = group_tuning<Exec>.chunk_rows;
  static constexpr int step = group_tuning<Exec>.chunk_row_stride;

  std::int64_t begin;
  std::int64_t end;

  std::int64_t count() const { return divide_up(end - begin, rows * step) * step; }

  /// Calls `use(row, source.load(row))` for the rows of one chunk. On a CPU, a `use` that has an
  /// `expect(item)` is also told of each item some rows early.
  template <class Source, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void visit(std::int64_t chunk, const Source& source,
                                         const Use& use) const {
    const std::int64_t first = begin + chunk / step * step * rows + chunk % step;
    if constexpr (step > 1) {
      if (first + (rows - 1) * step < end) {
        decltype(source.load(0)) loaded[rows];
        KEYFOLD_UNROLL(rows)
        for (int i = 0; i < rows; ++i)
          loaded[i] = source.load(first + i * step);
        KEYFOLD_UNROLL(rows)
        for (int i = 0; i < rows; ++i)
          use(first + i * step, loaded[i]);
        return;
      }
    }
    const std::int64_t stop = lesser(first + rows * step, end);
    KEYFOLD_UNROLL(1)
    for (std::int64_t row = first; row < stop; row += step) {
      if constexpr (step == 1 && requires { use.expect(source.load(row)); })
        use.expect(source.load(lesser(row + rows_ahead, stop - 1)));
      use(row, source.load(row));
    }
  }
};

template <class Exec, class Source, class Use>
struct VisitChunks {
  Chunks<Exec> chunks;
  Source source;
  Use use;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk) const {
    const VisitChunks own = *this; // which no store can then be thought to change
    own.chunks.visit(chunk, own.source, own.use);
  }
};

/// Calls `use(row, source.load(row))` for each row of a range.
template <class Exec, class Source, class Use>
void visit_rows(const char* label, const Exec& exec, std::int64_t begin, std::int64_t end,
                const Source& source, const Use& use) {
  const Chunks<Exec> chunks{begin, end};
  launch_range(label, exec, chunks.count(), VisitChunks<Exec, Source, Use>{chunks, source, use});
}

template <class T>
struct FillItems {
  T* items;
  T value;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t /*same*/) const {
    items[i] = value;
  }
};

template <class Exec, class T>
void fill(const Exec& exec, T* items, std::int64_t count, const T& value) {
  visit_rows("keyfold::groups::fill", exec, 0, count, RowNumbers{}, FillItems<T>{items, value});
}

/// The number of ascending items, none negative, that are below `bound`.
template <class T>
KOKKOS_FUNCTION std::int64_t count_below(const T* items, std::int64_t count, std::uint64_t bound) {
  std::int64_t below = 0;
  while (below < count) {
    const std::int64_t middle = below + (count - below) / 2;
    if (static_cast<std::uint64_t>(items[middle]) < bound)
      below = middle + 1;
    else
      count = middle;
  }
  return below;
}

} // namespace keyfold::detail
