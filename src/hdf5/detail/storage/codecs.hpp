#pragma once

// Undoes a chunk's filters without HDF5, so that any thread may. The bytes are untrusted.

#include "hdf5/detail/base/byte_buffer.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace keyfold::hdf5 {

/// As registered with The HDF Group.
namespace filter_id {
constexpr int gzip = 1, shuffle = 2, fletcher32 = 3, lzf = 32000, blosc = 32001, lz4 = 32004,
              zstd = 32015;
}

struct Filter {
  int id = 0;
  std::vector<unsigned> parameters{};
  std::string name{};
};

/// Whether this build can undo the filter by itself.
bool has_codec(int id);

/// Returns the number of bytes written, or nothing if `output` is too small. Throws on corruption.
std::optional<std::size_t> undo_filter(const Filter& filter, std::span<const std::byte> input,
                                       std::span<std::byte> output);

/// Makes `count` items of `width` bytes from as many planes, each of which has one byte of every
/// item.
void unshuffle_items(const std::byte* planes, std::size_t plane_bytes, std::byte* items,
                     std::size_t count, std::size_t width);

/// Undoes a pipeline of filters, in work space that it keeps from chunk to chunk.
class ChunkDecoder {
public:
  /// Fills all of `chunk` or throws. Bit i of `skipped` says that the writer left out filter i.
  void decode(const std::vector<Filter>& filters, std::uint32_t skipped,
              std::span<const std::byte> stored, std::span<std::byte> chunk);

private:
  ByteBuffer front_, back_;
};

} // namespace keyfold::hdf5
