#include "job/groups/group_by.hpp"

#include "job/groups/round.hpp"
#include "job/output/key_output.hpp"

#include <deque>
#include <numeric>

namespace keyfold::job {
namespace {

/// The first round takes the first slab of every source, and so most often all. Each further slab
/// has a round of its own, which finds the same groups again.
class GroupBy : public Procedure {
public:
  explicit GroupBy(const Context& context)
      : context_(context),
        keys_(context.options, context.problem.keys, context.filter, context.window_size,
              context.meter) {
    // A folder that is named should fail now, and not after hours.
    if (!context.options.spill_dir.empty())
      context.meter.agree(Phase::spill,
                          [&] { SpillBuffer(1, context.options.spill_dir, context.meter); });

    std::vector<Round::Slab> slabs;
    for (const Operand& values : context.problem.dense_values())
      if (ValueSource& source = sources_.emplace_back(context, values); source.tiling.slabs() > 0)
        slabs.push_back({&source, source.tiling.slab(0)});
    first_round_.emplace(context, keys_, std::move(slabs), grid_);

    groups_ = first_round_->groups();
    left_out_ = sum_over_ranks(context.comm, first_round_->left_out());
    keys_.warn_of_shared_drops(context.options.grouping, context.comm, context.listener);
    declare();
  }

  void run() override {
    if (!long_keys_.empty() || grid_)
      context_.output.step([&] {
        if (context_.comm.rank() == 0)
          grid_ ? grid_->write_keys(grid_keys_) : write_long_keys();
      });
    first_round_->write(&datasets_);
    groups_with_rows_ = first_round_->groups_with_rows();
    first_round_.reset();
    for (ValueSource& source : sources_) {
      for (std::int64_t slab = 1; slab < source.tiling.slabs(); ++slab) {
        std::vector<Round::Slab> one;
        one.push_back({&source, source.tiling.slab(slab)});
        Round round(context_, keys_, std::move(one), grid_);
        if (round.groups() != groups_)
          refuse_changed_keys();
        round.write(nullptr);
      }
    }
  }

  Census census() const override {
    const std::int64_t rows = context_.problem.keys.front().layout.rows();
    return {rows, groups_, std::reduce(left_out_.begin(), left_out_.end()), left_out_};
  }

  // The distinct keys, in ascending order, are those of the groups that have rows.
  std::vector<std::uint32_t> label_rows(std::int64_t rows) override {
    const std::vector<std::int64_t> groups = gather_all(context_.comm, groups_with_rows_);
    std::vector<std::uint32_t> labels;
    context_.meter.agree(Phase::group, [&] {
      labels.resize(rows);
      const RecordFormat format(keys_.layout().words(), {});
      runtime::GroupTable table(keys_.layout(), format,
                                std::ssize(groups) + context_.window_size.best_rows());
      for (Range some; some.end < rows;) {
        some = {some.end, std::min(rows, some.end + context_.window_size.best_rows())};
        keys_.read(whole({rows}), some);
        table.add_keys(keys_.pack());
        runtime::copy_to_host(&labels[some.begin], table.labels(), some.size() * sizeof labels[0]);
      }
      if (table.size() != std::ssize(groups))
        refuse_changed_keys();
      table.sort();
      std::vector<std::int64_t> order(groups.size());
      runtime::copy_to_host(order.data(), table.sorted_labels(), order.size() * sizeof order[0]);
      std::vector<std::uint32_t> group_of(groups.size());
      for (std::size_t i = 0; i < groups.size(); ++i)
        group_of[order[i]] = static_cast<std::uint32_t>(groups[i]);
      for (std::uint32_t& label : labels)
        label = label != in_no_group ? group_of[label] : label;
    });
    return labels;
  }

private:
  [[noreturn]] void refuse_changed_keys() const {
    throw Error(context_.problem.keys.front().source.label() +
                " has changed while it was being read");
  }

  using Texts = std::span<const std::string>;

  void write_long_keys() {
    for (const auto& [room, texts] : long_keys_) {
      std::int64_t offset = 0;
      for (const std::string& text : texts)
        offset = room.write(offset, text);
    }
  }

  void declare() {
    for (std::size_t column = 0; column < keys_.columns().size(); ++column) {
      KeyColumn& keys = *keys_.columns()[column];
      const Source& source = context_.problem.keys[column].source;
      const LongKeys* room = nullptr;
      if (const auto texts =
              context_.output.takes_stand_ins() && !grid_ ? keys.use_stand_ins() : Texts();
          !texts.empty()) {
        const std::int64_t bytes =
            std::transform_reduce(texts.begin(), texts.end(), std::int64_t{0}, std::plus(),
                                  [](const std::string& text) { return std::ssize(text); });
        long_keys_.emplace_back(LongKeys(context_.output, source.name().name, bytes), texts);
        room = &long_keys_.back().first;
      }
      Result result = keys_of(context_.options.grouping.by[column], source, keys.element(),
                              grid_ ? grid_->extent(column) : groups_, room);
      result.grid_stride = grid_ ? larger(1, grid_->stride(column)) : 0;
      (grid_ ? grid_keys_ : datasets_.keys).push_back(context_.output.declare(std::move(result)));
    }
    datasets_.row_counts = context_.output.declare(row_counts_of(groups_));
    for (ValueSource& source : sources_)
      for (OperatorOutput& op : source.operators)
        op.declare(Range{0, groups_});
  }

  const Context& context_;
  KeyReader keys_;
  std::deque<ValueSource> sources_;
  std::optional<Grid> grid_;
  std::vector<int> grid_keys_; ///< Their datasets.
  std::optional<Round> first_round_;
  std::int64_t groups_ = 0;
  std::vector<std::int64_t> groups_with_rows_;
  runtime::DropCounts left_out_{};
  Round::GroupDatasets datasets_;
  std::vector<std::pair<LongKeys, Texts>> long_keys_;
};

} // namespace

std::unique_ptr<Procedure> make_group_by(const Context& context) {
  return std::make_unique<GroupBy>(context);
}

} // namespace keyfold::job
