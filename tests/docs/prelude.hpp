#pragma once

// The names that the C++ in the docs may use without declaring them.

#include <keyfold/mpi.hpp>

#include <iostream>

namespace kf = keyfold;

extern const Kokkos::DefaultExecutionSpace exec;
extern const kf::mpi::Communicator comm;
extern const std::int64_t rows, cell_count;
extern const Kokkos::View<std::int64_t*> keys, offsets, starts, ends, lengths;
extern const Kokkos::View<int*> cell_of;
extern const Kokkos::View<double*> values, out, charge, mass;
extern const Kokkos::View<double**> matrix, position, velocity;
