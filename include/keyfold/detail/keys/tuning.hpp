#pragma once

// The numbers to tune for unsorted keys. They change no group, but those that shape the tables of
// states decide the order in which floats are added.

#include <keyfold/detail/backend/tuning.hpp>

namespace keyfold::detail {

struct GroupTuning {
  /// In a plain loop over rows, each thread takes this many.
  int chunk_rows;
  /// A thread's rows lie this far apart: 1 lets a CPU vectorise, and more lets a GPU coalesce.
  int chunk_row_stride;

  /// A KeyIndex's hash table has at least this many cells, unless it is told to expect few keys.
  /// The sizes of its batches follow from this too.
  int min_dictionary_cells;
  /// A GPU first tries a set with room for this many codes, whose cells stay in the cache.
  int max_cached_codes;
  /// Up to this many distinct codes are sorted by comparing each with all.
  int max_counted_codes;
  /// More are first dealt into buckets of about this many.
  int mean_bucket_codes;

  /// One pass of the radix sort orders rows by at most this many bits.
  int max_digit_bits;
  /// Threads in a team of the sort. 0 means all threads of the instance.
  int sort_team_size;
  /// Each of those threads holds about this many bytes of codes and payloads.
  int sort_bytes_per_thread;
  /// A sort aims for this many spans. Short ones that run together write side by side.
  int target_sort_spans;
  /// A span of the sort has at least this many rows.
  int min_sort_span_rows;

  /// Rows are cut into about this many spans, each with a private table of states.
  int target_table_spans;
  /// Such a span has at least this many rows.
  int min_table_span_rows;
  /// It also has at least this many rows for each slot, to pay for clearing and joining its table.
  int min_rows_per_slot;
  /// Those two give way where they would leave fewer spans than this, too few to fill the device.
  int min_table_spans;
  /// One launch joins this many private tables into one.
  int tables_per_join;
  /// A private table of at most this many bytes fits in scratch, or in the cache of one core.
  int max_private_table_bytes;
  /// Each lane of a warp gets a table of its own if all of them fit in this much scratch.
  int max_lane_tables_bytes;
  /// From this many adjacent lines on, whole rows are gathered in sorted order, with no table.
  int min_gathered_lines;

  /// Where a private table would be larger than this, all teams add to a shared one instead.
  int min_shared_table_bytes;
  /// Keys that have no plan go to a shared table of any size, if each slot gets fewer values.
  int min_queued_values;
  /// Threads in a team that adds to the shared table. 0 means all threads of the instance.
  int shared_team_size;
  /// Teams add to copies of a small shared table, which have about this many slots in all.
  int target_shared_slots;
  /// Keys that have no plan get such copies if there are this many values in all,
  int min_values_for_copies;
  /// and this many for each slot of each copy.
  int min_values_per_copied_slot;
  /// A shared table serves at most this many lines, since each line reads the labels again.
  int max_shared_lines;
  /// A team keeps two to this power of the shared table's slots in scratch.
  int hot_slot_bits;

  /// A table of more bytes than this misses the cache, so its rows are first partitioned by label.
  int max_unpartitioned_bytes;
  /// Each part then falls into about this many bytes of the table.
  int target_part_bytes;
  /// That partition cuts its rows into about this many spans.
  int target_partition_spans;

  /// One level of a deal, which keeps no order, takes at most this many bits of the labels.
  int max_deal_bits;
  /// Threads in a team of the deal. 0 means all threads of the instance.
  int deal_team_size;
  /// Each of those threads holds this many rows, of 12 bytes each in a GPU's 48 KiB of scratch.
  int deal_rows_per_thread;
  /// The bits of a level where the instance has one thread. 0 means that it goes by teams too.
  int max_lone_deal_bits;
};

/// Measured on a GPU whose warps have 32 lanes.
inline constexpr GroupTuning measured_gpu_group_tuning{.chunk_rows = 8,
                                                       .chunk_row_stride = 128,
                                                       .min_dictionary_cells = 1 << 14,
                                                       .max_cached_codes = 1 << 21,
                                                       .max_counted_codes = 12288,
                                                       .mean_bucket_codes = 64,
                                                       .max_digit_bits = 8,
                                                       .sort_team_size = 256,
                                                       .sort_bytes_per_thread = 144,
                                                       .target_sort_spans = 1 << 18,
                                                       .min_sort_span_rows = 1,
                                                       .target_table_spans = 32768,
                                                       .min_table_span_rows = 2048,
                                                       .min_rows_per_slot = 16,
                                                       .min_table_spans = 1024,
                                                       .tables_per_join = 32,
                                                       .max_private_table_bytes = 40960,
                                                       .max_lane_tables_bytes = 16384,
                                                       .min_gathered_lines = 8,
                                                       .min_shared_table_bytes = 26624,
                                                       .min_queued_values = 512,
                                                       .shared_team_size = 256,
                                                       .target_shared_slots = 1 << 18,
                                                       .min_values_for_copies = 1 << 23,
                                                       .min_values_per_copied_slot = 128,
                                                       .max_shared_lines = 4,
                                                       .hot_slot_bits = 8,
                                                       .max_unpartitioned_bytes = 48 << 20,
                                                       .target_part_bytes = 8 << 20,
                                                       .target_partition_spans = 4096,
                                                       .max_deal_bits = 9,
                                                       .deal_team_size = 256,
                                                       .deal_rows_per_thread = 10,
                                                       .max_lone_deal_bits = 0};

/// For warps of any width. A team of the sort must still fit in 48 KiB of scratch, where it has a
/// counter for each digit and cohort, and without warps a mask as well.
constexpr GroupTuning gpu_group_tuning(int lanes) {
  GroupTuning tuned = measured_gpu_group_tuning;
  if (lanes == 1)
    tuned.sort_bytes_per_thread = 108;
  else if (lanes < 32)
    tuned.sort_team_size = 8 * lanes;
  return tuned;
}

inline constexpr GroupTuning cpu_group_tuning{.chunk_rows = 2048,
                                              .chunk_row_stride = 1,
                                              .min_dictionary_cells = 1 << 14,
                                              .max_cached_codes = 0,
                                              .max_counted_codes = 0,
                                              .mean_bucket_codes = 0,
                                              .max_digit_bits = 8,
                                              .sort_team_size = 1,
                                              .sort_bytes_per_thread = 0,
                                              .target_sort_spans = 256,
                                              .min_sort_span_rows = 32768,
                                              .target_table_spans = 1024,
                                              .min_table_span_rows = 16384,
                                              .min_rows_per_slot = 32,
                                              .min_table_spans = 1,
                                              .tables_per_join = 16,
                                              .max_private_table_bytes = 1 << 20,
                                              .max_lane_tables_bytes = 0,
                                              .min_gathered_lines = 8,
                                              .min_shared_table_bytes = 0,
                                              .min_queued_values = 0,
                                              .shared_team_size = 1,
                                              .target_shared_slots = 0,
                                              .min_values_for_copies = 0,
                                              .min_values_per_copied_slot = 1,
                                              .max_shared_lines = 0,
                                              .hot_slot_bits = 0,
                                              .max_unpartitioned_bytes = 12 << 20,
                                              .target_part_bytes = 128 << 10,
                                              .target_partition_spans = 256,
                                              .max_deal_bits = 10,
                                              .deal_team_size = 1,
                                              .deal_rows_per_thread = 8192,
                                              .max_lone_deal_bits = 14};

template <class Exec>
inline constexpr GroupTuning group_tuning = is_cpu<Exec> ? cpu_group_tuning
                                                         : gpu_group_tuning(Backend<Exec>::width);

} // namespace keyfold::detail
