#include "job/sources/catalog.hpp"

#include "job/sources/attributes.hpp"
#include "job/sources/parts.hpp"
#include "job/sources/settle.hpp"
#include "job/terms/constants.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

int axis_that_leads_to(const AxisMap& map, int axis) {
  const auto found = std::ranges::find(map, axis);
  return axis == no_axis || found == map.end() ? no_axis : static_cast<int>(found - map.begin());
}

} // namespace

Catalog::Catalog(const Options& options, hdf5::Request settings, Meter& meter)
    : options_(options), specs_(options.sources()), meter_(meter), request_(std::move(settings)) {
  request_.files = hdf5::order_parts(options.inputs);
  request_.raw = options.raw;
  std::set<const Formula*> seen;
  for (std::size_t index = 0; index < specs_.size(); ++index) {
    list_sparse_datasets(index);
    if (!sparse_.contains(index))
      list_datasets(specs_[index]->formula->root, false, seen);
  }
  detail::require(!request_.sources.empty(), "no source reads a dataset");

  datasets_ = survey_together(request_, meter.comm());

  const auto one_part = [&](const Expression& path) {
    const std::size_t dataset = index_of(path);
    return make_placeholder(Outline::of_dataset(dataset, datasets_->part_description(dataset)));
  };
  Algebra algebra(false);
  Binder binder(algebra, one_part, std::bind_front(&Catalog::attribute, this), true);
  for (const SourceSpec* spec : specs_) {
    if (const auto sparse = sparse_.find(drafts_.size()); sparse != sparse_.end()) {
      drafts_.push_back(SparseMatrix::outline_of(
          sparse->second.parts, datasets_->part_description(sparse->second.datasets.front())));
      continue;
    }
    const TermPointer term = binder.bind(*spec->formula);
    drafts_.push_back(term->shape().empty() ? term->outline().on_axes({}, {1}, {})
                                            : term->outline());
  }
  own_drafts_ = drafts_;
}

void Catalog::list_datasets(const Expression& expression, bool takes_one_row,
                            std::set<const Formula*>& seen) {
  using Kind = Expression::Kind;
  if (expression.kind == Kind::path) {
    if (index_of(expression) == request_.sources.size())
      request_.sources.push_back({"", expression.file, expression.word});
    if (takes_one_row)
      indexed_by_row_.insert(index_of(expression));
  } else if (expression.kind == Kind::source && seen.insert(expression.formula.get()).second) {
    list_datasets(expression.formula->root, false, seen);
  } else if (expression.kind != Kind::attribute) {
    for (const Expression& operand : expression.operands)
      list_datasets(operand,
                    expression.kind == Kind::subscript &&
                        expression.subscripts.front().kind == Subscript::Kind::item,
                    seen);
  }
}

void Catalog::list_sparse_datasets(std::size_t index) {
  const Expression& root = specs_[index]->formula->root;
  if (index >= options_.values.size() || root.kind != Expression::Kind::path)
    return;
  Sparse matrix{find_sparse_parts(files_for(root.file, options_), root.word, meter_.comm())};
  if (matrix.parts.empty())
    return;
  for (const char* name : SparseMatrix::dataset_names) {
    const Expression path{Expression::Kind::path, root.place,
                          detail::concatenate(root.word, "/", name), root.file};
    matrix.datasets.push_back(index_of(path));
    if (matrix.datasets.back() == request_.sources.size())
      request_.sources.push_back({"", path.file, path.word});
  }
  sparse_.emplace(index, std::move(matrix));
}

Source Catalog::open_sparse(std::size_t index, int axis) {
  const Sparse& matrix = sparse_.at(index);
  const auto vector = [&](std::size_t which) {
    const std::size_t dataset = matrix.datasets[which];
    return Source(request_.sources[dataset], datasets_->label(dataset),
                  dataset_along(dataset, 0, true), 0);
  };
  const SparseMatrix::Datasets datasets{vector(0), vector(1), vector(2)};
  return as_source(
      index, std::make_shared<SparseMatrix>(matrix.parts, datasets, axis, label(index)), axis);
}

