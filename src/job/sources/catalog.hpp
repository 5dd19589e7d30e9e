#pragma once

#include "job/base/options.hpp"
#include "job/sources/sparse_matrix.hpp"
#include "job/terms/binder.hpp"
#include "job/terms/dataset_term.hpp"

#include <set>

namespace keyfold::job {

/// A job's sources, numbered as Options::sources() lists them, and the datasets behind them.
///
/// Which axis part files are joined along depends on the shapes, and the shapes on that axis. So
/// each source is first drafted with the shapes of one part. Opening it along an axis then joins
/// the datasets that run along that axis. The others must be the same in all parts.
///
/// Every rank must make the same calls, since those that open may communicate.
class Catalog {
public:
  /// Surveys the files. `settings` give the threads and the cache.
  Catalog(const Options& options, hdf5::Request settings, Meter& meter);

  const hdf5::Request& request() const { return request_; }
  hdf5::Input& datasets() { return *datasets_; }
  const hdf5::Input& datasets() const { return *datasets_; }

  /// All that are read, for attributes too.
  std::vector<std::string> files() const;

  /// How many boxes the terms of expressions may hold.
  std::int64_t term_count() const { return algebra_.size(); }

  const Outline& draft(std::size_t index) const { return drafts_[index]; }
  const Shape& part_shape(std::size_t index) const { return draft(index).shape(); }
  const hdf5::Dimensions& part_dimensions(std::size_t index) const {
    return draft(index).dimensions();
  }
  /// Whether it is a dataset as that is stored, and not broadcast.
  bool is_dataset(std::size_t index) const;

  /// Whether `None` or broadcasting has placed its axes, so that N x 1 is no mere vector.
  bool has_placed_axes(std::size_t index) const { return draft(index).has_placed_axes; }

  /// From opening.
  const std::set<std::string>& warnings() const { return warnings_; }

  std::string label(std::size_t index) const;

  /// From now on these sources, which have that frame, are broadcast to one shape.
  void broadcast_together(const std::vector<std::size_t>& indices, const Frame& frame);

  /// With `no_axis`, all its datasets must be the same in all parts.
  Source open(std::size_t index, int axis);

  /// For one shaped N, N x 1 or 1 x N.
  Source open_vector(std::size_t index);

  Source broadcast(const Source& source, const AxisMap& map, const Shape& shape,
                   const hdf5::Dimensions& dimensions);

  /// Whether each of its numbers is not 0.
  Source truth_of(const Source& source);

private:
  void list_datasets(const Expression& expression, bool takes_one_row,
                     std::set<const Formula*>& seen);
  void list_sparse_datasets(std::size_t index);
  Source open_sparse(std::size_t index, int axis);
  std::size_t index_of(const Expression& path) const;
  TermPointer attribute(const Expression& expression);
  TermPointer dataset_along(std::size_t dataset, int axis, bool as_vector = false);
  TermPointer dataset_for(std::size_t index, int axis, std::size_t dataset);
  TermPointer bind(std::size_t index, int axis);
  Source as_source(std::size_t index, const TermPointer& term, int axis);

  const Options& options_;
  std::vector<const SourceSpec*> specs_;
  Meter& meter_;
  hdf5::Request request_;
  std::optional<hdf5::Input> datasets_;
  std::set<std::size_t> indexed_by_row_; ///< The datasets of which an expression takes one row.
  /// The values that are sparse, with where their datasets are in the request.
  struct Sparse {
    std::vector<hdf5::SparseFormat> parts;
    std::vector<std::size_t> datasets{};
  };
  std::map<std::size_t, Sparse> sparse_;
  std::set<std::string> attribute_files_, warnings_;

  Algebra algebra_{true};
  std::vector<Outline> drafts_, own_drafts_; ///< With and without `broadcast_together`.
  std::vector<std::size_t> together_;
  Frame frame_; ///< Of those.
  std::map<std::tuple<std::string, std::string, std::string>, TermPointer> attributes_;
  std::map<std::tuple<std::size_t, int, bool>, std::shared_ptr<DatasetTerm>> opened_;
};

} // namespace keyfold::job
