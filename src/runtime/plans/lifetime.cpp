#include "runtime/plans/lifetime.hpp"

#include <Kokkos_Core.hpp>

namespace keyfold::runtime {
namespace {

bool was_started_here = false;

} // namespace

void start_kokkos() {
  Kokkos::initialize();
  was_started_here = true;
}

void end_kokkos() {
  if (kokkos_is_ours())
    Kokkos::finalize();
}

bool kokkos_is_ours() { return was_started_here && Kokkos::is_initialized(); }

bool kokkos_has_ended() {
#if KOKKOS_VERSION >= 30700
  return Kokkos::is_finalized();
#else
  return was_started_here && !Kokkos::is_initialized();
#endif
}

int device_number() {
#if KOKKOS_VERSION >= 40100
  return Kokkos::device_id();
#else
  return -1;
#endif
}

} // namespace keyfold::runtime
