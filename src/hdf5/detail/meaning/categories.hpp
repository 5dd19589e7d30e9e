#pragma once

// The categoricals of AnnData and pandas: integer codes into a list of names or numbers.

#include "hdf5/detail/base/byte_buffer.hpp"
#include "hdf5/types.hpp"

namespace keyfold::hdf5 {

constexpr std::int64_t max_categories = std::int64_t{1} << 24;

/// Whether an HDF5 enum, which must fit in an object header, can have these names.
bool fits_an_enum(const Element& element);

class Categories {
public:
  /// Names read as an enum of `codes` if they fit one, and otherwise as strings.
  Categories(std::vector<std::string> names, Scalar codes);

  /// Numbers read as themselves.
  Categories(Scalar scalar, std::vector<std::byte> numbers);

  const Element& element() const { return element_; }
  std::int64_t size() const { return size_; }

  /// Gives each name the value that it has in `joined`, an enum that has them all.
  void renumber(const Element& joined);

  /// Writes what the codes stand for, but for the `missing`, which may be null. Names may be read
  /// as strings even if they are an enum.
  void look_up(const std::int64_t* codes, const std::uint8_t* missing, std::int64_t count,
               Scalar as, void* values);

private:
  Element element_;
  std::int64_t size_;
  std::vector<std::string> names_;
  Scalar number_scalar_ = Scalar::int64;
  std::vector<std::byte> numbers_; // For each code, its number or its value in the enum.
  ByteBuffer picked_;
};

} // namespace keyfold::hdf5
