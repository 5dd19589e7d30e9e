#include "runtime/scatter_keys.hpp"

namespace keyfold::runtime {

const std::int64_t* ScatterKeys::slots(std::int64_t first, int count, std::int64_t* buffer) const {
  const std::int64_t stride = keys.strides[keys.axis];
  if (keys.type == Scalar::int64 && stride == 1 && base == 0)
    return static_cast<const std::int64_t*>(keys.data) + first;
  const auto widen = [=, least = static_cast<std::uint64_t>(base)]<class Key>(const Key* own) {
    for (int i = 0; i < count; ++i)
      buffer[i] = static_cast<std::int64_t>(own[(first + i) * stride] - least);
  };
  if (keys.type == Scalar::int64)
    widen(static_cast<const std::int64_t*>(keys.data));
  else if (keys.type == Scalar::int32)
    widen(static_cast<const std::int32_t*>(keys.data));
  else
    widen(static_cast<const std::uint16_t*>(keys.data));
  return buffer;
}

} // namespace keyfold::runtime
