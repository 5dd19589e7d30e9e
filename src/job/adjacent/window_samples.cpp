#include "job/adjacent/window_samples.hpp"

namespace keyfold::job {

WindowSamples::WindowSamples(const Context& context, std::unique_ptr<OrderStatistics> statistics)
    : context_(context),
      statistics_(std::move(statistics)),
      head_(statistics_->hold(1)),
      open_(head_) {}

void WindowSamples::begin(const runtime::WindowShape& slab) {
  slab_ = slab;
  head_ = open_ = statistics_->hold(slab.lines());
  statistics_->store().truncate(head_bytes_ = 0);
}

void WindowSamples::hold(const runtime::Values& values, std::size_t piece) {
  statistics_->selector().encode(values, starts_[piece], ends_[piece] - starts_[piece]);
  open_.append(statistics_->selector().download());
}

void WindowSamples::consume(const runtime::Values& values, const Window& window, bool is_head) {
  window.pieces->list_bounds(starts_, ends_);
  const std::int64_t closed = window.closed.size();
  const std::int64_t heads = is_head ? 1 : 0;
  const std::int64_t continued = window.continued && closed > 0 ? 1 : 0;
  if (closed > heads)
    statistics_->begin(slab_.with_rows(closed - heads));
  if (continued > 0) {
    hold(values, 0);
    if (is_head) {
      head_ = open_;
      head_bytes_ = statistics_->store().size();
    } else {
      statistics_->answer(0, open_);
    }
    open_ = statistics_->hold(slab_.lines());
    statistics_->store().truncate(head_bytes_);
  }
  if (closed > continued) {
    statistics_->selector().encode(values, 0, window.rows.size());
    statistics_->answer(continued - heads,
                        {std::span(starts_).subspan(continued, closed - continued),
                         std::span(ends_).subspan(continued, closed - continued)});
  }
  if (std::ssize(starts_) > closed)
    hold(values, closed);
}

void WindowSamples::answer_head(bool has_head, bool have_groups) {
  const Communicator& comm = context_.comm;
  const std::vector<int> heads = gather_all(comm, std::vector{has_head ? 1 : 0});
  if (std::ranges::count(heads, 1) == 0)
    return;
  context_.meter.agree(Phase::compute, [&] {
    if (has_head)
      statistics_->begin(slab_.with_rows(1));
  });
  if (!have_groups)
    return statistics_->answer_together(has_head ? head_ : open_, slab_.with_rows(1), has_head);

  // An open group closes as the head of the next rank that has one.
  std::vector<std::int64_t> going(comm.size());
  if (open_.rows() > 0)
    going[std::find(heads.begin() + comm.rank() + 1, heads.end(), 1) - heads.begin()] =
        slab_.lines();
  const std::int64_t portion = statistics_->batch() * statistics_->selector().code_bytes();
  head_.add(open_.deal(going, slab_.lines(), comm.rank(), portion));
  context_.meter.agree(Phase::compute, [&] {
    if (has_head)
      statistics_->answer(0, head_);
  });
}

} // namespace keyfold::job
