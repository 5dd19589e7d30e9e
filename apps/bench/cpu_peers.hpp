#pragma once

// Further peers on a CPU. Each list has those that this build has found.

#include "data.hpp"

namespace keyfold::bench {

struct NamedCall {
  std::string name;
  std::function<void()> call;
};

template <class T>
struct CpuPeers {
  /// Sums of `sums.size()` vectors that lie end to end in `values`, or else are interleaved.
  static std::vector<NamedCall> reduce_many(const Vector<T>& values, bool contiguous,
                                            const Vector<T>& sums);

  /// Thrust on as many threads as Kokkos has, if that is more than one.
  static std::vector<NamedCall> reduce_by_key(const Keys& keys, const Vector<T>& values,
                                              const Keys& run_keys, const Vector<T>& sums,
                                              const Vector<int>& count);
};

} // namespace keyfold::bench
