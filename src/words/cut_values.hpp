#pragma once

#include <string>
#include <vector>

namespace keyfold::command {

/// Puts together a value that the shell has cut at a space, as in `--op sum, max` and
/// `--memory 512 MB`. Its second half would be taken for an input. Throws InvalidArgument where a
/// flag seems to have two values.
std::vector<std::string> rejoin_values(const std::vector<std::string>& words);

} // namespace keyfold::command
