#include "job/terms/dataset_term.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

Outline outline_of(const hdf5::Source& stored, std::size_t index) {
  Outline outline = Outline::of_dataset(index, stored.description());
  outline.parts_file = stored.name().file;
  if (stored.part_starts().size() > 2) {
    outline.joined_axis = static_cast<int>(stored.joined_axis());
    outline.part_starts = stored.part_starts();
  }
  return outline;
}

} // namespace

DatasetTerm::DatasetTerm(hdf5::Source stored, std::size_t index, Meter& meter)
    : Term(outline_of(stored, index)), stored_(std::move(stored)), index_(index), meter_(meter) {}

TermPointer DatasetTerm::with(hdf5::Source changed) const {
  return std::make_shared<DatasetTerm>(std::move(changed), index_, meter_);
}

bool DatasetTerm::read(const Box& box, Scalar as, void* items, std::uint8_t* flaws) {
  const auto scope = meter_.during(Phase::read);
  const std::int64_t count = hdf5::element_count(box.count);
  if (uses_.size() < 2) {
    const bool is_flawed = stored_.read(box, as, items, flaws) > 0;
    meter_.count(count * stored_.description().stored_bytes);
    return is_flawed;
  }

  if (!held_ || hdf5::intersect(box, *held_) != box) {
    held_.reset();
    Box wider = with_what_others_need(box);
    alone_ = alone_ ? alone_ : with(stored_);
    held_items_.read(*alone_, wider, scalar());
    held_ = std::move(wider);
  }
  const Shape strides = hdf5::strides_of(held_->count, 1);
  void* const unconverted = as == scalar() ? items : unconverted_.values(scalar(), count);
  const bool is_flawed = held_items_.gather(hdf5::offset_within(box, *held_, strides), strides,
                                            box.count, unconverted, flaws);
  if (as != scalar())
    hdf5::in_context(stored_.label(),
                     [&] { hdf5::convert(scalar(), unconverted, as, items, count); });
  return is_flawed;
}

// Users differ in two common ways: they take neighbouring columns, as in x[:, 0] and x[:, 2], or
// the same stretch with a small shift, as in x[1:] - x[:-1].
Box DatasetTerm::with_what_others_need(Box box) const {
  constexpr std::int64_t most_columns = 16;
  for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
    const Slice& model = uses_.begin()->second[axis];
    Range starts{model.start, model.start}, all = starts;
    std::int64_t wanted = 0;
    bool are_alike = true;
    for (const auto& [user, selection] : uses_) {
      const Slice& own = selection[axis];
      starts = {std::min(starts.begin, own.start), std::max(starts.end, own.start)};
      all = {starts.begin, std::max(all.end, own.start + (own.count - 1) * own.step + 1)};
      wanted += own.count;
      are_alike &= own.count == model.count && own.step == 1;
    }
    Range range{box.start[axis], box.start[axis] + box.count[axis]};
    if (are_alike && starts.size() <= box.count[axis] / 8 + 1)
      range = {std::max(range.begin - starts.size(), std::min(all.begin, range.begin)),
               std::min(range.end + starts.size(), std::max(all.end, range.end))};
    else if (all.size() <= std::min(most_columns, 2 * wanted))
      range = {std::min(all.begin, range.begin), std::max(all.end, range.end)};
    box.start[axis] = range.begin;
    box.count[axis] = range.size();
  }
  return box;
}

} // namespace keyfold::job
