#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace keyfold::hdf5 {

/// Reusable bytes that, unlike a vector's, are not touched until they are used.
class ByteBuffer {
public:
  /// Growing loses the contents.
  std::byte* reserve(std::int64_t bytes) {
    if (bytes > capacity_ || !bytes_) {
      bytes_.reset();
      bytes_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
      capacity_ = bytes;
    }
    return data();
  }

  std::byte* data() const { return bytes_.get(); }

private:
  std::unique_ptr<std::byte[]> bytes_;
  std::int64_t capacity_ = 0;
};

} // namespace keyfold::hdf5
