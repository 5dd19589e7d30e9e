#pragma once
// The numbers that selection needs for speed alone. No result depends on them.

#include <keyfold/detail/backend/warp.hpp>

namespace keyfold::detail {

struct SelectionTuning {
  /// Threads in a team that splits a small part, and a large one. 0 means all of the instance.
  int small_team_size;
  int large_team_size;
  /// Those teams count at most this many digits.
  int small_team_digits;
  int large_team_digits;
  /// A part of more codes than this gets a large team.
  int max_small_codes;
  /// A thread of a team sorts a part of at most this many codes at once: 8, 16 or 32.
  int max_sorted_codes;
  /// All teams split a part together if it has more codes than this...
  int min_long_codes;
  /// ...and more than one in this many of all codes. 0 stands for twice the threads.
  int long_share;
};

/// Measured on a GPU whose warps have 32 lanes.
constexpr SelectionTuning gpu_selection_tuning(int lanes) {
  return {.small_team_size = greater(32, lanes),
          .large_team_size = 256,
          .small_team_digits = 256,
          .large_team_digits = 2048,
          .max_small_codes = 8192,
          .max_sorted_codes = 8,
          .min_long_codes = 1 << 19,
          .long_share = 24};
}

inline constexpr SelectionTuning cpu_selection_tuning{.small_team_size = 1,
                                                      .large_team_size = 1,
                                                      .small_team_digits = 2048,
                                                      .large_team_digits = 2048,
                                                      .max_small_codes = 1 << 16,
                                                      .max_sorted_codes = 32,
                                                      .min_long_codes = 1 << 17,
                                                      .long_share = 0};

template <class Exec>
inline constexpr SelectionTuning
    selection_tuning = is_cpu<Exec> ? cpu_selection_tuning
                                    : gpu_selection_tuning(Backend<Exec>::width);

} // namespace keyfold::detail
