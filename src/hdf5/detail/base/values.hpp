#pragma once

// Arrays of values as a caller holds them: numbers, or std::strings.

#include "hdf5/detail/base/byte_buffer.hpp"
#include "hdf5/types.hpp"

namespace keyfold::hdf5 {

inline std::int64_t memory_bytes(Scalar scalar) {
  return scalar == Scalar::string ? std::int64_t{sizeof(std::string)} : size_of(scalar);
}

/// Reusable room for values of any type, and for the marks of the missing ones.
class ValueBuffer {
public:
  void* values(Scalar scalar, std::int64_t count);
  std::uint8_t* marks(std::int64_t count) {
    return reinterpret_cast<std::uint8_t*>(marks_.reserve(count));
  }

private:
  ByteBuffer numbers_, marks_;
  std::vector<std::string> strings_;
};

/// Moves a box of `count` values, which is not empty, between arrays. Strides count values.
void move_values(Scalar scalar, void* from, Shape from_strides, void* to, Shape to_strides,
                 const Shape& count);

/// Makes the marked values NaN, or 0 in integers, or empty strings.
void blank_out(Scalar scalar, void* values, const std::uint8_t* missing, std::int64_t count);

} // namespace keyfold::hdf5
