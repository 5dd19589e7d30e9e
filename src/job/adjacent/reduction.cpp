#include "job/adjacent/stream.hpp"
#include "job/adjacent/window_samples.hpp"

namespace keyfold::job {
namespace {

/// Writes each group as it closes, except a rank's first if that began on a lower rank. That one,
/// the head, waits for their carry.
class Reduction : public Stream {
public:
  Reduction(const Context& context, const Operand& values, Cutter& cutter, Room& room)
      : Stream(context, values, cutter, room) {
    if (auto statistics = OrderStatistics::make(context, values, outputs_))
      samples_.emplace(context, std::move(statistics));
  }

  void begin(const Traversal& traversal) override {
    Stream::begin(traversal);
    if (samples_)
      samples_->begin(values_.layout.extents(traversal.slab));
    head_group_.reset();
    in_head_.reset();
  }

  void consume(const Window& window) override {
    const runtime::Values values = load(window.rows);
    Range groups = window.closed;
    const bool is_head = in_head_.value_or(window.continued) && groups.size() > 0;
    in_head_ = in_head_.value_or(window.continued) && !is_head;
    if (is_head)
      head_group_ = groups.begin++;
    for (Fold& op : operators_) {
      const void* const results =
          op.fold.reduce(values, *window.pieces, window.continued, room_).values;
      if (groups.size() > 0)
        op.output.write(box_of(groups), results);
    }
    if (!samples_)
      return;
    samples_->consume(values, window, is_head);
    if (groups.size() > 0)
      samples_->write(box_of(groups));
  }

  void join_after() override {
    const std::vector<Bytes> lower = join_lower_carries();
    const Box box = box_of({head_group_.value_or(0), head_group_.value_or(0) + 1});
    context_.output.step([&] {
      for (std::size_t i = 0; head_group_ && i < operators_.size(); ++i)
        operators_[i].output.write(box, operators_[i].fold.finish_head(lower[i], room_));
    });
    if (!samples_)
      return;
    samples_->answer_head(head_group_.has_value(), cutter_.groups().has_value());
    context_.output.step([&] {
      if (head_group_)
        samples_->write(box);
    });
  }

private:
  Box box_of(Range groups) const {
    return values_.layout.results(traversal_.slab,
                                  cutter_.groups() ? std::optional(groups) : std::nullopt);
  }

  std::optional<WindowSamples> samples_;
  std::optional<bool> in_head_; ///< Unknown before the first window.
  std::optional<std::int64_t> head_group_;
};

} // namespace

std::unique_ptr<Stream> make_reduction(const Context& context, const Operand& values,
                                       Cutter& cutter, Stream::Room& room) {
  return std::make_unique<Reduction>(context, values, cutter, room);
}

} // namespace keyfold::job
