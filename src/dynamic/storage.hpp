#pragma once

#include "dynamic/stage.hpp"

#include <keyfold/segments.hpp>

#include <utility>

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

  /// Both wait, so that the host's bytes can be used at once.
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

  Exec exec;
  Values values;
  Input plain, weighted;
  TwinBuffer state_bytes, bound_bytes;
  Pieces pieces;
  bool whole_lines = false; ///< One piece has all rows, and `segments` is not needed.
  Segments<Exec> segments;
  Workspace workspace;

  template <class Value>
  const Value* values_on_host() const {
    return reinterpret_cast<const Value*>(
        (detail::HasWeight<Value> ? weighted : plain).bytes.on_host());
  }

  template <class Value>
  Window<const Value> view_values() {
    const Extents& extents = values.extents;
    Input& input = detail::HasWeight<Value> ? weighted : plain;
    if (!std::exchange(input.uploaded, true))
      input.bytes.upload(exec, extents.size() * sizeof(Value));
    return Window<const Value>(reinterpret_cast<const Value*>(input.bytes.on_device()),
                               extents.outer, extents.rows, extents.inner);
  }

  template <class State>
  Window<State> reserve_states(std::int64_t rows) {
    const Extents& extents = values.extents;
    state_bytes.reserve(extents.columns() * rows * sizeof(State));
    return Window<State>(reinterpret_cast<State*>(state_bytes.on_device()), extents.outer, rows,
                         extents.inner);
  }

  template <class State>
  std::byte* fetch(const Window<State>& states) const {
    state_bytes.download(exec, states.size() * sizeof(State));
    return state_bytes.on_host();
  }
};

} // namespace keyfold::dynamic
