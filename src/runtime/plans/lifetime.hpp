#pragma once

// Kokkos as a guest sees it, in a process whose program may start and end Kokkos itself.

namespace keyfold::runtime {

/// With Kokkos's own defaults and environment variables.
void start_kokkos();

/// Whether Kokkos is running because of `start_kokkos`.
bool kokkos_is_ours();

/// Does nothing unless it is.
void end_kokkos();

/// Before Kokkos 3.7, it can tell only after `start_kokkos`.
bool kokkos_has_ended();

/// Of the GPU that it runs on; -1 if there is none, and before Kokkos 4.1.
int device_number();

} // namespace keyfold::runtime
