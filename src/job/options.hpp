#pragma once

#include "dynamic/operators.hpp"
#include "hdf5/names.hpp"

#include <optional>

namespace keyfold::job {

enum class Verb : std::uint8_t { reduce, scan };

/// One grouping, or `starts` with `lengths`. With none, each line along the axes is a group.
struct GroupingOptions {
  std::optional<hdf5::SourceName> runs, offsets, starts, ends, lengths, ragged;
  bool global_offsets = false;
  std::vector<std::string> dropped_keys; ///< As text, since the keys' type is not known yet.

  bool has_segments() const { return offsets || starts || ends || lengths; }
};

struct NanPolicy {
  enum class Kind : std::uint8_t { propagate, skip, replace };
  Kind kind = Kind::propagate;
  double replacement = 0;
};

struct OutputOptions {
  std::string path; ///< Empty for a table.
  bool force = false;
  bool one_writer = false;
  std::string command_line; ///< To be recorded in the file.
};

/// A reduction or a scan from files to a file.
struct Options {
  Verb verb = Verb::reduce;
  std::vector<std::string> inputs;
  GroupingOptions grouping;
  std::vector<hdf5::SourceName> values;
  std::vector<dynamic::Op> ops{dynamic::Op::sum};
  std::vector<int> axes; ///< Negative ones count from the end. Empty for the default.
  NanPolicy nan;
  std::optional<std::int64_t> ddof;
  bool exclusive = false;
  bool raw = false;

  OutputOptions output;
  std::string timings_path;
  std::int64_t memory = std::int64_t{1} << 30;
  int threads = 0; ///< 0 for this rank's share of the cores.
  std::vector<std::string> kokkos_flags;
};

/// These throw InvalidArgument.
dynamic::Op parse_op(std::string_view name);
NanPolicy parse_nan_policy(std::string_view text);

/// Throws InvalidArgument if the options contradict each other, whatever the files hold.
void check_options(const Options& options);

} // namespace keyfold::job
