#pragma once

#include <initializer_list>

namespace keyfold::command {

/// Whether the environment has any of these variables.
bool any_is_set(std::initializer_list<const char*> variables);

/// Starts MPI at that level of threads, with or without a launcher.
void start_mpi(int threads);

} // namespace keyfold::command
