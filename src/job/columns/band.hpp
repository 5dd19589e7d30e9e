#pragma once

#include "job/base/layout.hpp"
#include "job/sources/source.hpp"

namespace keyfold::job {

/// Serves rows of several axes in row-major order from chunks that do not fit in the cache.
///
/// Chunks that run along the first axis would all be decoded again at each step along it. A band
/// holds as many of those steps as it has room for, so they are decoded once for each band.
class Band {
public:
  /// Whether a row-major pass needs more than `cache_bytes` of chunks at once.
  static bool is_needed(const Source& source, const Layout& layout, std::int64_t cache_bytes);

  Band(const Source& source, const Layout& layout, std::int64_t bytes);

  /// As Source::read, of numbers, and always of the same type.
  bool read(const Box& box, Scalar type, void* items, std::uint8_t* missing);

private:
  bool holds(const Box& box) const;
  void fill(Scalar type, bool has_marks);

  const Source& source_;
  std::vector<int> axes_; ///< The row axes, from the first that chunks run along.
  std::int64_t bytes_;
  std::optional<Box> held_;
  std::vector<std::byte> items_, tile_items_;
  std::vector<std::uint8_t> marks_, tile_marks_;
};

} // namespace keyfold::job
