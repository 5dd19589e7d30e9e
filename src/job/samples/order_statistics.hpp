#pragma once

#include "job/output/operator_output.hpp"
#include "job/samples/held_selection.hpp"

namespace keyfold::job {

/// The quantiles and distinct counts of one source. They have no states, so a procedure keeps the
/// codes of each group's values in the `store` until it has them all.
///
/// For each box of results it calls `begin`, answers every group once, and calls `write`.
class OrderStatistics {
public:
  /// Null if there is no such operator. The outputs must outlive it. Collective.
  static std::unique_ptr<OrderStatistics> make(const Context& context, const Operand& values,
                                               std::span<const OperatorOutput> outputs);

  OrderStatistics(const Context& context, const Operand& values,
                  std::vector<const OperatorOutput*> outputs);

  runtime::Selector& selector() const { return *selector_; }
  OverflowBuffer& store() { return store_; }
  HeldCodes hold(std::int64_t lines) { return {store_, selector_->code_bytes(), lines}; }

  /// The bytes that the selector may take, and how many codes it is best given at a time.
  std::int64_t work_bytes() const { return shares_.selection; }
  std::int64_t batch() const { return held_.batch(); }

  /// What each sample of a box takes.
  static std::int64_t bytes_per_sample(const std::vector<Operator>& ops);

  /// The other operators must have written this box, whose rows are its groups.
  void begin(const runtime::WindowShape& box);

  /// For the groups from `first` on, whose codes are the selector's present ones.
  void answer(std::int64_t first, const runtime::RowRanges& groups);

  void answer(std::int64_t group, const HeldCodes& codes);

  /// For a box of one group, whose rows the ranks hold between them. Only the rank that `writes`
  /// has begun it. Collective.
  void answer_together(const HeldCodes& codes, const runtime::WindowShape& box, bool writes);

  void write(const Box& box);

private:
  void resize(const runtime::WindowShape& box);
  SampleResults results_of(std::int64_t group);

  const Context& context_;
  std::vector<const OperatorOutput*> outputs_;
  MemoryShares shares_;
  runtime::Questions questions_;
  std::unique_ptr<runtime::Selector> selector_;
  OverflowBuffer store_;
  HeldSelection held_;

  // Of the box, with the lines of each group side by side.
  runtime::WindowShape box_;
  std::vector<std::int64_t> totals_, distinct_;
  std::vector<double> quantiles_;
  std::vector<std::uint64_t> in_file_order_;
};

} // namespace keyfold::job
