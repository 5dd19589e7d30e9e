#include "job/adjacent/stream.hpp"

namespace keyfold::job {

Stream::Stream(const Context& context, const Operand& values, Cutter& cutter, Room& room)
    : context_(context),
      values_(values),
      cutter_(cutter),
      room_(room),
      reader_(context.options, context.problem, values, &context.filter) {
  const auto groups = cutter.groups() ? std::optional(Range{0, *cutter.groups()}) : std::nullopt;
  outputs_ = OperatorOutput::make_all(
      context.options, values,
      {reader_.may_skip(), cutter.may_have_empty_groups() || cutter.rows() == 0}, context.output);
  for (OperatorOutput& output : outputs_) {
    output.declare(groups);
    if (output.has_reducer())
      operators_.push_back({output});
  }
}

void Stream::begin(const Traversal& traversal) {
  traversal_ = traversal;
  for (Fold& op : operators_)
    op.fold.begin(values_.layout.extents(traversal.slab).lines());
}

runtime::Values Stream::load(Range rows) {
  reader_.read(traversal_.slab, rows);
  return reader_.upload();
}

std::vector<Bytes> Stream::join_lower_carries() const {
  const auto scope = context_.meter.during(Phase::merge);
  std::vector<Bytes> carries;
  for (const Fold& op : operators_) {
    const Bytes own = op.fold.carry();
    context_.meter.count(std::ssize(own));
    const auto join = [&](std::span<std::byte> lower, std::span<const std::byte> higher) {
      op.output.reducer().join_tails(lower, higher);
    };
    if (auto lower = transport::join_lower(context_.comm, own, join))
      carries.push_back(std::move(*lower));
  }
  return carries;
}

} // namespace keyfold::job