std::size_t Catalog::index_of(const Expression& path) const {
  const hdf5::SourceName name{"", path.file, path.word};
  return std::ranges::find(request_.sources, name) - request_.sources.begin();
}

TermPointer Catalog::attribute(const Expression& expression) {
  const Expression& object = expression.operands.front();
  TermPointer& term = attributes_[{object.file, object.word, expression.word}];
  if (!term) {
    const std::vector<std::string> files = files_for(object.file, options_);
    attribute_files_.insert(files.begin(), files.end());
    term = make_constant(read_common_attribute(files, object.word, expression.word, meter_.comm()),
                         false);
  }
  return term;
}

std::vector<std::string> Catalog::files() const {
  std::set<std::string> all = attribute_files_;
  all.insert(datasets_->files().begin(), datasets_->files().end());
  return {all.begin(), all.end()};
}

bool Catalog::is_dataset(std::size_t index) const {
  return specs_[index]->formula->root.kind == Expression::Kind::path &&
         std::ranges::count(together_, index) == 0;
}

std::string Catalog::label(std::size_t index) const {
  if (const auto sparse = sparse_.find(index); sparse != sparse_.end()) {
    const std::string values = datasets_->label(sparse->second.datasets.front());
    return values.substr(0, values.rfind('/'));
  }
  const SourceSpec& spec = *specs_[index];
  return spec.formula->root.kind == Expression::Kind::path
             ? datasets_->label(index_of(spec.formula->root))
             : hdf5::printable("'" + spec.text() + "'");
}

void Catalog::broadcast_together(const std::vector<std::size_t>& indices, const Frame& frame) {
  together_ = indices;
  frame_ = frame;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    Outline& own = drafts_[indices[i]];
    own = own.on_axes(frame.maps[i], frame.shape, frame.dimensions);
    own.has_placed_axes = true;
  }
}

TermPointer Catalog::dataset_along(std::size_t dataset, int axis, bool as_vector) {
  if (datasets_->is_join_settled(dataset))
    axis = 0;
  std::shared_ptr<DatasetTerm>& term = opened_[{dataset, axis, as_vector}];
  if (term)
    return term;
  hdf5::Source stored =
      as_vector ? datasets_->open_vector(dataset) : datasets_->open(dataset, std::max(axis, 0));
  if (axis == no_axis) {
    if (!is_same_in_all_parts(stored, meter_.comm()))
      throw Error(detail::concatenate(
          stored.label(), " differs between the parts, but does not run along the axis that they ",
          "are joined along; take it from one file, as in `",
          hdf5::printable(datasets_->first_file(dataset) + ":" + stored.name().path), "`"));
    stored = datasets_->open_first_part(dataset);
  }
  return term = std::make_shared<DatasetTerm>(std::move(stored), dataset, meter_);
}

TermPointer Catalog::dataset_for(std::size_t index, int axis, std::size_t dataset) {
  const std::vector<int> uneven = datasets_->uneven_axes(dataset);
  const bool is_in_an_expression = specs_[index]->formula->root.kind != Expression::Kind::path;
  if (is_in_an_expression && uneven.size() == 1)
    return dataset_along(dataset, uneven.front());
  if (axis != no_axis)
    for (const AxisOrigin& origin : own_drafts_[index].origins[axis])
      if (origin.dataset == dataset)
        return dataset_along(dataset, origin.axis);
  if (!is_in_an_expression || !indexed_by_row_.contains(dataset) ||
      datasets_->is_join_settled(dataset) || opened_.contains({dataset, no_axis, false}))
    return dataset_along(dataset, no_axis);

  // As in x - y[0]. Parts of one size that differ may be rows, or each part's own table.
  const hdf5::Source joined = datasets_->open(dataset, 0);
  if (uneven.empty() && is_same_in_all_parts(joined, meter_.comm()))
    return dataset_along(dataset, no_axis);
  warnings_.insert(joined.label() +
                   " differs between the parts, and its index counts through all of them");
  return dataset_along(dataset, 0);
}

