#include "job/input/value_reader.hpp"

#include "runtime/masks.hpp"

namespace keyfold::job {
namespace {

bool skips_nan(const Source& source, const Options& options) {
  const Scalar type = source.element().scalar;
  return (is_float(type) || is_complex(type)) && options.nan.kind == runtime::NanPolicy::Kind::skip;
}

bool is_one_line(const Layout& layout) {
  return layout.extents(whole(layout.shape())).lines() == 1;
}

/// Conditions have the values' leading axes if each line has keys of its own.
Box slab_for(const Layout& conditions, Box slab) {
  slab.start.resize(conditions.shape().size());
  slab.count.resize(slab.start.size());
  return is_one_line(conditions) ? whole(conditions.shape()) : slab;
}

} // namespace

Scalar type_to_read(Scalar stored) {
  if (stored == Scalar::float16)
    return Scalar::float32;
  return size_of(stored) < 4 ? Scalar::int32 : stored == Scalar::uint32 ? Scalar::int64 : stored;
}

ValueReader::CompanionColumn::CompanionColumn(const Operand& values, const Companion& companion)
    : column(
          make_source_column(companion.source,
                             companion.per_row ? one_line(companion.source.shape()) : values.layout,
                             values.order, 0),
          type_to_read(companion.source.element().scalar)),
      per_row(companion.per_row) {}

void ValueReader::CompanionColumn::read(const Box& slab, Range rows) {
  column.read(per_row ? whole(column.column().layout().shape()) : slab, rows);
}

runtime::Array ValueReader::CompanionColumn::as_array(const void* data, Scalar type,
                                                      const runtime::WindowShape& shape) const {
  runtime::Array array = row_major(data, type, shape);
  if (per_row)
    array.strides = {0, 1, 0, 0};
  return array;
}

ValueReader::ValueReader(const Options& options, const Problem& problem, const Operand& values,
                         RowFilter* filter)
    : values_(open(problem, values), type_to_read(values.source.element().scalar)) {
  may_skip_ = values_.column().may_be_missing() || skips_nan(values.source, options);
  if (filter != nullptr && !filter->is_empty()) {
    rejected_.emplace(filter->make_column(), Scalar::uint8);
    may_skip_ = true;
  }
  if (values.partners)
    partners_.emplace(values, *values.partners);
  if (!values.weights)
    return;
  weights_.emplace(values, *values.weights);
  skips_nan_weights_ = skips_nan(values.weights->source, options);
  may_skip_ |= weights_->column.column().may_be_missing() || skips_nan_weights_;
}

std::unique_ptr<Column> ValueReader::open(const Problem& problem, const Operand& values) {
  auto column = make_source_column(values.source, values.layout, values.order, values.band_bytes);
  if (!problem.ragged)
    return column;
  auto ragged = std::make_unique<RaggedColumn>(std::move(column), *problem.ragged);
  ragged_ = ragged.get();
  return ragged;
}

void ValueReader::read(const Box& slab, Range rows) {
  shape_ = values_.column().layout().extents(slab).with_rows(rows.size());
  first_row_ = rows.begin;
  if (rejected_)
    rejected_->read(slab_for(rejected_->column().layout(), slab), rows);
  if (weights_)
    weights_->read(slab, rows);
  if (partners_)
    partners_->read(slab, rows);
  values_.read(slab, rows);
}

runtime::Values ValueReader::upload() {
  const auto weights = weights_ ? weights_->column.upload() : StagedColumn::OnDevice{};
  const auto [numbers, missing] = values_.upload();
  runtime::Values values{.numbers = row_major(numbers, values_.type(), shape_),
                         .missing = missing,
                         .first_row = first_row_};
  if (rejected_) {
    runtime::Array rejected = row_major(rejected_->upload().numbers, Scalar::uint8, shape_);
    rejected.strides = {is_one_line(rejected_->column().layout()) ? 0 : shape_.rows, 1, 0, 0};
    leave_out(values, rejected, mask_);
  }
  if (partners_) {
    const StagedColumn::OnDevice partners = partners_->column.upload();
    values.partners = partners_->as_array(partners.numbers, partners_->column.type(), shape_);
    values.missing_partners = partners.missing;
  }
  if (!weights_)
    return values;

  values.weights = weights_->as_array(weights.numbers, weights_->column.type(), shape_);
  if (weights.missing != nullptr)
    leave_out(values, weights_->as_array(weights.missing, Scalar::uint8, shape_), mask_);
  if (skips_nan_weights_)
    leave_out(values, *values.weights, mask_);
  return values;
}

} // namespace keyfold::job
