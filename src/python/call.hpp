#pragma once

#include "job/base/operator.hpp"
#include "python/borrowed.hpp"
#include "runtime/plans/arrays/arguments.hpp"

namespace keyfold::python {

/// An operator with its keywords, named as in the command.
struct Operation {
  Operation(const std::string& name, const std::string& nan, std::int64_t ddof,
            std::optional<double> period, bool reproducible, bool accumulates, bool excludes,
            bool wraps);

  job::Operator op;
  runtime::ReducerOptions options;
  bool accumulate;
  bool exclusive;
};

/// The arrays of a call, of which all but `values` may be None. They have one shape, and `missing`
/// also the strides of the values.
struct Operands {
  py::object values, missing, weights, partners;
  int axis;
  /// Gives the output for a shape and the name of a type. For float64 it may be float32.
  py::function make_output;
};

/// One reduction or scan, whose arguments have been checked and whose output has been made.
class Call {
public:
  enum class Results : std::uint8_t { of_groups, of_lines, of_rows };

  /// A sparse matrix, whose entries are the values.
  struct Matrix {
    Borrowed::Shape shape;
    int axis;
  };

  /// `groups` counts for results `of_groups`. With `may_be_empty`, some may have no rows.
  Call(runtime::ReducerCache& reducers, const Operation& operation, const Operands& operands,
       Results results, std::int64_t groups, bool may_be_empty,
       const std::optional<Matrix>& matrix = {});

  std::int64_t rows() const { return values_.numbers.rows(); }
  void require_apart(const char* name, const Borrowed& operand) const;

  bool needs_all_values() const { return reducer_ == nullptr; }
  runtime::ReduceArguments to_reduce() const;
  runtime::ScanArguments to_scan() const;
  runtime::SelectArguments to_select() const;

  /// Once the kernels have run: throws if a result did not fit, or else gives the output.
  py::object deliver();

private:
  void borrow_operands(const Operands& operands);
  void choose_reducer(runtime::ReducerCache& reducers, bool is_scan, bool may_be_empty);
  void make_output(const py::function& make, Results results, std::int64_t groups,
                   Borrowed::Shape shape, int axis);

  const Operation& operation_;
  Borrowed numbers_;
  std::optional<Borrowed> missing_, weights_, partners_, output_;
  const runtime::ChosenReducer* reducer_ = nullptr;
  runtime::Values values_;
  runtime::Array out_;
};

} // namespace keyfold::python
