#pragma once

// The verbs across MPI ranks. The input is the ranks' views end to end along the axis, any of which
// may be empty, and the ranks' outputs end to end are what one process would give. Every call is
// collective and waits; if it throws, it throws on every rank.

#include <keyfold/keyfold.hpp>
#include <keyfold/mpi/broadcast.hpp>
#include <keyfold/mpi/communicator.hpp>
#include <keyfold/mpi/detail/mistakes.hpp>
#include <keyfold/mpi/gather_scatter.hpp>
#include <keyfold/mpi/groups.hpp>
#include <keyfold/mpi/quantiles.hpp>
#include <keyfold/mpi/reduce.hpp>
#include <keyfold/mpi/reduce_many.hpp>
#include <keyfold/mpi/runs.hpp>
#include <keyfold/mpi/scan.hpp>
#include <keyfold/mpi/scatter_reduce.hpp>
#include <keyfold/mpi/segments.hpp>
