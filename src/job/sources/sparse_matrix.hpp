#pragma once

#include "hdf5/lookup.hpp"
#include "job/base/ranks.hpp"
#include "job/sources/source.hpp"

namespace keyfold::job {

/// What each of the files says of the sparse matrix at that path, or nothing if it is none. A file
/// that lacks it has the shape (0, 0). Collective.
std::vector<hdf5::SparseFormat> find_sparse_parts(const std::vector<std::string>& files,
                                                  const std::string& path,
                                                  const Communicator& comm);

/// A compressed sparse matrix of AnnData, with its parts joined along one axis. As a term it has
/// the dense shape, by which it is fitted to the other sources, but no items to read.
class SparseMatrix : public Term {
public:
  /// The datasets of its group, in the order of `Datasets`.
  static constexpr std::array dataset_names{"data", "indices", "indptr"};

  struct Datasets {
    Source values, indices, offsets;
  };

  struct Part {
    Box box;       ///< Within the whole matrix.
    Range offsets; ///< In the joined dataset.
    Range entries; ///< Likewise.
  };

  /// With the shape of the first part, for a draft.
  static Outline outline_of(const std::vector<hdf5::SparseFormat>& parts, hdf5::Description values);

  /// Throws if the parts do not fit each other, or their datasets.
  SparseMatrix(const std::vector<hdf5::SparseFormat>& parts, Datasets datasets, int axis,
               const std::string& label);

  /// The axis that is compressed: 0 in CSR, and 1 in CSC.
  int major_axis() const { return major_axis_; }
  const Datasets& datasets() const { return datasets_; }
  const std::vector<Part>& parts() const { return parts_; }

  bool read(const Box& box, Scalar as, void* items, std::uint8_t* flaws) override;

private:
  Datasets datasets_;
  int major_axis_;
  std::vector<Part> parts_;
};

/// Null if the source is not one.
inline const SparseMatrix* as_sparse(const Source& source) {
  return dynamic_cast<const SparseMatrix*>(source.term().get());
}

} // namespace keyfold::job
