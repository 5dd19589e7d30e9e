// Every rank learns the group of each row, and holds a table with a state for each result of a
// block of groups and lines. It folds the stored entries into that, and then gives each result its
// zeros.
//
// If the lines are the compressed axis, each has its entries to itself, and the ranks take blocks
// of their own. Otherwise they split the entries, and each then joins and writes a share of all
// tables. A block then has all lines if it can, so that only the rows of its groups need be read.

#include "job/sparse/sparse_reduction.hpp"

#include "job/output/operator_output.hpp"
#include "job/sparse/entry_reader.hpp"

#include <keyfold/mpi/detail/routes.hpp>

namespace keyfold::job {
namespace {

std::vector<runtime::SparseTable::Operator>
operators_of(const std::vector<OperatorOutput>& outputs) {
  std::vector<runtime::SparseTable::Operator> operators;
  operators.reserve(outputs.size());
  for (const OperatorOutput& output : outputs)
    operators.push_back({&output.reducer(), output.op().op});
  return operators;
}

Range overlap(Range a, Range b) { return {larger(a.begin, b.begin), std::min(a.end, b.end)}; }

/// The results that the table holds at once.
struct ResultBlock {
  Range groups;
  Range lines;

  std::int64_t size() const { return groups.size() * lines.size(); }
};

class SparseReduction : public Procedure {
public:
  SparseReduction(const Context& context, const Operand& values, Procedure* grouping)
      : context_(context),
        values_(values),
        matrix_(*as_sparse(values.source)),
        grouping_(grouping),
        groups_(grouping != nullptr ? grouping->census().groups : std::nullopt),
        line_axis_(values.layout.row_axes().size() == 1 ? 1 - values.layout.row_axes().front()
                                                        : no_axis),
        outputs_(OperatorOutput::make_all(context.options, values, {true, true}, context.output)) {
    for (OperatorOutput& output : outputs_)
      output.declare(groups_ ? std::optional(Range{0, *groups_}) : std::nullopt);
  }

  Census census() const override { return {values_.layout.rows()}; }

  void run() override {
    find_labels();
    const std::int64_t groups = groups_.value_or(1);
    const std::int64_t lines = line_axis_ != no_axis ? matrix_.shape()[line_axis_] : 1;
    if (groups == 0)
      return;
    const Communicator& comm = context_.comm;
    runtime::SparseTable table(operators_of(outputs_), type_to_read(matrix_.scalar()));
    const auto is_sum = [](const Operator& op) { return op.op == runtime::Op::sum; };
    EntryReader reader(
        matrix_, context_.window_size.best,
        std::ranges::all_of(context_.options.ops_of(values_.source.name().name), is_sum));
    std::int64_t result_bytes = 0;
    for (std::size_t field = 0; field < table.fields(); ++field)
      result_bytes += static_cast<std::int64_t>(table.field_bytes(field));
    // Less than a megabyte would save nothing beside the fixed overhead, and cost many passes.
    const std::int64_t most_results =
        std::clamp<std::int64_t>(larger(context_.options.memory / 6, 1 << 20) / result_bytes, 1,
                                 runtime::SparseTable::most_results);

    if (line_axis_ == matrix_.major_axis()) {
      const std::int64_t height = std::min(groups, most_results);
      const std::int64_t width =
          larger(1, std::min(most_results, 4 * context_.window_size.best) / height);
      context_.output.step([&] {
        each_block(split(lines, comm.rank(), comm.size()), height, width,
                   [&](const ResultBlock& block) {
                     fold(reader, block.lines, block, table);
                     write(block, {0, block.size()}, table);
                   });
      });
      return;
    }
    const Range mine = split(matrix_.shape()[matrix_.major_axis()], comm.rank(), comm.size());
    const std::int64_t width = std::clamp<std::int64_t>(lines, 1, most_results);
    each_block({0, lines}, most_results / width, width, [&](const ResultBlock& block) {
      context_.meter.agree(Phase::compute, [&] { fold(reader, mine, block, table); });
      join_ranks(block.size(), table);
      context_.output.step(
          [&] { write(block, split(block.size(), comm.rank(), comm.size()), table); });
    });
  }

private:
  void find_labels() {
    const std::int64_t rows = values_.layout.rows();
    std::vector<std::int64_t> counts{rows};
    if (grouping_ != nullptr || !context_.filter.is_empty()) {
      if (4 * rows > larger(context_.options.memory / 4, 1 << 20))
        throw Error(detail::concatenate(values_.source.label(), " has ", rows,
                                        " rows, whose groups need a --memory of ",
                                        hdf5::format_bytes(16.0 * static_cast<double>(rows))));
      if (grouping_ != nullptr)
        labels_ = grouping_->label_rows(rows);
      context_.meter.agree(Phase::group, [&] {
        labels_.resize(rows);
        leave_out_rejected_rows();
        counts.assign(groups_.value_or(1), 0);
        for (const std::uint32_t label : labels_)
          if (label != in_no_group)
            ++counts[label];
      });
      group_of_ = static_cast<const std::uint32_t*>(
          labels_on_device_.upload(labels_.data(), 4 * labels_.size()));
    }
    runtime::copy_to_device(group_rows_.reserve(8 * counts.size()), counts.data(),
                            8 * counts.size());
  }

