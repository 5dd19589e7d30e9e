#pragma once

// Small questions about one file, for which no Input is needed.

#include "hdf5/types.hpp"

namespace keyfold::hdf5 {

/// The files that a pattern such as "ids.*.h5" stands for, or else the name itself.
std::vector<std::string> expand_pattern(const std::string& pattern);

/// Why the file has nothing at that path, or "" if it has something, fit to be read or not.
std::string absence_of(const std::string& file, const std::string& path);

struct StoredAttribute {
  Element element;
  Shape shape;
  std::vector<long double> numbers{}; ///< Wide enough for every 64-bit integer.
  std::vector<std::string> texts{};
};

/// Nothing if the file lacks the object. Throws if that lacks the attribute, or if it holds neither
/// real numbers nor text.
std::optional<StoredAttribute> look_up_attribute(const std::string& file, const std::string& path,
                                                 const std::string& name);

/// How an object says that it is one of AnnData's compressed sparse matrices.
struct SparseFormat {
  int major_axis = -1; ///< 0 for CSR, 1 for CSC, and -1 if it is no such matrix.
  std::array<std::int64_t, 2> shape{};
};

/// Nothing if the file lacks the object, or cannot be read. Throws if a matrix has no valid shape.
std::optional<SparseFormat> look_up_sparse_format(const std::string& file, const std::string& path);

/// A variable that labels some of another's axes.
struct Coordinate {
  std::string name, path;
  Dimensions dimensions;
  Attributes descriptions; ///< Such as `long_name`, but not its units.
};

/// Those that are named like the `dimensions` of the variable at that path, and those that its
/// attribute `coordinates` lists, if they can be read.
std::vector<Coordinate> coordinates_of(const std::string& file, const std::string& path,
                                       const Dimensions& dimensions);

} // namespace keyfold::hdf5
