#pragma once

#include "report.hpp"

namespace keyfold::bench {

struct Suite {
  std::string name;
  void (*run)(const Settings&);
};

struct Options {
  Settings settings;
  std::vector<Suite> suites; ///< none after --help or a wrong call
  int status = 0;
};

Options parse_options(int argc, char** argv, const std::vector<Suite>& suites, std::int64_t rows);

} // namespace keyfold::bench
