#pragma once

#include "python/process.hpp"

#include <string>
#include <vector>

namespace keyfold::python {

/// Runs the command's job for these words, on the ranks of a communicator or in this process alone.
/// It calls `progress(bytes done, bytes expected)` some times a second, and returns the warnings.
/// What that or a signal handler raises stops the job.
std::vector<std::string> run_job(const std::vector<std::string>& words,
                                 std::optional<MPI_Fint> comm, const pybind11::function& progress);

} // namespace keyfold::python