TermPointer Catalog::bind(std::size_t index, int axis) {
  const auto open_dataset = [&](const Expression& path) {
    return dataset_for(index, axis, index_of(path));
  };
  const TermPointer term =
      Binder(algebra_, open_dataset, std::bind_front(&Catalog::attribute, this), false)
          .bind(*specs_[index]->formula);
  if (auto* const dataset = dynamic_cast<DatasetTerm*>(term.get()))
    dataset->expect(detail::concatenate("source ", index), select_all(term->shape()));
  return term->shape().empty() ? algebra_.broadcast(term, {}, {1}, {}) : term;
}

Source Catalog::as_source(std::size_t index, const TermPointer& term, int axis) {
  return {{specs_[index]->name, "", specs_[index]->text()}, label(index), term, std::max(axis, 0)};
}

Source Catalog::open(std::size_t index, int axis) {
  if (axis >= draft(index).rank())
    throw InvalidArgument(detail::concatenate(label(index), ": there is no axis ", axis,
                                              " in the shape ",
                                              hdf5::to_string(part_shape(index))));
  if (sparse_.contains(index))
    return open_sparse(index, axis);
  if (std::ranges::count(together_, index) == 0)
    return as_source(index, bind(index, axis), axis);

  Shape shape(frame_.shape.size(), 1);
  TermPointer term;
  const AxisMap* map = nullptr;
  for (std::size_t i = 0; i < together_.size(); ++i) {
    int own_axis = axis_that_leads_to(frame_.maps[i], axis);
    if (own_axis != no_axis && own_drafts_[together_[i]].shape()[own_axis] != frame_.shape[axis] &&
        own_drafts_[together_[i]].shape()[own_axis] == 1)
      own_axis = no_axis;
    const TermPointer own = bind(together_[i], own_axis);
    for (std::size_t from = 0; from < own->shape().size(); ++from) {
      const std::int64_t extent = own->shape()[from];
      if (extent == 1)
        continue;
      const int to = frame_.maps[i][from];
      if (to == no_axis || (shape[to] != 1 && shape[to] != extent))
        throw Error(detail::concatenate(label(together_[i]), " has shape ",
                                        hdf5::to_string(own->shape(), own->outline().dimensions()),
                                        ", which does not broadcast with the keys before it, ",
                                        hdf5::to_string(shape, frame_.dimensions)));
      shape[to] = extent;
    }
    if (together_[i] == index) {
      term = own;
      map = &frame_.maps[i];
    }
  }
  return as_source(index, algebra_.broadcast(term, *map, shape, frame_.dimensions), axis);
}

Source Catalog::open_vector(std::size_t index) {
  const Shape& shape = part_shape(index);
  if (const SourceSpec& spec = *specs_[index];
      is_dataset(index) && !datasets_->has_one_axis_in_all_parts(index_of(spec.formula->root)))
    return as_source(index, dataset_along(index_of(spec.formula->root), 0, true), 0);

  const auto along = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
  const Source source = open(index, along);
  const std::int64_t length = source.shape()[along];
  if (hdf5::element_count(source.shape()) != length)
    throw Error(detail::concatenate(source.label(), ": it has the shape ",
                                    hdf5::to_string(source.shape()),
                                    ", but must be a vector: N, N x 1 or 1 x N"));
  AxisMap map(shape.size(), no_axis);
  map[along] = 0;
  const hdf5::Dimensions& names = source.description().dimensions;
  return broadcast(source, map, {length}, names.empty() ? names : hdf5::Dimensions{names[along]});
}

Source Catalog::broadcast(const Source& source, const AxisMap& map, const Shape& shape,
                          const hdf5::Dimensions& dimensions) {
  return source.with_term(algebra_.broadcast(source.term(), map, shape, dimensions),
                          std::max(map[source.joined_axis()], 0));
}

Source Catalog::truth_of(const Source& source) {
  const TermPointer truth =
      hdf5::in_context(source.label(), [&] { return algebra_.truth_of(source.term()); });
  return source.with_term(truth, static_cast<int>(source.joined_axis()));
}

} // namespace keyfold::job
