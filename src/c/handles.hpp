#pragma once

// What the opaque handles hold.

#include "c/place.hpp"
#include "runtime/plans/arrays/mirror.hpp"
#include "runtime/plans/lines.hpp"
#include "runtime/plans/plan.hpp"
#include "runtime/plans/scatter.hpp"
#include "runtime/plans/sparse.hpp"

#include <atomic>

namespace keyfold::c {

/// What a context or a plan keeps, so that a call like an earlier one allocates nothing.
struct CallResources {
  Place place;
  runtime::ReducerCache reducers{};
  runtime::Mirror values{}, weights{}, partners{}, out{};
};

} // namespace keyfold::c

struct keyfold_context : keyfold::c::CallResources {
  keyfold::runtime::LineReduction lines;
  keyfold::runtime::ScatterReduction scatter;
  keyfold::runtime::SparseReduction sparse;
  keyfold::runtime::Mirror keys, offsets;
};

struct keyfold_plan : keyfold::c::CallResources {
  using Kind = keyfold::runtime::Plan::Kind;

  Kind kind = Kind::runs;
  std::unique_ptr<keyfold::runtime::Plan> erased;
  std::int64_t base = 0;
  std::optional<std::int64_t> dense;
  std::vector<std::int64_t> dropped;               ///< as the caller gave them, but sorted
  std::optional<keyfold::detail::Scalar> key_type; ///< none until an update has succeeded
  keyfold::runtime::DeviceBuffer keys_from_zero;   ///< as int64, if they are not that already

  /// Otherwise it has offsets, and values may have more rows than those span.
  bool has_keys() const { return kind != Kind::segments; }
};

namespace keyfold::c {

/// The contexts and plans that the caller has yet to destroy.
inline std::atomic<std::int64_t> live_handles = 0;

template <class T>
void hand_over(std::unique_ptr<T> handle, T** out) {
  ++live_handles;
  *out = handle.release();
}

template <class T>
void destroy(T* handle) {
  if (handle == nullptr)
    return;
  --live_handles;
  if (runtime::kokkos_is_running()) // else Kokkos would end the program for freeing its views
    delete handle;
}

inline void require_running(const char* call) {
  require(runtime::kokkos_is_running(), call, ": Kokkos is not running; see keyfold_initialize");
}

/// Throws unless there is a handle, and Kokkos still runs.
inline void require_usable(const char* call, const char* name, const CallResources* handle) {
  require(handle != nullptr, call, ": ", name, " is NULL (not made, or destroyed)");
  require_running(call);
}

inline void require_planned(const char* call, const keyfold_plan* plan) {
  require_usable(call, "plan", plan);
  require(plan->key_type.has_value(), call, ": the plan's last update failed");
}

} // namespace keyfold::c
