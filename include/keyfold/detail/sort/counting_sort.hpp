#pragma once

// A CPU orders rows by labels that are not too many in one pass: each span of rows counts its
// labels, the counts become places, and each span writes its rows' numbers there.

#include <keyfold/detail/keys/labels.hpp>
#include <keyfold/detail/plan/flag_segments.hpp>

#include <algorithm>
#include <utility>

namespace keyfold::detail {

struct CountingSort {
  /// With more, the writes miss the cache so often that a radix sort is faster.
  static constexpr Label most_slots = 1 << 18;

  Labels labels;
  std::int64_t rows;
  std::int64_t spans;
  std::int64_t* places; ///< of each span and slot
  std::int64_t* order;  ///< null while the rows are counted

  KOKKOS_FUNCTION void operator()(std::int64_t span) const {
    if (labels.shorts != nullptr)
      sort(span, [shorts = labels.shorts](std::int64_t row) { return Label{shorts[row]}; });
    else
      sort(span, [own = labels](std::int64_t row) { return own.word(row); });
  }

  template <class LabelOf>
  KOKKOS_FORCEINLINE_FUNCTION void sort(std::int64_t span, LabelOf label_of) const {
    const Label slots = labels.slots;
    std::int64_t* const next = places + span * slots;
    std::int64_t* const sorted = order;
    const std::int64_t end = rows * (span + 1) / spans;
    if (sorted == nullptr) {
      for (Label slot = 0; slot < slots; ++slot)
        next[slot] = 0;
      for (std::int64_t row = rows * span / spans; row < end; ++row)
        if (const Label label = label_of(row); label < slots)
          ++next[label];
    } else {
      for (std::int64_t row = rows * span / spans; row < end; ++row)
        if (const Label label = label_of(row); label < slots)
          sorted[next[label]++] = row;
    }
  }
};

/// Writes the rows that have a slot to `order`, and where each slot's start to `offsets`. Waits.
template <class Exec>
SegmentSurvey counting_sort(const Exec& exec, const Labels& labels, std::int64_t rows,
                            std::int64_t* order, std::int64_t* offsets,
                            const Workspace& workspace) {
  const std::int64_t span_rows =
      greater<std::int64_t>(2 * labels.slots, group_tuning<Exec>.min_sort_span_rows);
  const auto spans = std::clamp<std::int64_t>(rows / span_rows, 1, exec.concurrency());
  CountingSort sort{labels, rows, spans,
                    reserve<std::int64_t>(workspace, Buffer::digits, exec, spans * labels.slots),
                    nullptr};
  launch_range("keyfold::groups::count_labels", exec, spans, sort);
  fence(exec, "keyfold::groups::count_labels");

  SegmentSurvey survey{labels.slots, 0, 0, 0};
  offsets[0] = 0;
  for (Label slot = 0; slot < labels.slots; ++slot) {
    for (std::int64_t span = 0; span < spans; ++span)
      survey.last_end += std::exchange(sort.places[span * labels.slots + slot], survey.last_end);
    offsets[slot + 1] = survey.last_end;
    survey.pieces += offsets[slot + 1] > offsets[slot] ? 1 : 0;
  }
  sort.order = order;
  launch_range("keyfold::groups::place_rows", exec, spans, sort);
  return survey;
}

} // namespace keyfold::detail
