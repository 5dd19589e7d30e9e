#pragma once

#include "support/views.hpp"

namespace support {

/// The forms that `make_segments` takes, of the same segments.
struct SegmentForms {
  std::vector<std::int64_t> starts;
  std::vector<std::uint32_t> ends;
  std::vector<std::int32_t> lengths;

  explicit SegmentForms(const oracle::Groups& segments) {
    for (const oracle::Range segment : segments) {
      starts.push_back(segment.begin);
      ends.push_back(segment.end);
      lengths.push_back(segment.end - segment.begin);
    }
  }

  std::vector<std::int64_t> offsets() const {
    std::vector<std::int64_t> offsets = starts;
    offsets.push_back(ends.empty() ? 0 : ends.back());
    return offsets;
  }
};

/// Keys shaped like a grid, with other runs in each line.
struct KeysOfLines {
  std::vector<oracle::Groups> runs;
  std::vector<std::int32_t> items;

  KeysOfLines(Random& random, const oracle::Grid& grid) : items(grid.items()) {
    for (Index line = 0; line < grid.lines(); ++line) {
      runs.push_back(random.runs(grid.length()));
      Index place = grid.start(line);
      const Index step = grid.inner();
      for (const std::int32_t key : random.keys<std::int32_t>(runs.back()))
        items[std::exchange(place, place + step)] = key;
    }
  }

  oracle::GroupsOfLine runs_of_line() const {
    return [this](Index line) -> const oracle::Groups& { return runs[line]; };
  }
};

/// Calls `check(plan, groups)` with random runs or segments over `rows`.
template <class Check>
void with_random_plan(Random& random, Index rows, const Check& check) {
  const Exec exec;
  if (random.one_in(2)) {
    const oracle::Groups runs = random.runs(rows);
    const Guarded<std::int32_t, 1> keys(random, {rows}, random.keys<std::int32_t>(runs));
    check(keyfold::find_runs(exec, keys.const_view()), runs);
  } else {
    const bool gaps = random.one_in(2);
    const oracle::Groups segments = random.segments(rows, gaps);
    const SegmentForms forms(segments);
    check(gaps ? keyfold::make_segments(exec, to_view(forms.starts), to_view(forms.lengths))
               : keyfold::make_segments(exec, to_view(forms.offsets())),
          segments);
  }
}

} // namespace support
