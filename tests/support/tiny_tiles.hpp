#pragma once

// Runs the GPU's kernels on a CPU, with tiles so small that a few thousand rows cross every kind of
// edge. The compiler includes this before each source of a program; see keyfold_use_tiny_tiles.

#include <keyfold/detail/keys/tuning.hpp>
#include <keyfold/detail/selection/tuning.hpp>

namespace keyfold::detail {

inline constexpr Tuning tiny_tuning{.team_tiles = true,
                                    .team_size = 0,
                                    .tile_team_size = 0,
                                    .small_team_size = 0,
                                    .join_team_size = 0,
                                    .min_cohort_size = 1,
                                    .max_carries_per_thread = 3,
                                    .resident_threads = 0,
                                    .max_cpu_tile_rows = 2048,
                                    .tile_bytes_per_thread = 64,
                                    .staging_bytes_per_thread = 32,
                                    .max_lines_per_team = 4,
                                    .max_short_line_rows = 4,
                                    .min_lines_for_thread_each = 64,
                                    .target_teams = 24,
                                    .max_carry_bytes = 1 << 20,
                                    .min_values_per_team = 64,
                                    .min_teams = 12,
                                    .max_self_join_teams = 12,
                                    .max_single_launch_values = 64,
                                    .min_searched_run_rows = 128,
                                    .min_rows_for_search = 0};

inline constexpr GroupTuning tiny_group_tuning{.chunk_rows = 4,
                                               .chunk_row_stride = 8,
                                               .min_dictionary_cells = 16,
                                               .max_cached_codes = 64,
                                               .max_counted_codes = 6,
                                               .mean_bucket_codes = 3,
                                               .max_digit_bits = 5,
                                               .sort_team_size = 0,
                                               .sort_bytes_per_thread = 144,
                                               .target_sort_spans = 5,
                                               .min_sort_span_rows = 1,
                                               .target_table_spans = 300,
                                               .min_table_span_rows = 8,
                                               .min_rows_per_slot = 8,
                                               .min_table_spans = 4,
                                               .tables_per_join = 5,
                                               .max_private_table_bytes = 512,
                                               .max_lane_tables_bytes = 32,
                                               .min_gathered_lines = 8,
                                               .min_shared_table_bytes = 256,
                                               .min_queued_values = 64,
                                               .shared_team_size = 0,
                                               .target_shared_slots = 128,
                                               .min_values_for_copies = 500,
                                               .min_values_per_copied_slot = 2,
                                               .max_shared_lines = 4,
                                               .hot_slot_bits = 3,
                                               .max_unpartitioned_bytes = 2048,
                                               .target_part_bytes = 256,
                                               .target_partition_spans = 5,
                                               .max_deal_bits = 3,
                                               .deal_team_size = 0,
                                               .deal_rows_per_thread = 9,
                                               .max_lone_deal_bits = 0};

inline constexpr SelectionTuning tiny_selection_tuning{.small_team_size = 0,
                                                       .large_team_size = 0,
                                                       .small_team_digits = 16,
                                                       .large_team_digits = 32,
                                                       .max_small_codes = 100,
                                                       .max_sorted_codes = 8,
                                                       .min_long_codes = 300,
                                                       .long_share = 5};

template <class Exec>
concept OnCpu = is_cpu<Exec>;

template <OnCpu Exec>
inline constexpr Tuning tuning<Exec> = tiny_tuning;
template <OnCpu Exec>
inline constexpr GroupTuning group_tuning<Exec> = tiny_group_tuning;

template <OnCpu Exec>
inline constexpr SelectionTuning selection_tuning<Exec> = tiny_selection_tuning;

} // namespace keyfold::detail

static_assert(keyfold::detail::tuning<Kokkos::DefaultHostExecutionSpace>.team_tiles);
