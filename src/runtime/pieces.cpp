#include "runtime/pieces.hpp"

#include "runtime/kernels/run_kernels.hpp"

#include <keyfold/detail/base/transfer.hpp>
#include <keyfold/detail/plan/gather.hpp>
#include <keyfold/segments.hpp>

#include <cstring>

namespace keyfold::runtime {
namespace {

using detail::Buffer;
using detail::divide_up;
using detail::FlagWord;
using detail::word_rows;

/// Is followed by the flags and the counts.
struct SavedRuns {
  std::int64_t rows;
  std::int64_t closed;
  std::int64_t has_gaps;
};

void note(std::int64_t steps, KeyTrend& trend) {
  trend.rises |= steps % KeySteps::fall != 0;
  trend.falls |= steps >= KeySteps::fall;
}

} // namespace

struct Pieces::State {
  enum class Kind : std::uint8_t { whole, segments, runs };

  Kind kind = Kind::whole;
  Workspace workspace{};
  detail::Grouping grouping{};
  std::int64_t closed = 0;
  bool is_open = false;

  Segments<Exec> segments{};
  DeviceBuffer starts{}, lengths{}, ends_of_runs{};
  HostBuffer lengths_on_host{};
  std::span<std::int64_t> run_lengths{};
  const std::int64_t* last_rows = nullptr;

  void adopt(const detail::Cuts& cuts, std::int64_t rows, std::int64_t pieces) {
    grouping = detail::Grouping{
        .cuts = cuts, .rows = rows, .groups = pieces, .pieces = pieces, .workspace = workspace};
    closed = pieces;
  }

  FlagWord* reserve_flags(Buffer buffer, std::int64_t words) const {
    return detail::reserve<FlagWord>(workspace, buffer, Exec(), words);
  }

  FlagWord* reserve_live(std::int64_t rows) const {
    return reserve_flags(Buffer::live, detail::blocks_of(rows) * detail::block_words);
  }

  /// Returns the steps of the keys, if there are any.
  std::int64_t measure_runs(const KeySteps& steps) {
    const Exec exec;
    const std::size_t bytes = (closed + 1) * sizeof(std::int64_t);
    auto* const ends = reinterpret_cast<std::int64_t*>(ends_of_runs.reserve(bytes));
    auto* const measured = reinterpret_cast<std::int64_t*>(lengths.reserve(bytes));
    detail::gather_first_rows(exec, grouping.cuts, grouping.rows + 1, detail::RowNumbers{-1},
                              closed + 1, ends, false);
    std::int64_t all_steps = 0;
    const detail::Chunks<Exec> closed_runs{0, closed};
    detail::launch_reduce(
        "keyfold::runs::measure", exec, closed_runs.count() + 1,
        MeasureRuns{closed_runs, closed_runs.count(), grouping.cuts, ends, measured, steps},
        all_steps);
    kind = Kind::runs;
    last_rows = ends + 1;
    run_lengths = {
        static_cast<std::int64_t*>(const_cast<void*>(lengths_on_host.download(measured, bytes))),
        static_cast<std::size_t>(closed + 1)};
    is_open = run_lengths.back() > 0;
    return all_steps;
  }

  template <class IsEnd>
  void flag_lines(const WindowShape& shape, const IsEnd& is_end) {
    const std::int64_t words = divide_up(shape.rows, word_rows);
    FlagWord* const ends = reserve_flags(Buffer::ends, words * shape.lines());
    detail::launch_range("keyfold::runs::flag_lines", Exec(), words * shape.lines(),
                         FlagRows<IsEnd>{is_end, shape.rows, words, ends});
    adopt({.ends = ends,
           .words_per_line = words,
           .flagged_rows = shape.rows,
           .live_rows = shape.rows},
          shape.rows, 0);
    is_open = true; // a line whose last row is an end leaves the identity
  }

