#pragma once

// What SYCL does better than the portable forms. portable.hpp says what each operation means.
//
// A warp is a sub-group. The device's compiler chooses a size of sub-group for each kernel unless
// the kernel demands one, which a TeamPolicy cannot, and a TeamPolicy's threads lie along a
// dimension that sub-groups need not follow. So teams go straight into the instance's queue.
//
// The GPUs of NVIDIA and AMD have no sub-groups of 16, and get the portable forms under SYCL.

#include <keyfold/detail/backend/portable.hpp>

#if defined(KOKKOS_ENABLE_SYCL) && KOKKOS_VERSION >= 40500 &&                                      \
    !defined(KOKKOS_IMPL_ARCH_NVIDIA_GPU) && !defined(KOKKOS_ARCH_AMD_GPU) &&                      \
    !defined(KEYFOLD_PORTABLE_KERNELS)

#include <memory>

namespace keyfold::detail {

/// As much of a Kokkos team as kernels use.
struct WorkGroup {
  using execution_space = Kokkos::SYCL;

  sycl::nd_item<1> item;

  int league_rank() const { return static_cast<int>(item.get_group(0)); }
  int team_rank() const { return static_cast<int>(item.get_local_id(0)); }
  int team_size() const { return static_cast<int>(item.get_local_range(0)); }
  void team_barrier() const { sycl::group_barrier(item.get_group()); }
};

/// Every GPU and CPU of Intel's has sub-groups of 16.
template <>
struct Backend<Kokkos::SYCL> : PortableBackend<16> {
  static constexpr bool launches_teams = true;

  template <class Functor>
  static void launch_teams(const char* label, const Kokkos::SYCL& exec, const League& league,
                           const Functor& functor) {
    std::uint64_t id = 0;
    const bool is_profiled = Kokkos::Tools::profileLibraryLoaded();
    if (is_profiled)
      Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id);

    sycl::queue& queue = exec.sycl_queue();
    if constexpr (sizeof(Functor) <= max_argument_bytes) {
      submit(queue, league, detail::bit_cast<BytesOf<Functor>>(functor));
    } else {
      const auto release = [&](Functor* copy) { sycl::free(copy, queue); };
      const std::unique_ptr<Functor, decltype(release)> copy(sycl::malloc_device<Functor>(1, queue),
                                                             release);
      if (copy == nullptr)
        throw std::bad_alloc();
      queue.memcpy(copy.get(), &functor, sizeof(Functor)).wait_and_throw();
      submit(queue, league, static_cast<const Functor*>(copy.get())).wait_and_throw();
    }

    if (is_profiled)
      Kokkos::Tools::endParallelFor(id);
  }

#ifdef __SYCL_DEVICE_ONLY__
  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote, Mask /*among*/ = all_lanes) {
    Mask lanes = 0;
    sycl::ext::oneapi::group_ballot(sub_group(), vote).extract_bits(lanes);
    return lanes & all_lanes;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T shuffle(const T& item, int source,
                                               Mask /*among*/ = all_lanes) {
    return shuffle_by_words(item, [&](int word) {
      return sycl::select_from_group(sub_group(), word, source & (width - 1));
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION static void barrier() { sycl::group_barrier(sub_group()); }

  // Kokkos's atomic operations go through generic addresses, and have the whole device in scope.

  KOKKOS_FORCEINLINE_FUNCTION static int count_in_scratch(int& counter) {
    return InScratch<int>(counter).fetch_add(1);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void flag_in_scratch(Mask& mask, Mask lanes) {
    InScratch<Mask>(mask).fetch_or(lanes);
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t
  claim_in_scratch(std::uint32_t& word, std::uint32_t expected, std::uint32_t wanted) {
    InScratch<std::uint32_t>(word).compare_exchange_strong(expected, wanted);
    return expected;
  }
#endif

private:
  /// Intel's GPUs take 2 KiB of arguments, of which the runtime needs some.
  static constexpr std::size_t max_argument_bytes = 1792;

  template <class T>
  using InScratch = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                                     sycl::access::address_space::local_space>;

  /// SYCL refuses an argument that has a copy constructor, such as an operator that holds a View.
  template <class Functor>
  struct BytesOf {
    alignas(Functor) unsigned char bytes[sizeof(Functor)];
    const Functor& operator*() const { return *reinterpret_cast<const Functor*>(bytes); }
  };

  KOKKOS_FORCEINLINE_FUNCTION static sycl::sub_group sub_group() {
    return sycl::ext::oneapi::this_work_item::get_sub_group();
  }

  /// `*held` is the functor. Kokkos's queues run in order.
  template <class Held>
  static sycl::event submit(sycl::queue& queue, const League& league, const Held& held) {
    const sycl::nd_range<1> range(static_cast<std::size_t>(league.teams) * league.threads,
                                  league.threads);
    return queue.submit([&](sycl::handler& handler) {
      const sycl::local_accessor<char> scratch(league.scratch_bytes, handler);
      handler.parallel_for(range, [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(width)]] {
        (*held).run(WorkGroup{item}, &scratch[0]);
      });
    });
  }
};

} // namespace keyfold::detail

#endif
