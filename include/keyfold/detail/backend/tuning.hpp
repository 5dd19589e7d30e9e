#pragma once

// The numbers to tune for a machine. Results depend on these and on the input's shape,
// never on the device's size or on the number of host threads.

#include <keyfold/detail/backend/warp.hpp>

#include <cstdint>

namespace keyfold::detail {

/// A *block* is this many words of flags. Cuts keep the number of pieces before each block.
inline constexpr int block_words = 128;
inline constexpr int block_rows = 32 * block_words;

struct Tuning {
  /// The threads of a team share a tile, as on a GPU. Otherwise each team has one thread.
  bool team_tiles;

  // Threads in a team. A size of 0 means all threads of the instance.
  int team_size;       ///< For the kernels that flag and count runs, gather keys and broadcast.
  int tile_team_size;  ///< For tiles of one line, if states have at most 8 bytes.
  int small_team_size; ///< For tiles of adjacent lines, and for larger states.
  int join_team_size;  ///< For the kernel that joins carries.
  int min_cohort_size; ///< So many threads meet in scratch if warps are narrower; see cohort.hpp.

  /// A joining thread takes at most this many carries. A line with more is joined in two launches.
  int max_carries_per_thread;
  /// Tile kernels use so few registers that a multiprocessor holds this many threads.
  /// 0 means that no kernel is bounded.
  int resident_threads;
  /// A thread that works alone takes tiles of at most this many rows.
  int max_cpu_tile_rows;
  /// Each thread holds about this many bytes of a tile's values.
  int tile_bytes_per_thread;
  /// Each thread has at most this much scratch for finished pieces that wait to be written.
  int staging_bytes_per_thread;

  /// A team takes at most this many adjacent lines together.
  int max_lines_per_team;
  /// Lines of at most this many rows get one thread each.
  int max_short_line_rows;
  /// With this many adjacent lines or more, each gets one thread however long it is.
  std::int64_t min_lines_for_thread_each;

  /// A large input is split over about this many teams. Each leaves a carry for each of its lines.
  int target_teams;
  /// There are fewer teams if their carries would take more memory than this.
  int max_carry_bytes;
  /// A team gets at least this many values, unless that leaves under `min_teams` teams.
  int min_values_per_team;
  /// Small inputs are still split over this many teams, to fill the device.
  int min_teams;
  /// With at most this many teams, a pass skips the kernel that joins carries.
  int max_self_join_teams;
  /// With at most this many values, lines are not split, which saves the launch that joins them.
  int max_single_launch_values;

