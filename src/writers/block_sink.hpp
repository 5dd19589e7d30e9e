#pragma once

#include "hdf5/types.hpp"

namespace keyfold::writers {

/// A box of results on its way to the output.
struct Block {
  int dataset = 0;
  hdf5::Box box;
  hdf5::Scalar type = hdf5::Scalar::float64;
  const void* values = nullptr; ///< Row-major; Scalar::string means std::strings.
};

/// Where blocks end up, in any order.
class BlockSink {
public:
  virtual ~BlockSink() = default;
  virtual void write(const Block& block) = 0;
};

} // namespace keyfold::writers
