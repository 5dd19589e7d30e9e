#pragma once

#include "hdf5/types.hpp"

namespace keyfold::hdf5 {

/// One line of a listing: a dataset, a compound's member, a constant record or a link.
struct Entry {
  std::string path; ///< As a SOURCE would name it.
  std::string shape{};
  std::string type{};
  std::string storage{}; ///< Layout, chunk shape and filters.
  std::string notes{};   ///< Units, CF decoding, a link's target, or why it cannot be read.
};

/// Everything in a file, in order of name. Reads no values.
std::vector<Entry> list_file(const std::string& file);

/// What `keyfold inspect` prints for one file: its name and an aligned table, safe on a terminal.
std::string inspect(const std::string& file);

} // namespace keyfold::hdf5