  /// Calls `visit(on_device, bytes)` for each array that `save_runs` keeps.
  template <class Visit>
  void for_each_saved(Visit visit) const {
    const detail::Cuts& cuts = grouping.cuts;
    const std::size_t flag_bytes = divide_up(grouping.rows + 1, word_rows) * sizeof(FlagWord);
    visit(cuts.counts, detail::blocks_of(grouping.rows) * sizeof(std::int64_t));
    visit(cuts.ends, flag_bytes);
    if (cuts.live != nullptr)
      visit(cuts.live, flag_bytes);
  }
};

Pieces::Pieces() : state_(std::make_unique<State>()) {}
Pieces::~Pieces() { wait(); }

std::int64_t Pieces::closed() const { return state_->closed; }
bool Pieces::is_open() const { return state_->is_open; }
const detail::Grouping& Pieces::grouping() const { return state_->grouping; }
std::span<std::int64_t> Pieces::run_lengths() const { return state_->run_lengths; }
const std::int64_t* Pieces::last_rows() const { return state_->last_rows; }

void Pieces::list_bounds(std::vector<std::int64_t>& starts, std::vector<std::int64_t>& ends) const {
  const State& own = *state_;
  const std::int64_t rows = own.grouping.rows;
  starts.assign(own.closed + (own.is_open ? 1 : 0), 0);
  ends.assign(starts.size(), rows);
  if (own.kind == State::Kind::segments) {
    detail::download(Exec(), own.segments.offsets().data(), starts);
    detail::download(Exec(), own.segments.ends().data(), ends);
  } else if (own.kind == State::Kind::runs) {
    copy_to_host(ends.data(), own.last_rows, own.closed * sizeof rows);
    for (std::int64_t run = 0; run < std::ssize(starts); ++run) {
      ends[run] += run < own.closed ? 1 : 0;
      starts[run] = ends[run] - own.run_lengths[run];
    }
  }
}

void Pieces::cut_whole(std::int64_t rows, bool is_open) {
  State& own = *state_;
  own.kind = State::Kind::whole;
  own.is_open = is_open && rows > 0;
  own.adopt(detail::leave_open(detail::Cuts::every(rows, rows), own.is_open), rows,
            is_open ? 0 : 1);
  own.grouping.pieces = rows > 0 ? own.closed : 0;
}

void Pieces::cut_segments(std::span<const std::int64_t> starts,
                          std::span<const std::int64_t> lengths, bool gaps, bool is_open) {
  State& own = *state_;
  if (lengths.size() == 1 && !gaps)
    return cut_whole(lengths[0], is_open);
  const auto upload = [](DeviceBuffer& buffer, std::span<const std::int64_t> bounds) {
    return Kokkos::View<const std::int64_t*, Exec::memory_space, Kokkos::MemoryUnmanaged>(
        static_cast<const std::int64_t*>(buffer.upload(bounds.data(), bounds.size_bytes())),
        bounds.size());
  };
  if (gaps)
    own.segments.update(Exec(), upload(own.starts, starts.first(lengths.size())),
                        upload(own.lengths, lengths));
  else
    own.segments.update(Exec(), upload(own.starts, starts));
  own.kind = State::Kind::segments;
  own.grouping = grouping_of(own.segments, detail::Internal{});
  own.grouping.cuts = detail::leave_open(own.grouping.cuts, is_open);
  own.closed = own.grouping.groups - (is_open ? 1 : 0);
  own.is_open = is_open;
}

void Pieces::cut_runs(const KeyRows& keys, std::int64_t rows, KeyTrend& trend) {
  State& own = *state_;
  const Exec exec;
  const KeySteps steps{as_packed(keys), keys.rows};
  // The library flags its last row whatever the key, which is one too many if that row is past
  // the window. The general way always has such a row, since the window's last may be left out.
  const bool is_plain = keys.width == 1 && keys.reasons == nullptr;
  const std::int64_t flagged = is_plain ? keys.rows : rows + 1;
  const detail::Grouping runs =
      is_plain ? detail::group_runs(exec, detail::Lines<const KeyWord>{keys.words, 1, {}}, flagged,
                                    detail::EqualKeys{}, own.workspace)
               : detail::group_runs(exec, RowsAsKeys{}, flagged, GoesOn{steps}, own.workspace);
  detail::Cuts cuts = runs.cuts;
  cuts.flagged_rows = cuts.live_rows = rows;
  if (keys.reasons != nullptr) {
    FlagWord* const live = own.reserve_live(rows);
    const std::int64_t words = divide_up(rows + 1, word_rows);
    detail::launch_range("keyfold::runs::flag_live", exec, words,
                         FlagRows<IsKept>{{steps.keys}, rows, words, live});
    cuts.live = live;
  }
  own.adopt(cuts, rows, runs.pieces - (flagged - rows));
  note(own.measure_runs(trend.rises && trend.falls ? KeySteps{} : steps), trend);
}

void Pieces::cut_runs_of_lines(const KeyRows& keys, const WindowShape& shape, KeyTrend& trend) {
  const KeySteps steps{as_packed(keys), keys.rows / shape.outer};
  state_->flag_lines(shape, EndsRunOfLine{steps, shape.inner});
  std::int64_t all_steps = 0;
  if (!trend.rises || !trend.falls)
    detail::launch_reduce("keyfold::runs::trend", Exec(), keys.rows, AddSteps{steps}, all_steps);
  note(all_steps, trend);
}

void Pieces::cut_ragged(const std::int64_t* lengths, std::int64_t first_row,
                        const WindowShape& shape) {
  state_->flag_lines(shape, EndsRaggedLine{lengths, first_row});
}

void Pieces::save_runs(std::vector<std::byte>& saved) const {
  const State& own = *state_;
  const SavedRuns head{own.grouping.rows, own.closed, own.grouping.cuts.live != nullptr ? 1 : 0};
  saved.resize(sizeof head);
  std::memcpy(saved.data(), &head, sizeof head);
  own.for_each_saved([&](const void* on_device, std::size_t bytes) {
    saved.resize(saved.size() + bytes);
    copy_to_host(&saved[saved.size() - bytes], on_device, bytes);
  });
}

void Pieces::restore_runs(std::span<const std::byte> saved) {
  State& own = *state_;
  SavedRuns head{};
  std::memcpy(&head, saved.data(), sizeof head);
  detail::Cuts cuts = detail::reserve_cuts(Exec(), head.rows, own.workspace);
  cuts.live = head.has_gaps != 0 ? own.reserve_live(head.rows) : nullptr;
  own.adopt(cuts, head.rows, head.closed);
  const std::byte* next = saved.data() + sizeof head;
  own.for_each_saved([&](const void* on_device, std::size_t bytes) {
    copy_to_device(const_cast<void*>(on_device), std::exchange(next, next + bytes), bytes);
  });
  own.measure_runs({});
}

} // namespace keyfold::runtime
