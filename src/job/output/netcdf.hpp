#pragma once

#include "job/output/result.hpp"
#include "job/sources/coordinates.hpp"
#include "writers/block_sink.hpp"

#include <set>

namespace keyfold::job {

/// How results lie in a flat netCDF-4 file. Dataset i is result i, and after those come the bounds
/// of bins and the coordinates of the input.
class NetcdfFormat {
public:
  /// Collective.
  NetcdfFormat(const std::vector<Result>& results, const Catalog& catalog, Meter& meter,
               std::vector<std::string>& warnings);

  /// As the file has them.
  const std::vector<hdf5::OutputDataset>& stored() const { return stored_; }

  /// The same bytes, in the types and shapes that blocks come in.
  const std::vector<hdf5::OutputDataset>& written() const { return written_; }

  /// Passes a block of a result on, with bins as their centres and bounds and enums as their names.
  void write(const writers::Block& block, writers::BlockSink& sink) const;

  /// This rank's share of them.
  void write_coordinates(writers::BlockSink& sink) const;

private:
  std::string unused_name(const std::string& wanted);
  std::string dimension_for(const std::string& wanted, const Shape& identity);
  void add_keys(const Result& keys, bool is_dimension);
  void add_values(int index, const Catalog& catalog, std::vector<std::string>& warnings);
  std::string add_coordinate(OpenCoordinate coordinate, const hdf5::Dimensions& dimensions);
  void add(hdf5::OutputDataset dataset);
  void make_storable(int index);

  const std::vector<Result>& results_;
  Meter& meter_;
  std::vector<hdf5::OutputDataset> stored_, written_;
  std::map<int, int> bounds_; ///< Of each binned key.
  std::vector<std::pair<int, Source>> coordinates_;

  std::set<std::string> names_;
  std::map<std::pair<std::string, Shape>, std::string> dimensions_;
  hdf5::Dimensions group_dimensions_;
  std::string group_coordinates_; ///< With a space after each.
  std::map<const Operand*, std::string> coordinates_of_values_;
  std::map<std::pair<std::string, hdf5::Dimensions>, std::string> coordinate_names_;
};

} // namespace keyfold::job
