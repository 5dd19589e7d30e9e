#include "job/samples/order_statistics.hpp"

#include <keyfold/mpi/detail/holders.hpp>

#include <bit>

namespace keyfold::job {
namespace {

runtime::Questions questions_of(const std::vector<const OperatorOutput*>& outputs) {
  runtime::Questions questions;
  for (const OperatorOutput* output : outputs) {
    if (output->op().op == runtime::Op::quantile)
      questions.fractions.push_back(output->op().fraction);
    else
      questions.counts_distinct = true;
  }
  return questions;
}

MemoryShares shares_of_one_source(const Options& options) {
  const auto sources = std::ranges::count_if(options.values, [&](const SourceSpec& source) {
    return std::ranges::any_of(options.ops_of(source.name), runtime::needs_all_values,
                               &Operator::op);
  });
  MemoryShares shares = share_memory(options);
  shares.held_codes /= sources;
  shares.selection /= sources;
  return shares;
}

/// Calls `visit(place in the box, sample)` for each result of a box.
template <class Visit>
void for_each_sample(const runtime::WindowShape& box, Visit visit) {
  std::int64_t place = 0;
  for (std::int64_t outer = 0; outer < box.outer; ++outer)
    for (std::int64_t group = 0; group < box.rows; ++group)
      for (std::int64_t inner = 0; inner < box.inner; ++inner)
        visit(place++, (group * box.outer + outer) * box.inner + inner);
}

/// For items that are 0 on all ranks but one.
template <class T>
void unite_items(const Communicator& comm, std::vector<T>& items) {
  transport::join_all(comm, std::as_writable_bytes(std::span(items)),
                      join_each<std::uint64_t>(std::bit_or<>()));
}

} // namespace

std::unique_ptr<OrderStatistics> OrderStatistics::make(const Context& context,
                                                       const Operand& values,
                                                       std::span<const OperatorOutput> outputs) {
  std::vector<const OperatorOutput*> own;
  for (const OperatorOutput& output : outputs)
    if (!output.has_reducer())
      own.push_back(&output);
  return own.empty() ? nullptr : std::make_unique<OrderStatistics>(context, values, std::move(own));
}

// The selector holds up to four copies of its present codes, with their queues.
OrderStatistics::OrderStatistics(const Context& context, const Operand& values,
                                 std::vector<const OperatorOutput*> outputs)
    : context_(context),
      outputs_(std::move(outputs)),
      shares_(shares_of_one_source(context.options)),
      questions_(questions_of(outputs_)),
      selector_(
          runtime::Selector::make(values.source.element().scalar, context.options.nan, questions_)),
      store_(context,
             std::min(shares_.held_codes, 64 * hdf5::element_count(values.source.shape()))),
      held_(context, *selector_, store_,
            larger(64, shares_.selection / (4 * selector_->code_bytes()))) {}

std::int64_t OrderStatistics::bytes_per_sample(const std::vector<Operator>& ops) {
  const auto count = std::ranges::count_if(ops, runtime::needs_all_values, &Operator::op);
  return count > 0 ? 96 + 32 * count : 0;
}

void OrderStatistics::resize(const runtime::WindowShape& box) {
  box_ = box;
  totals_.assign(outputs_.front()->value_counts() != nullptr ? box.size() : 0, 0);
  distinct_.assign(box.size(), 0);
  quantiles_.assign(box.size() * questions_.fractions.size(), 0);
}

void OrderStatistics::begin(const runtime::WindowShape& box) {
  resize(box);
  if (const auto* const counts = outputs_.front()->value_counts())
    for_each_sample(
        box, [&](std::int64_t place, std::int64_t sample) { totals_[sample] = (*counts)[place]; });
}

SampleResults OrderStatistics::results_of(std::int64_t group) {
  return SampleResults{std::ssize(questions_.fractions), totals_.empty() ? nullptr : totals_.data(),
                       quantiles_.data(), distinct_.data()}
      .from(group * box_.lines());
}

void OrderStatistics::answer(std::int64_t first, const runtime::RowRanges& groups) {
  const SampleResults results = results_of(first);
  selector_->answer(groups, results.totals);
  selector_->finish(results.quantiles, results.distinct);
}

void OrderStatistics::answer(std::int64_t group, const HeldCodes& codes) {
  held_.answer(codes, results_of(group));
}

void OrderStatistics::answer_together(const HeldCodes& codes, const runtime::WindowShape& box,
                                      bool writes) {
  const Communicator& comm = context_.comm;
  if (!writes)
    resize(box);
  unite_items(comm, totals_);
  const std::int64_t lines = box.lines();
  const std::int64_t all_rows = join_all(comm, codes.rows(), std::plus<>());
  std::int64_t most_codes = transport::most_codes_to_deal(comm, all_rows * lines);
  if (lines < comm.size() && all_rows > most_codes) {
    // Splitting further costs less than sending, unless all digits are wanted.
    most_codes = questions_.counts_distinct ? most_codes : std::min(most_codes, 4 * batch());
    for (std::int64_t line = 0; line < lines; ++line)
      held_.answer_together(codes.of_lines({line, line + 1}), all_rows, most_codes,
                            results_of(0).from(line));
    return;
  }
  std::vector<std::int64_t> going(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank)
    going[rank] = split(lines, rank, comm.size()).size();
  const Range mine = split(lines, comm.rank(), comm.size());
  const HeldCodes own = codes.deal(going, mine.size(), comm.rank(), held_.batch_bytes());
  context_.meter.agree(Phase::compute, [&] { held_.answer(own, results_of(0).from(mine.begin)); });
  unite_items(comm, quantiles_);
  unite_items(comm, distinct_);
}

void OrderStatistics::write(const Box& box) {
  in_file_order_.resize(box_.size());
  const std::size_t fractions = questions_.fractions.size();
  for (std::size_t fraction = 0; const OperatorOutput* output : outputs_) {
    const bool is_quantile = output->op().op == runtime::Op::quantile;
    for_each_sample(box_, [&](std::int64_t place, std::int64_t sample) {
      in_file_order_[place] =
          is_quantile ? std::bit_cast<std::uint64_t>(quantiles_[sample * fractions + fraction])
                      : distinct_[sample];
    });
    fraction += is_quantile ? 1 : 0;
    output->write(box, in_file_order_.data());
  }
}

} // namespace keyfold::job
