#pragma once

// What some work does, as Kokkos Tools sees it.

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace support {

using Names = std::vector<std::string>;

struct Events {
  Names kernels;
  Names regions;
  Names views;
  Names fences;
  std::vector<std::uint32_t> instances; ///< of the kernels
};

template <class Work>
Events watch(const Work& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static Events events; // since callbacks cannot capture
  events = {};
  const auto kernel = [](const char* name, std::uint32_t instance, std::uint64_t*) {
    events.kernels.emplace_back(name);
    events.instances.push_back(instance);
  };
  tools::set_begin_parallel_for_callback(kernel);
  tools::set_begin_parallel_reduce_callback(kernel);
  tools::set_begin_parallel_scan_callback(kernel);
  tools::set_push_region_callback([](const char* name) { events.regions.emplace_back(name); });
  tools::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char* name, const void*, std::uint64_t bytes) {
        if (bytes > 0) // Kokkos asks CUDA for no bytes at each launch of teams
          events.views.emplace_back(name);
      });
  tools::set_begin_fence_callback([](const char* name, std::uint32_t, std::uint64_t*) {
    // Watching itself causes the first. Kokkos makes the second to hand a large kernel to SYCL.
    if (const std::string_view label = name;
        !label.ends_with("Tool Fence") && !label.starts_with("Kokkos::SYCLInternal::USMObject"))
      events.fences.emplace_back(name);
  });
  work();
  tools::set_callbacks({});
  return events;
}

} // namespace support
