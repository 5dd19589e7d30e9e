#pragma once

#include "dynamic/stage.hpp"

#include <keyfold/segments.hpp>

#include <array>
#include <utility>
#include <vector>

namespace keyfold::dynamic {

using Exec = Kokkos::DefaultExecutionSpace;

template <class T>
using Window = Kokkos::View<T***, Kokkos::LayoutRight, Exec::memory_space, Kokkos::MemoryUnmanaged>;

/// Bytes on the host and their twin on the device. When those are one, so are the twins.
class TwinBuffer {
public:
  /// The contents are lost if it has to grow.
  void reserve(std::size_t bytes);
  std::byte* on_host() const;
  std::byte* on_device() const;

  /// Neither waits.
  void upload(const Exec& exec, std::size_t bytes) const;
  void download(const Exec& exec, std::size_t bytes) const;

private:
#if KOKKOS_VERSION >= 40000 && defined(KOKKOS_HAS_SHARED_HOST_PINNED_SPACE)
  using HostSpace = Kokkos::SharedHostPinnedSpace;
#else
  using HostSpace = Kokkos::HostSpace;
#endif
  Kokkos::View<char*, HostSpace> host_;
  Kokkos::View<char*, Exec::memory_space> device_;
};

struct Stage::Storage {
  /// Goes to the device only if a kernel asks for it.
  struct Input {
    TwinBuffer bytes;
    bool uploaded = false;
  };

  struct Inputs {
    Input plain, weighted;
  };

  Exec exec;
  bool overlaps = false;
  Values values;
  std::array<Inputs, 2> inputs;
  std::size_t current = 0; ///< The inputs that hold `values`.
  std::size_t next = 0;    ///< The inputs to be filled: the others, if those are still in use.
  std::vector<std::function<void()>> steps;
  std::vector<TwinBuffer> state_buffers; ///< One for each step that was put off, and one more.
  TwinBuffer bound_bytes;
  Kokkos::View<char*, Exec::memory_space> zeroed_bytes;
  Pieces pieces;
  bool planned = false;
  Segments<Exec> segments;
  Workspace workspace;

  /// One piece has all rows, and no segments are needed.
  bool has_whole_lines() const { return pieces.size() == 1 && !pieces.gaps; }

  /// Makes `segments` of the pieces, if they are needed. It waits, so it comes before the values.
  void plan();

  template <class Value>
  Input& input() {
    return detail::HasWeight<Value> ? inputs[current].weighted : inputs[current].plain;
  }

  template <class Value>
  const Value* values_on_host() {
    return reinterpret_cast<const Value*>(input<Value>().bytes.on_host());
  }

  template <class Value>
  Window<const Value> view_values() {
    const Extents& extents = values.extents;
    Input& twins = input<Value>();
    if (!std::exchange(twins.uploaded, true))
      twins.bytes.upload(exec, extents.size() * sizeof(Value));
    return Window<const Value>(reinterpret_cast<const Value*>(twins.bytes.on_device()),
                               extents.outer, extents.rows, extents.inner);
  }

  /// Real values with 0 in place of those that are skipped.
  Window<const double> view_zeroed_values();

  /// Room for states shaped (outer, rows, inner), which no step that was put off is waiting for.
  const TwinBuffer& reserve_states(std::int64_t rows, std::size_t state_bytes);
};

} // namespace keyfold::dynamic
