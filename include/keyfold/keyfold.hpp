#pragma once

// Everything that needs Kokkos alone.

#include <keyfold/accumulator.hpp>
#include <keyfold/broadcast.hpp>
#include <keyfold/computed.hpp>
#include <keyfold/detail/mistakes.hpp>
#include <keyfold/error.hpp>
#include <keyfold/gather_scatter.hpp>
#include <keyfold/group_by.hpp>
#include <keyfold/group_table.hpp>
#include <keyfold/groups.hpp>
#include <keyfold/half.hpp>
#include <keyfold/operators.hpp>
#include <keyfold/quantiles.hpp>
#include <keyfold/reduce.hpp>
#include <keyfold/reduce_many.hpp>
#include <keyfold/run_stream.hpp>
#include <keyfold/runs.hpp>
#include <keyfold/scan.hpp>
#include <keyfold/scatter_reduce.hpp>
#include <keyfold/segments.hpp>
#include <keyfold/workspace.hpp>
