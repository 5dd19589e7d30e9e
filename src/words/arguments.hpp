#pragma once
// The command's words, which Python's keywords for files become too.

#include "job/generate.hpp"

#include <variant>

namespace keyfold::command {

/// The answer to --help or --version.
struct Text {
  std::string text;
};

struct Inspect {
  std::vector<std::string> files;
};

struct Generate {
  job::Recipe recipe;
  job::OutputOptions output;
};

struct Job {
  job::Options options;
  int threads = 0; ///< 0 for this rank's share of the cores.
  std::vector<std::string> kokkos_flags;
};

struct Call {
  std::variant<Text, Inspect, Generate, Job> task;
  bool quiet = false;
};

/// `words` leave out the program's name, and `versions` answers --version. Throws InvalidArgument.
Call parse_arguments(const std::vector<std::string>& words, const std::string& versions = {});

} // namespace keyfold::command
