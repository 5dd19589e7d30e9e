#pragma once

// From the bounds of segments to cuts.

#include <keyfold/detail/backend/launch.hpp>
#include <keyfold/detail/backend/mailbox.hpp>
#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/base/numbers.hpp>
#include <keyfold/detail/plan/counts.hpp>
#include <keyfold/error.hpp>

namespace keyfold::detail {

/// Segment i is the rows from `starts[i]` up to `ends[i]`.
struct Bounds {
  std::int64_t* starts;
  std::int64_t* ends;
  std::int64_t count;
  std::int64_t earlier_end = 0; ///< of the segments before these, on other ranks

  KOKKOS_FUNCTION bool is_empty(std::int64_t i) const { return starts[i] == ends[i]; }
  KOKKOS_FUNCTION std::int64_t previous_end(std::int64_t i) const {
    return i > 0 ? ends[i - 1] : earlier_end;
  }
};

/// What one look at all the bounds finds.
struct SegmentSurvey {
  std::int64_t first_bad;
  std::int64_t pieces;
  std::int64_t gaps;
  std::int64_t last_end;
};

struct SurveySegments {
  using value_type = SegmentSurvey;
  Bounds bounds;

  KOKKOS_FUNCTION void init(SegmentSurvey& survey) const { survey = {bounds.count, 0, 0, 0}; }

  KOKKOS_FUNCTION void operator()(std::int64_t i, SegmentSurvey& survey) const {
    const std::int64_t start = bounds.starts[i];
    const bool bad = start < bounds.previous_end(i) || bounds.ends[i] < start;
    merge(survey, SegmentSurvey{bad ? i : bounds.count, !bounds.is_empty(i),
                                start > bounds.previous_end(i), bounds.ends[i]});
  }

  KOKKOS_FUNCTION void join(KEYFOLD_JOIN_VOLATILE SegmentSurvey& a,
                            const KEYFOLD_JOIN_VOLATILE SegmentSurvey& b) const {
    merge(a, b);
  }

  template <class A, class B>
  KOKKOS_FUNCTION static void merge(A& a, const B& b) {
    a.first_bad = lesser<std::int64_t>(a.first_bad, b.first_bad);
    a.pieces = a.pieces + b.pieces;
    a.gaps = a.gaps + b.gaps;
    a.last_end = greater<std::int64_t>(a.last_end, b.last_end);
  }
};

/// Lists the segments that have rows, and after them those that have none.
struct ListGroupsOfPieces {
  Bounds bounds;
  std::int64_t pieces;
  std::int64_t* group_of_piece;

  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t& before, bool final) const {
    const bool empty = bounds.is_empty(i);
    if (final)
      group_of_piece[empty ? pieces + i - before : before] = i;
    before += empty ? 0 : 1;
  }
};

/// The segments that have rows.
struct SegmentPieces {
  Bounds bounds;
  const std::int64_t* group_of_piece;
  std::int64_t count;

  KOKKOS_FUNCTION std::int64_t segment(std::int64_t piece) const {
    return group_of_piece != nullptr ? group_of_piece[piece] : piece;
  }
  KOKKOS_FUNCTION std::int64_t start(std::int64_t piece) const {
    return bounds.starts[segment(piece)];
  }
  KOKKOS_FUNCTION std::int64_t end(std::int64_t piece) const { return bounds.ends[segment(piece)]; }

  /// How many have all their rows before this one.
  KOKKOS_FUNCTION std::int64_t before(std::int64_t row) const {
    std::int64_t piece = 0;
    for (std::int64_t high = count; piece < high;) {
      const std::int64_t middle = piece + (high - piece) / 2;
      if (end(middle) <= row)
        piece = middle + 1;
      else
        high = middle;
    }
    return piece;
  }
};

/// Each thread searches for the piece at its first row and walks on from there, so the work is the
/// same for a million tiny segments as for one.
template <int Words>
struct FlagSegments {
  SegmentPieces pieces;
  FlagWord* ends;
  FlagWord* live;
  std::int64_t* counts;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    std::int64_t row = task * Words * word_rows;
    std::int64_t piece = pieces.before(row);
    if (row % block_rows == 0)
      counts[row / block_rows] = piece;

