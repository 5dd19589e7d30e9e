#pragma once

#include "job/base/bins.hpp"
#include "job/base/operator.hpp"
#include "job/base/source_spec.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <variant>

namespace keyfold::job {

using runtime::NanPolicy;

enum class Verb : std::uint8_t { reduce, scan };

struct KeyOptions {
  SourceSpec source;
  std::optional<runtime::Bins> bins{};
  std::vector<long double> exact_edges{}; ///< Those of --edges, with all the bits of an integer.
  std::optional<WholeBins> whole_bins{};  ///< Those of --bins, if `bins` has rounded them.
};

/// One grouping, or `starts` with `lengths`. With none, each line along the axes is a group.
struct GroupingOptions {
  std::optional<KeyOptions> runs;
  std::vector<KeyOptions> by;
  std::optional<SourceSpec> offsets, starts, ends, lengths, ragged;
  std::optional<std::int64_t> dense;
  bool is_grid = false;
  bool global_offsets = false;
  std::vector<std::string> dropped_keys; ///< As text, since the keys' type is not known yet.

  std::span<const KeyOptions> keys() const { return runs ? std::span(&*runs, 1) : std::span(by); }
  bool has_segments() const { return offsets || starts || ends || lengths; }
};

enum class Format : std::uint8_t { hdf5, netcdf, csv };
inline constexpr std::array format_names{"hdf5", "netcdf", "csv"};

struct OutputOptions {
  std::string path; ///< Empty for a table, or for CSV that is printed.
  bool force = false;
  bool one_writer = false;
  std::string command_line;       ///< To be recorded in the file.
  std::optional<Format> format{}; ///< By default hdf5.
  std::function<void(std::string_view)>
      print{}; ///< Takes such CSV piece by piece, on the first rank.

  bool is(Format asked) const { return format.value_or(Format::hdf5) == asked; }
};

/// A number, of which negative ones count from the end, or the name of a dimension.
using Axis = std::variant<int, std::string>;

/// A reduction or a scan from files to a file.
struct Options {
  Verb verb = Verb::reduce;
  std::vector<std::string> inputs;
  GroupingOptions grouping;
  std::vector<SourceSpec> values;
  std::vector<Operator> ops{runtime::Op::sum};
  std::map<std::string, std::vector<Operator>> own_ops; ///< In place of `ops`, by the values' name.
  std::vector<Axis> axes;                               ///< Empty for the default.
  NanPolicy nan;
  std::optional<std::int64_t> ddof;
  std::optional<SourceSpec> weights;
  std::optional<SourceSpec> partners;    ///< Of --with.
  std::vector<SourceSpec> conditions;    ///< Of --where.
  std::map<std::string, double> periods; ///< By the values' name, or "" for all others.
  bool exclusive = false;
  bool raw = false;
  bool reproducible = false;

  OutputOptions output;
  std::string timings_path;
  std::int64_t memory = std::int64_t{1} << 30;
  std::string spill_dir; ///< Empty for the output's folder, or for a table `temporary_dir`.
  std::string temporary_dir = "/tmp";
  int threads = 1; ///< That read and decode, unless Kokkos has several on the host.

  const std::vector<Operator>& ops_of(const std::string& name) const {
    const auto own = own_ops.find(name);
    return own != own_ops.end() ? own->second : ops;
  }
  /// Those of each source of values, end to end.
  std::vector<Operator> all_ops() const;

  template <class Test>
  bool has_op(Test test) const {
    return std::ranges::any_of(all_ops(), test, &Operator::op);
  }

  /// The values, the grouping's sources in the order of their members, the partners, the
  /// weights and the conditions.
  std::vector<SourceSpec*> sources();
  std::vector<const SourceSpec*> sources() const;
};

/// How --memory is divided, in bytes.
struct MemoryShares {
  std::int64_t chunk_cache = 0;
  std::int64_t windows = 0;
  std::int64_t groups = 0;     ///< The records of --by.
  std::int64_t merging = 0;    ///< The portions of them that are on their way.
  std::int64_t held_codes = 0; ///< Of the values that order statistics wait for.
  std::int64_t selection = 0;  ///< The work on those.
};
MemoryShares share_memory(const Options& options);

/// Throws InvalidArgument.
NanPolicy parse_nan_policy(std::string_view text);

/// Throws InvalidArgument if the options contradict each other, whatever the files hold.
void check_options(const Options& options);

/// The same for the names of sources, once those are settled.
void check_names(const Options& options);

/// Where temporary files go.
std::string spill_folder(const Options& options);

} // namespace keyfold::job
