#include "sort_peer.hpp"

#include "peers.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_radix_sort.cuh>
#else
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#endif

#include <stdexcept>

namespace keyfold::bench {

namespace {

/// A stable sort by the keys' low `bits`.
template <class Key, class Value>
std::function<void()> sort_pairs(const Vector<Key>& keys, [[maybe_unused]] int bits,
                                 const Vector<Value>& values, const Vector<Key>& sorted_keys,
                                 const Vector<Value>& sorted) {
#ifdef KOKKOS_ENABLE_CUDA
  const auto sort = [=](void* space, std::size_t bytes) {
    const cudaError_t status = cub::DeviceRadixSort::SortPairs(
        space, bytes, keys.data(), sorted_keys.data(), values.data(), sorted.data(),
        keys.extent_int(0), 0, bits, Exec().cuda_stream());
    if (status != cudaSuccess)
      throw std::runtime_error(cudaGetErrorString(status));
    return bytes;
  };
  return [=, space = Vector<char>("bench::cub", sort(nullptr, 0))] {
    sort(space.data(), space.size());
  };
#else
  return [=] { // Thrust sorts in place, and finds the bits that differ by itself
    std::copy_n(keys.data(), keys.size(), sorted_keys.data());
    std::copy_n(values.data(), values.size(), sorted.data());
    thrust::stable_sort_by_key(thrust::host, sorted_keys.data(), sorted_keys.data() + keys.size(),
                               sorted.data());
  };
#endif
}

} // namespace

template <class Key>
std::function<void()> sort_and_reduce(const Vector<Key>& keys, int bits,
                                      const Vector<double>& values, const Vector<Key>& group_keys,
                                      const Vector<double>& sums, const Vector<int>& count) {
  const Vector<Key> sorted_keys("bench::sorted_keys", keys.size());
  const Vector<double> sorted("bench::sorted", keys.size());
  return [sort = sort_pairs(keys, bits, values, sorted_keys, sorted),
          reduce = Peer<double, Key>::reduce_by_key(sorted_keys, sorted, group_keys, sums, count)] {
    sort();
    reduce();
  };
}

std::function<void()> sort_twice(const Keys& keys, int bits, const Vector<double>& values,
                                 const Keys& sorted_keys, const Vector<double>& sorted) {
  const Vector<double> ascending("bench::ascending", keys.size());
  const Keys their_keys("bench::their_keys", keys.size());
  return [by_value = sort_pairs(values, 64, keys, ascending, their_keys),
          by_key = sort_pairs(their_keys, bits, ascending, sorted_keys, sorted)] {
    by_value();
    by_key();
  };
}

template std::function<void()> sort_and_reduce(const Vector<std::int32_t>&, int,
                                               const Vector<double>&, const Vector<std::int32_t>&,
                                               const Vector<double>&, const Vector<int>&);
template std::function<void()> sort_and_reduce(const Vector<std::int64_t>&, int,
                                               const Vector<double>&, const Vector<std::int64_t>&,
                                               const Vector<double>&, const Vector<int>&);

} // namespace keyfold::bench