    for (int word = 0; word < Words; ++word, row += word_rows) {
      FlagWord ending = 0;
      FlagWord covered = 0;
      for (; piece < pieces.count; ++piece) {
        const std::int64_t end = pieces.end(piece) - row;
        if (live != nullptr)
          covered |= first_bits(end) & ~first_bits(pieces.start(piece) - row);
        if (end > word_rows)
          break;
        KEYFOLD_ASSERT(end > 0);
        ending |= FlagWord{1} << (end - 1);
      }
      ends[row / word_rows] = ending;
      if (live != nullptr)
        live[row / word_rows] = covered;
    }
  }
};

/// Where nearly all words are empty, it is faster to clear them all and then set each piece's flag.
struct FlagLongSegments {
  SegmentPieces pieces;
  std::int64_t blocks;
  FlagWord* ends;
  std::int64_t* counts;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i < pieces.count) {
      const std::int64_t last = pieces.end(i) - 1;
      Kokkos::atomic_fetch_or(ends + last / word_rows, FlagWord{1} << last % word_rows);
    }
    if (i < blocks)
      counts[i] = pieces.before(i * block_rows);
  }
};

/// Refuses bounds that fall, naming the first. `first_segment` is the number of segment 0.
template <class Exec>
SegmentSurvey survey_segments(const char* name, const Exec& exec, const Bounds& bounds,
                              std::int64_t first_segment = 0) {
  SegmentSurvey survey{};
  launch_reduce("keyfold::segments::check", exec, bounds.count, SurveySegments{bounds}, survey);
  if (const std::int64_t i = survey.first_bad; i < bounds.count) {
    const std::int64_t start = read_on_host(exec, bounds.starts + i);
    const std::int64_t end = read_on_host(exec, bounds.ends + i);
    const std::int64_t previous =
        i > 0 ? read_on_host(exec, bounds.ends + i - 1) : bounds.earlier_end;
    const std::string fault = concatenate("keyfold::make_segments: by ", name, ", segment ",
                                          first_segment + i, " starts at row ", start);
    require(start >= previous, fault,
            first_segment + i > 0 ? ", but the one before ends at " : ", but rows start at ",
            previous);
    throw InvalidArgument(concatenate(fault, " and ends before that, at ", end));
  }
  return survey;
}

/// The grouping of bounds that have been surveyed, in the work space.
template <class Exec>
Grouping group_segments(const Exec& exec, const Bounds& bounds, const SegmentSurvey& survey,
                        const Workspace& workspace) {
  KEYFOLD_ASSERT(survey.pieces <= bounds.count && survey.pieces <= survey.last_end);
  const std::int64_t rows = survey.last_end;
  const std::int64_t blocks = blocks_of(rows);
  FlagWord* ends = nullptr;
  try {
    ends = reserve<FlagWord>(workspace, Buffer::ends, exec, blocks * block_words);
  } catch (const std::exception&) {
    throw Error(concatenate("keyfold::make_segments: the last segment ends at row ", rows,
                            ", and there is no memory for a flag on each of so many rows"));
  }
  auto* const counts = reserve<std::int64_t>(workspace, Buffer::counts, exec, blocks);
  auto* const live = survey.gaps > 0
                         ? reserve<FlagWord>(workspace, Buffer::live, exec, blocks * block_words)
                         : nullptr;

  std::int64_t* group_of_piece = nullptr;
  if (survey.pieces < bounds.count) {
    group_of_piece = reserve<std::int64_t>(workspace, Buffer::group_of_piece, exec, bounds.count);
    launch_scan("keyfold::segments::list", exec, bounds.count,
                ListGroupsOfPieces{bounds, survey.pieces, group_of_piece});
  }
  const SegmentPieces pieces{bounds, group_of_piece, survey.pieces};
  if (live == nullptr && tuning<Exec>.team_tiles && has_long_pieces<Exec>(rows, pieces.count)) {
    clear_bytes(exec, ends, blocks * block_words * sizeof(FlagWord));
    launch_range("keyfold::segments::flag_long", exec, greater(pieces.count, blocks),
                 FlagLongSegments{pieces, blocks, ends, counts});
  } else {
    constexpr int words = is_cpu<Exec> ? block_words : 1;
    launch_range("keyfold::segments::flag", exec, blocks * block_words / words,
                 FlagSegments<words>{pieces, ends, live, counts});
  }
  return {.cuts = {.ends = ends,
                   .live = live,
                   .counts = counts,
                   .flagged_rows = rows,
                   .live_rows = rows},
          .rows = rows,
          .allows_more = true,
          .groups = bounds.count,
          .pieces = survey.pieces,
          .group_of_piece = group_of_piece,
          .workspace = workspace};
}

} // namespace keyfold::detail
