#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace keyfold::dynamic {

/// Keeps Kokkos running. A process makes at most one, which outlives every Stage.
class Runtime {
public:
  /// `flags` are Kokkos's own and win over `threads`. With 0 threads, Kokkos chooses.
  Runtime(const std::vector<std::string>& flags, int threads);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
};

/// Such as "Kokkos 4.6.1 (Cuda)". Needs no Runtime.
std::string back_end();

/// How many values a window should hold: enough to fill a GPU, or few enough for a CPU's caches.
std::int64_t best_window_size();

} // namespace keyfold::dynamic