  void leave_out_rejected_rows() {
    if (context_.filter.is_empty())
      return;
    const std::unique_ptr<Column> column = context_.filter.make_column();
    std::vector<std::uint8_t> rejected;
    for (Range rows; rows.end < std::ssize(labels_);) {
      rows = {rows.end, std::min<std::int64_t>(std::ssize(labels_),
                                               rows.end + context_.window_size.best_rows())};
      rejected.resize(rows.size());
      column->read(whole(column->layout().shape()), rows, Scalar::uint8, rejected.data(), nullptr);
      for (std::int64_t i = 0; i < rows.size(); ++i)
        labels_[rows.begin + i] = rejected[i] != 0 ? in_no_group : labels_[rows.begin + i];
    }
  }

  void each_block(Range lines, std::int64_t height, std::int64_t width,
                  const std::function<void(const ResultBlock&)>& visit) const {
    const std::int64_t groups = groups_.value_or(1);
    for (std::int64_t line = lines.begin; line < lines.end; line += width)
      for (std::int64_t group = 0; group < groups; group += height)
        visit(
            {{group, std::min(groups, group + height)}, {line, std::min(lines.end, line + width)}});
  }

  /// Results are numbered as they lie in the block's box of the output.
  runtime::SparseAxis axis_of(int axis, const SparseMatrix::Part& part,
                              const ResultBlock& block) const {
    const std::int64_t first = part.box.start[axis];
    if (axis == line_axis_)
      return {nullptr, block.lines.begin - first, block.lines.size(),
              axis == 0 ? block.groups.size() : 1};
    if (group_of_ == nullptr)
      return {nullptr, 0, part.box.count[axis], 0};
    return {group_of_ + first, block.groups.begin, block.groups.size(), group_step(block)};
  }

  std::int64_t group_step(const ResultBlock& block) const {
    return line_axis_ == 1 ? block.lines.size() : 1;
  }

  /// The first stretch of these major lines that is worth reading for a block. If they are rows, it
  /// begins and ends with rows of the block's groups, and has no gap of more than `most_gap`
  /// others.
  Range next_stretch(Range lines, const ResultBlock& block, std::int64_t most_gap) const {
    if (line_axis_ == matrix_.major_axis() || labels_.empty())
      return lines;
    const auto is_wanted = [&](std::int64_t row) {
      return block.groups.begin <= labels_[row] && labels_[row] < block.groups.end;
    };
    while (lines.begin < lines.end && !is_wanted(lines.begin))
      ++lines.begin;
    std::int64_t end = lines.begin;
    for (std::int64_t row = end; row < lines.end && row - end <= most_gap; ++row)
      end = is_wanted(row) ? row + 1 : end;
    return {lines.begin, end};
  }

