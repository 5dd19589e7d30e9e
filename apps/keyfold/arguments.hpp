#pragma once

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

struct Call {
  std::variant<Text, Inspect, Generate, job::Options> task;
  bool quiet = false;
};

/// `words` leave out the program's name. Throws InvalidArgument.
Call parse_arguments(const std::vector<std::string>& words);

} // namespace keyfold::command
