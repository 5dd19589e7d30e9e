#include "cpu_peers.hpp"

#ifdef KEYFOLD_BENCH_KOKKOS_KERNELS
#include <KokkosBlas1_sum.hpp>
#endif
#ifdef KEYFOLD_BENCH_THREADS
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <thrust/reduce.h>
#include <thrust/system/omp/execution_policy.h>
#include <thrust/system/tbb/execution_policy.h>
#endif

#include <list>
#include <memory>
#include <numeric>
#include <stdexcept>

namespace keyfold::bench {
namespace {

template <class T>
void sum_in_memory_order(const T* values, std::size_t length, bool contiguous, T* __restrict sums,
                         std::size_t vectors) {
  if (contiguous) {
    for (std::size_t i = 0; i < vectors; ++i)
      sums[i] = std::accumulate(values + i * length, values + (i + 1) * length, T{0});
    return;
  }
  std::fill_n(sums, vectors, T{0});
  for (std::size_t row = 0; row < length; ++row)
    for (std::size_t i = 0; i < vectors; ++i)
      sums[i] += values[row * vectors + i];
}

#ifdef KEYFOLD_BENCH_THREADS
/// An allocator that keeps Thrust's work space from call to call, as our plans keep theirs.
class KeptBlocks {
public:
  using value_type = char;

  char* allocate(std::size_t bytes) {
    auto block = std::ranges::find(idle_, bytes, &Block::size);
    if (block == idle_.end())
      block = idle_.emplace(idle_.end(), bytes);
    busy_.splice(busy_.end(), idle_, block);
    return block->data();
  }

  void deallocate(char* memory, std::size_t /*bytes*/) {
    const auto is_it = [memory](const Block& block) { return block.data() == memory; };
    idle_.splice(idle_.end(), busy_, std::ranges::find_if(busy_, is_it));
  }

private:
  using Block = std::vector<char>;
  std::list<Block> idle_;
  std::list<Block> busy_;
};
#endif

} // namespace

template <class T>
std::vector<NamedCall> CpuPeers<T>::reduce_many(const Vector<T>& values, bool contiguous,
                                                const Vector<T>& sums) {
  std::vector<NamedCall> peers;
  const std::size_t length = sums.size() > 0 ? values.size() / sums.size() : 0;
  if (std::is_same_v<Exec::memory_space, Kokkos::HostSpace>)
    peers.push_back({"plain loop", [=] {
                       sum_in_memory_order(values.data(), length, contiguous, sums.data(),
                                           sums.size());
                     }});
#ifdef KEYFOLD_BENCH_KOKKOS_KERNELS
  peers.push_back({"KokkosBlas::sum", [=] {
                     if (contiguous)
                       KokkosBlas::sum(sums, Kokkos::View<const T**, Kokkos::LayoutLeft>(
                                                 values.data(), length, sums.size()));
                     else
                       KokkosBlas::sum(sums, Kokkos::View<const T**, Kokkos::LayoutRight>(
                                                 values.data(), length, sums.size()));
                   }});
#endif
  return peers;
}

template <class T>
std::vector<NamedCall> CpuPeers<T>::reduce_by_key([[maybe_unused]] const Keys& keys,
                                                  [[maybe_unused]] const Vector<T>& values,
                                                  [[maybe_unused]] const Keys& run_keys,
                                                  [[maybe_unused]] const Vector<T>& sums,
                                                  [[maybe_unused]] const Vector<int>& count) {
#ifdef KEYFOLD_BENCH_THREADS
  const int threads = Exec().concurrency();
  // TBB keeps to the cores of the main thread, which OpenMP may have bound to one.
  if (tbb::this_task_arena::max_concurrency() < threads)
    throw std::runtime_error("TBB would get fewer cores than Kokkos has threads: set "
                             "OMP_PROC_BIND=false, and no more threads than cores");
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  const auto on = [=](auto system) {
    return [=, blocks = std::make_shared<KeptBlocks>()] {
      const auto ends =
          thrust::reduce_by_key(system(*blocks), keys.data(), keys.data() + keys.size(),
                                values.data(), run_keys.data(), sums.data());
      count(0) = static_cast<int>(ends.second - sums.data());
    };
  };
  if (threads > 1)
    return {{"OpenMP", on(thrust::omp::par)}, {"TBB", on(thrust::tbb::par)}};
#endif
  return {};
}

template struct CpuPeers<float>;
template struct CpuPeers<double>;

} // namespace keyfold::bench
