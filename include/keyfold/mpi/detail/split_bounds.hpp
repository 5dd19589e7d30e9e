#pragma once

// The bounds of segments, split across ranks and counting rows of the whole input.

#include <keyfold/mpi/detail/move_segments.hpp>
#include <keyfold/mpi/detail/part.hpp>
#include <keyfold/segments.hpp>

namespace keyfold::mpi::detail {

/// The first or last number of the nearest rank on one side that has any; 0 if none has.
template <class Exec, class Rows>
Maybe<std::int64_t> neighbouring_row(const Communicator& comm, const Exec& exec, const Rows& rows,
                                     Side side) {
  const std::int64_t count = rows.size();
  const Input<Exec, Rows> input("keyfold::mpi::make_segments", rows, 0);
  const auto own = download_row(
      exec, input.lines, input.shape(),
      side == Side::lower ? count - 1 : lesser<std::int64_t>(count - 1, 0), Workspace{});
  const auto found = nearest(comm, side, own)[0];
  return {as_row(found.item), found.present};
}

// Each completes one form of bounds from the neighbours, and returns what to call it in an error.

template <class Exec, IndicesOn<Exec> View>
const char* read_split_bounds(const Communicator& comm, const Exec& exec, BoundsStore<Exec>& store,
                              const View& offsets) {
  if (const auto next = neighbouring_row(comm, exec, offsets, Side::higher); next.present)
    store.read_starts(exec, offsets, next.item);
  else
    store.read_offsets(exec, offsets);
  return "offsets";
}

template <class Exec, IndicesOn<Exec> View>
const char* read_split_bounds(const Communicator& comm, const Exec& exec, BoundsStore<Exec>& store,
                              const Starts<View>& form) {
  const auto next = neighbouring_row(comm, exec, form.starts, Side::higher);
  return read_bounds(exec, store, Starts{form.starts, next.present ? next.item : form.rows});
}

template <class Exec, IndicesOn<Exec> View>
const char* read_split_bounds(const Communicator& comm, const Exec& exec, BoundsStore<Exec>& store,
                              const Ends<View>& form) {
  store.read_ends(exec, form.ends, neighbouring_row(comm, exec, form.ends, Side::lower).item);
  return "ends";
}

template <class Exec, IndicesOn<Exec> View>
const char* read_split_bounds(const Communicator& comm, const Exec& exec, BoundsStore<Exec>& store,
                              const Lengths<View>& form) {
  store.read_lengths(exec, form.lengths, 0);
  const std::int64_t rows = read_on_host(exec, store.offsets().data() + form.lengths.size());
  store.read_lengths(exec, form.lengths, find_share(comm, rows).first);
  return "lengths";
}

template <class Exec, IndicesOn<Exec> StartsView, IndicesOn<Exec> LengthsView>
const char* read_split_bounds(const Communicator& comm, const Exec& exec, BoundsStore<Exec>& store,
                              const StartsView& starts, const LengthsView& lengths) {
  return on_every_rank(comm, [&] { return read_bounds(exec, store, starts, lengths); });
}

/// The end of the last segment on the lower ranks, or 0.
template <class Exec>
std::int64_t lower_reach(const Communicator& comm, const Exec& exec,
                         const BoundsStore<Exec>& store) {
  return neighbouring_row(comm, exec, store.ends(), Side::lower).item;
}

template <class Exec>
void move_to_first_rows(const Communicator& comm, const Exec& exec, std::int64_t rows,
                        BoundsStore<Exec>& store) {
  const Bounds given = store.bounds();
  std::vector<std::int64_t> starts(given.count);
  std::vector<std::int64_t> ends(given.count);
  download(exec, given.starts, starts);
  download(exec, given.ends, ends);
  send_to_first_rows(comm, rows, starts, ends);

  store.resize(exec, std::ssize(ends), true);
  starts.push_back(ends.empty() ? 0 : ends.back());
  upload(exec, starts, store.bounds().starts);
  upload(exec, ends, store.bounds().ends);
}

/// Bounds in this rank's own rows, led by the part of a segment from a lower rank if there is one.
struct ClipBounds {
  Bounds global;
  Bounds local;
  std::int64_t first_row;
  std::int64_t rows;
  std::int64_t reach;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t own = i - (local.count - global.count);
    local.starts[i] = own < 0 ? 0 : global.starts[own] - first_row;
    local.ends[i] = lesser((own < 0 ? reach : global.ends[own]) - first_row, rows);
  }
};

/// This rank's part of segments that start on it. `reach` is from `lower_reach`.
template <class Exec>
void group_own_segments(const Exec& exec, const Bounds& own, std::int64_t reach, std::int64_t rows,
                        BoundsStore<Exec>& clipped, Part& part) {
  const std::int64_t first = part.rows.first;
  std::int64_t end = reach;
  if (own.count > 0) {
    const std::int64_t first_start = read_on_host(exec, own.starts);
    const std::int64_t last_start = read_on_host(exec, own.starts + own.count - 1);
    end = read_on_host(exec, own.ends + own.count - 1);
    require(end <= part.rows.total, "keyfold::mpi::Segments: a segment ends at row ", end,
            ", but values has ", part.rows.total, " rows on all ranks");
    require(first_start >= first && last_start + (end > last_start ? 1 : 0) <= first + rows,
            "keyfold::mpi::Segments: rank ", part.comm.rank(), " has a segment that starts at row ",
            first_start < first ? first_start : last_start, ", but its values are rows ", first,
            " to ", first + rows, "; tell make_segments the rank's rows to have segments moved");
  }
  part.continues = rows > 0 && reach > first;
  part.open = rows > 0 && end > first + rows;

  clipped.resize(exec, own.count + (part.continues ? 1 : 0), true);
  const Bounds local = clipped.bounds();
  launch_range("keyfold::mpi::clip_segments", exec, local.count,
               ClipBounds{own, local, first, rows, reach});
  part.local =
      group_segments(exec, local, survey_segments("offsets", exec, local), part.local.workspace);
}

} // namespace keyfold::mpi::detail
