#pragma once

#include "job/adjacent/cutter.hpp"
#include "job/input/value_reader.hpp"
#include "job/output/operator_output.hpp"
#include "runtime/window_fold.hpp"

namespace keyfold::job {

/// Takes one source of values through a verb, with all operators on each window.
///
/// A traversal is `begin`, then `consume` for each window. If ranks share it, their carries are
/// joined before the windows (scans) or after them (reductions), which is collective.
class Stream {
public:
  /// Memory that one window after another reuses, whatever their source.
  using Room = runtime::WindowFold::Room;

  /// Declares the results' datasets, so the cutter must have been planned.
  Stream(const Context& context, const Operand& values, Cutter& cutter, Room& room);
  virtual ~Stream() = default;

  const Operand& values() const { return values_; }

  virtual void begin(const Traversal& traversal);
  virtual void join_before() {}
  virtual void consume(const Window& window) = 0;
  virtual void join_after() {}

protected:
  struct Fold {
    const OperatorOutput& output;
    runtime::WindowFold fold{output.reducer()};
  };

  runtime::Values load(Range rows);

  /// For each operator, the carry of all lower ranks; nothing on the first. Collective.
  std::vector<Bytes> join_lower_carries() const;

  const Context& context_;
  const Operand& values_;
  Cutter& cutter_;
  Room& room_;
  ValueReader reader_;
  std::vector<OperatorOutput> outputs_;
  std::vector<Fold> operators_; ///< Of those that have states.
  Traversal traversal_;
};

std::unique_ptr<Stream> make_reduction(const Context& context, const Operand& values,
                                       Cutter& cutter, Stream::Room& room);
std::unique_ptr<Stream> make_scan(const Context& context, const Operand& values, Cutter& cutter,
                                  Stream::Room& room);

} // namespace keyfold::job
