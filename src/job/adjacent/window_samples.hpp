#pragma once

#include "job/adjacent/cutter.hpp"
#include "job/samples/order_statistics.hpp"

namespace keyfold::job {

/// Takes window after window to the order statistics. A group that lies in one window is answered
/// there. The codes of a longer one are held until it closes, and those of a head until the lower
/// ranks have sent theirs.
class WindowSamples {
public:
  WindowSamples(const Context& context, std::unique_ptr<OrderStatistics> statistics);

  void begin(const runtime::WindowShape& slab);

  /// Answers for the groups that the window closes, but for the first if that `is_head`.
  void consume(const runtime::Values& values, const Window& window, bool is_head);

  /// Answers for this rank's head, if it has one. Unless the rows `have_groups`, all ranks have a
  /// part in that. Collective.
  void answer_head(bool has_head, bool have_groups);

  /// The latest answers.
  void write(const Box& box) { statistics_->write(box); }

private:
  void hold(const runtime::Values& values, std::size_t piece);

  const Context& context_;
  std::unique_ptr<OrderStatistics> statistics_;
  runtime::WindowShape slab_;
  HeldCodes head_, open_;
  std::int64_t head_bytes_ = 0;
  std::vector<std::int64_t> starts_, ends_;
};

} // namespace keyfold::job