  /// From this mean length on, a search finds the runs' first rows sooner than a sweep does.
  int min_searched_run_rows;
  /// Inputs of fewer rows than this are always swept.
  int min_rows_for_search;
};

/// Measured on a GPU whose warps have 32 lanes.
inline constexpr Tuning measured_gpu_tuning{.team_tiles = true,
                                            .team_size = 128,
                                            .tile_team_size = 64,
                                            .small_team_size = 32,
                                            .join_team_size = 128,
                                            .min_cohort_size = 1,
                                            .max_carries_per_thread = 4,
                                            .resident_threads = 768,
                                            .max_cpu_tile_rows = 2048,
                                            .tile_bytes_per_thread = 128,
                                            .staging_bytes_per_thread = 160,
                                            .max_lines_per_team = 32,
                                            .max_short_line_rows = 32,
                                            .min_lines_for_thread_each = 1 << 18,
                                            .target_teams = 32768,
                                            .max_carry_bytes = 4 << 20,
                                            .min_values_per_team = 8192,
                                            .min_teams = 512,
                                            .max_self_join_teams = 512,
                                            .max_single_launch_values = 8192,
                                            .min_searched_run_rows = 256,
                                            .min_rows_for_search = 1 << 25};

/// For warps of any width. Teams are whole warps, and a warp has a lane for each of a team's lines.
constexpr Tuning gpu_tuning(int lanes) {
  Tuning tuned = measured_gpu_tuning;
  if (lanes == 1) {
    tuned.min_cohort_size = 32;
  } else if (lanes != 32) {
    tuned.small_team_size = lanes;
    tuned.max_lines_per_team = lanes;
    // AMD's GPUs have eight times as many bytes of registers as of scratch, so the tiles in scratch
    // bound the resident threads first. SYCL takes no such bound.
    tuned.resident_threads = 0;
  }
  return tuned;
}

inline constexpr Tuning cpu_tuning{.team_tiles = false,
                                   .team_size = 1,
                                   .tile_team_size = 1,
                                   .small_team_size = 1,
                                   .join_team_size = 1,
                                   .min_cohort_size = 1,
                                   .max_carries_per_thread = 1 << 20,
                                   .resident_threads = 0,
                                   .max_cpu_tile_rows = 1024,
                                   .tile_bytes_per_thread = 4096,
                                   .staging_bytes_per_thread = 16384,
                                   .max_lines_per_team = 4096,
                                   .max_short_line_rows = 32,
                                   .min_lines_for_thread_each = INT64_MAX,
                                   .target_teams = 1024,
                                   .max_carry_bytes = 8 << 20,
                                   .min_values_per_team = 16384,
                                   .min_teams = 1,
                                   .max_self_join_teams = 1,
                                   .max_single_launch_values = 16384,
                                   .min_searched_run_rows = 4096,
                                   .min_rows_for_search = 0};

template <class Exec>
inline constexpr Tuning tuning = is_cpu<Exec> ? cpu_tuning : gpu_tuning(Backend<Exec>::width);

/// Whether work that goes by pieces beats work that goes by rows.
template <class Exec>
bool has_long_pieces(std::int64_t rows, std::int64_t pieces) {
  return rows >= tuning<Exec>.min_rows_for_search &&
         pieces <= rows / tuning<Exec>.min_searched_run_rows;
}

/// How a CPU core uses memory and vectors.
struct CoreTuning {
  static constexpr int cache_line = 64;
  /// The hardware's prefetcher stops at the end of each page of this many bytes.
  static constexpr int page = 4096;
  /// A core asks for this many pages of an array in turn, to keep that prefetcher busy in each.
  static constexpr int pages_at_once = 8;
  /// In one turn it asks for at most this many bytes of a page.
  static constexpr int turn_bytes = 256;
  /// A core that reads an array as one stream asks for it this many bytes ahead.
  static constexpr int stream_lead_bytes = 8192;
  /// A scan sends its results to memory whenever it has this many bytes of them.
  static constexpr int burst_bytes = 512;
  /// A task that writes the keys of runs past the caches takes this many blocks of rows.
  static constexpr int streamed_blocks = 16;
  /// A call that reads no more bytes than this is likely to find them in the core's own cache.
  static constexpr std::int64_t within_cache = 1 << 20;
  /// A call that reads this many bytes pushes its own results out of the caches.
  static constexpr std::int64_t beyond_caches = 16 << 20;

  /// Adjacent lines are folded this many rows at a time, each row a stream from memory.
  static constexpr int rows_together = 8;
  /// Rows that adjoin in memory and have at most this many bytes are read as one stream.
  static constexpr int max_narrow_row_bytes = 512;
  /// Each row's stream is asked for this many bytes ahead.
  static constexpr int row_prefetch_bytes = 1024;
  /// There are at least this many values to a carry, which misses the cache when written and read.
  static constexpr int min_values_per_carry = 1024;
  /// Bundles of lines are halved until each thread has this many tasks.
  static constexpr int min_tasks_per_thread = 4;
  /// A halved bundle has a multiple of this many lines.
  static constexpr int bundle_line_multiple = 32;

  // Pieces that all have one length between these two are summed by a loop for each piece.
  static constexpr int min_regular_rows = 16;
  static constexpr int max_regular_rows = 128;
};

/// The greatest power of two up to `limit`, and at least 1.
KOKKOS_FUNCTION constexpr int power_of_two_within(std::int64_t limit) {
  int power = 1;
  while (2 * std::int64_t{power} <= limit)
    power *= 2;
  return power;
}

/// Teams shrink for large items, so that one for each thread fits in scratch.
template <class Exec>
constexpr int threads_for(int team_size, std::size_t item_bytes) {
  const int least = greater(32, int{Backend<Exec>::width});
  return lesser(team_size, greater(power_of_two_within(16384 / item_bytes), least));
}

} // namespace keyfold::detail
