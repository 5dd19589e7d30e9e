#pragma once

#include "runtime/kernels/exec.hpp"
#include "runtime/keys.hpp"

#include <keyfold/detail/keys/packed_keys.hpp>

namespace keyfold::runtime {

inline detail::PackedKeys as_packed(const KeyRows& keys) {
  return {keys.words, keys.width, reinterpret_cast<const std::uint8_t*>(keys.reasons)};
}

} // namespace keyfold::runtime