  void fold(EntryReader& reader, Range major_lines, const ResultBlock& block,
            runtime::SparseTable& table) const {
    constexpr std::int64_t entries_worth_a_read = 4096;
    const int major = matrix_.major_axis();
    table.begin(block.size());
    for (const SparseMatrix::Part& part : matrix_.parts()) {
      const std::int64_t first = part.box.start[major];
      const std::int64_t count = part.box.count[major];
      const std::int64_t most_gap = entries_worth_a_read / (1 + part.entries.size() / count);
      for (Range left = overlap(major_lines, {first, first + count}); left.begin < left.end;) {
        const Range stretch = next_stretch(left, block, most_gap);
        reader.read(part, {stretch.begin - first, stretch.end - first},
                    [&](const runtime::SparseEntries& entries) {
                      table.add(entries, axis_of(major, part, block),
                                axis_of(1 - major, part, block));
                    });
        left.begin = stretch.end;
      }
    }
  }

  /// Leaves this rank's share of the results at the start of the table.
  void join_ranks(std::int64_t results, runtime::SparseTable& table) const {
    const Communicator& comm = context_.comm;
    if (comm.size() == 1)
      return;
    const auto scope = context_.meter.during(Phase::merge);
    std::vector<std::int64_t> going(comm.size());
    for (int rank = 0; rank < comm.size(); ++rank)
      going[rank] = split(results, rank, comm.size()).size();
    const std::int64_t own = going[comm.rank()];
    const transport::Routes out = transport::make_routes(comm, going);
    const transport::Routes in = transport::make_routes(comm, std::vector(comm.size(), own));
    runtime::HostBuffer on_host;
    runtime::DeviceBuffer on_device;
    for (std::size_t field = 0; field < table.fields(); ++field) {
      const std::size_t bytes = table.field_bytes(field);
      const auto* const states =
          static_cast<const std::byte*>(on_host.download(table.field(field), results * bytes));
      const Bytes copies = transport::deliver(comm, states, out, in, static_cast<int>(bytes));
      context_.meter.count(static_cast<std::int64_t>((results - own) * bytes));
      table.replace(field,
                    static_cast<const std::byte*>(on_device.upload(copies.data(), copies.size())),
                    comm.size(), own);
      runtime::wait();
    }
  }

  /// For the block's results that the table begins with.
  void write(const ResultBlock& block, Range results, runtime::SparseTable& table) {
    table.add_zeros(results.begin, results.size(),
                    reinterpret_cast<const std::int64_t*>(group_rows_.reserve(0)) +
                        block.groups.begin,
                    block.groups.size(), group_step(block));
    Box lines = whole(matrix_.shape());
    if (line_axis_ != no_axis) {
      lines.start[line_axis_] = block.lines.begin;
      lines.count[line_axis_] = block.lines.size();
    }
    const Box all =
        values_.layout.results(lines, groups_ ? std::optional(block.groups) : std::nullopt);
    const Layout flat = one_line(all.count.empty() ? Shape{1} : all.count);
    for (Range some{results.begin, results.begin}; some.end < results.end;) {
      some = {some.end, some.end + flat.fit(some.end, std::min(context_.window_size.best,
                                                               results.end - some.end))};
      Box box = all.count.empty() ? all : flat.window(all, some);
      for (std::size_t axis = 0; axis < box.start.size(); ++axis)
        box.start[axis] += all.start[axis];
      for (std::size_t field = 0; field < outputs_.size(); ++field) {
        const runtime::Reducer& reducer = outputs_[field].reducer();
        const std::size_t bytes = bytes_of_results(reducer, {1, some.size(), 1});
        const runtime::Array out =
            results_at(results_.reserve(bytes), reducer, {1, some.size(), 1});
        table.finish(field, some.begin - results.begin, out);
        outputs_[field].write(box, results_on_host_.download(out.data, bytes));
      }
      context_.output.serve();
    }
  }

  const Context& context_;
  const Operand& values_;
  const SparseMatrix& matrix_;
  Procedure* grouping_;
  std::optional<std::int64_t> groups_;
  int line_axis_; ///< The one that is not reduced, if there is one.
  std::vector<OperatorOutput> outputs_;
  std::vector<std::uint32_t> labels_;
  const std::uint32_t* group_of_ = nullptr;
  runtime::DeviceBuffer labels_on_device_, group_rows_, results_;
  runtime::HostBuffer results_on_host_;
};

} // namespace

std::unique_ptr<Procedure> make_sparse_reduction(const Context& context, const Operand& values,
                                                 Procedure* grouping) {
  return std::make_unique<SparseReduction>(context, values, grouping);
}

} // namespace keyfold::job
