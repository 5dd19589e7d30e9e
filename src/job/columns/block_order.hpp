#pragma once

#include "job/base/layout.hpp"
#include "job/sources/source.hpp"

namespace keyfold::job {

/// An order of rows that span several axes: block after block, each of which is row-major.
///
/// In plain row-major order, chunks that run along the first axis are all needed again at each step
/// along it, and are decoded again unless the cache holds them all. A block is a few whole chunks,
/// so each is finished with before the next is begun.
class BlockOrder {
public:
  /// Blocks of about `block_bytes`, or of one chunk. Nothing if they would give the plain order.
  static std::optional<BlockOrder> for_chunks(const Source& source, const Layout& layout,
                                              std::int64_t block_bytes);

  /// The box of a slab that holds as many of these rows as one box can, from the first on.
  Box next_box(const Layout& layout, const Box& slab, Range rows) const;

private:
  /// For each row axis, where its blocks begin, and then its extent.
  std::vector<Shape> cuts_;
};

} // namespace keyfold::job
