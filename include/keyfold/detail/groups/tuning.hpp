#pragma once

// The numbers that unsorted keys need for speed alone.

#include <keyfold/detail/tuning.hpp>

namespace keyfold::detail {

struct GroupTuning {
  int chunk_rows; ///< that one thread takes in a plain loop over rows...
  int chunk_step; ///< ...and how far they lie apart

  int first_cells; ///< of the smallest dictionary that is tried

  int digit_bits;      ///< that one pass of the sort looks at, at most
  int sort_threads;    ///< in a team; 0: all threads of the instance
  int sort_tile_bytes; ///< that each of them holds
  int sort_spans;      ///< to aim for
  int least_sort_span;

  int table_spans; ///< to aim for; each has a private table
  int least_table_span;
  int table_bytes;  ///< of a private table: in scratch, or on a CPU of one with large states
  int column_bytes; ///< of scratch, within which each lane of a warp gets a table of its own
  int wide_row;     ///< this many adjacent lines are better gathered as whole rows

  int shared_threads;       ///< in a team that adds to the shared table
  int shared_slots;         ///< to aim for in all copies of that table
  int shared_lines;         ///< at most, since each reads the labels again
  int hot_bits;             ///< a team keeps two to this power of the table's slots in scratch
  std::int64_t cache_bytes; ///< a larger table is prefetched, or its rows are partitioned first
};

inline constexpr GroupTuning gpu_group_tuning{.chunk_rows = 8,
                                              .chunk_step = 128,
                                              .first_cells = 1 << 14,
                                              .digit_bits = 8,
                                              .sort_threads = 256,
                                              .sort_tile_bytes = 144,
                                              .sort_spans = 4096,
                                              .least_sort_span = 1,
                                              .table_spans = 16384,
                                              .least_table_span = 2048,
                                              .table_bytes = 40960,
                                              .column_bytes = 16384,
                                              .wide_row = 8,
                                              .shared_threads = 256,
                                              .shared_slots = 1 << 18,
                                              .shared_lines = 4,
                                              .hot_bits = 8,
                                              .cache_bytes = 48 << 20};

#ifdef KEYFOLD_TEST_TEAM_TILES
inline constexpr GroupTuning cpu_group_tuning{.chunk_rows = 4,
                                              .chunk_step = 8,
                                              .first_cells = 16,
                                              .digit_bits = 5,
                                              .sort_threads = 0,
                                              .sort_tile_bytes = 144,
                                              .sort_spans = 5,
                                              .least_sort_span = 1,
                                              .table_spans = 300,
                                              .least_table_span = 8,
                                              .table_bytes = 256,
                                              .column_bytes = 32,
                                              .wide_row = 8,
                                              .shared_threads = 0,
                                              .shared_slots = 128,
                                              .shared_lines = 4,
                                              .hot_bits = 3,
                                              .cache_bytes = 2048};
#else
inline constexpr GroupTuning cpu_group_tuning{.chunk_rows = 2048,
                                              .chunk_step = 1,
                                              .first_cells = 1 << 14,
                                              .digit_bits = 8,
                                              .sort_threads = 1,
                                              .sort_tile_bytes = 0,
                                              .sort_spans = 256,
                                              .least_sort_span = 32768,
                                              .table_spans = 1024,
                                              .least_table_span = 16384,
                                              .table_bytes = 1 << 20,
                                              .column_bytes = 0,
                                              .wide_row = 8,
                                              .shared_threads = 1,
                                              .shared_slots = 0,
                                              .shared_lines = 0,
                                              .hot_bits = 0,
                                              .cache_bytes = 1 << 20};
#endif

template <class Exec>
inline constexpr GroupTuning group_tuning = is_cpu<Exec> ? cpu_group_tuning : gpu_group_tuning;

} // namespace keyfold::detail
