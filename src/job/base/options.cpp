#include "job/base/options.hpp"

#include "job/base/numbers.hpp"

#include <keyfold/error.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <set>

namespace keyfold::job {
namespace {

using detail::require;

void check_grouping(const Options& options) {
  const GroupingOptions& grouping = options.grouping;
  std::vector<const char*> flags;
  const auto note = [&](bool given, const char* flag) {
    if (given)
      flags.push_back(flag);
  };
  note(grouping.runs.has_value(), "--runs");
  note(!grouping.by.empty(), "--by");
  note(grouping.offsets.has_value(), "--offsets");
  note(grouping.starts.has_value(), "--starts");
  note(grouping.ends.has_value(), "--ends");
  note(grouping.lengths && !grouping.starts, "--lengths");
  note(grouping.ragged.has_value(), "--ragged");

  const bool has_keys = !grouping.keys().empty();
  if (flags.size() > 1)
    require(false, flags[0], " and ", flags[1], " are two groupings; give one");
  if (!flags.empty() && !(has_keys && options.verb == Verb::reduce))
    require(options.axes.size() <= 1, flags[0], " takes one --axis, not ", options.axes.size());
  require(!grouping.global_offsets || grouping.has_segments(),
          "--global-offsets needs --offsets, --starts, --ends or --lengths");
  require(grouping.dropped_keys.empty() || has_keys, "--drop-key needs keys, from --by or --runs");
  require(options.verb == Verb::reduce || grouping.by.empty(),
          "scan takes --runs but not --by, since the rows of a group must be adjacent");
  require(!grouping.dense || (grouping.by.size() == 1 && !grouping.by.front().bins),
          "--dense needs a single --by, without bins");

  require(!grouping.is_grid || !grouping.by.empty(), "--grid needs --by");

  const bool counts_rows = has_keys || grouping.offsets || grouping.ends || grouping.lengths;
  require(!options.values.empty() || (options.verb == Verb::reduce && counts_rows),
          "--values is required");
}

void check_list(const std::vector<Operator>& ops, Verb verb) {
  require(!ops.empty(), "--op names no operator");
  for (const Operator& op : ops) {
    require(std::ranges::count(ops, op.name, &Operator::name) == 1, "--op names ", op.name,
            " twice");
    require(verb != Verb::scan || can_scan(op.op),
            "scan takes sum, product, min, max and count, not ", op.name);
  }
}

void check_operators(const Options& options) {
  check_list(options.ops, options.verb);
  for (const auto& [name, own] : options.own_ops)
    check_list(own, options.verb);
  if (options.ddof) {
    require(*options.ddof >= 0, "--ddof is negative: ", *options.ddof);
    // It cancels in a correlation.
    require(options.has_op(runtime::takes_ddof) || options.has_op(runtime::takes_pairs),
            "--ddof needs --op var, std or cov");
    require(*options.ddof == 0 || !options.weights,
            "--ddof is for var, std and cov without --weights");
  }
  require(!options.weights || !options.values.empty(), "--weights needs --values");
  require(!options.weights || options.has_op(runtime::takes_weights),
          "--weights needs --op sum, mean, var, std or cov");
  require(options.partners || !options.has_op(runtime::takes_pairs),
          "cov and corr need their second operand, from --with");
  require(!options.partners || options.has_op(runtime::takes_pairs),
          "--with needs --op cov or corr");
  require(options.periods.empty() || options.has_op(runtime::is_statistic),
          "--periodic needs --op mean, var or std");
  require(options.periods.empty() || !options.reproducible,
          "--reproducible cannot be promised for --periodic, which depends on the order of rows");
}

template <class Spec, class Owner>
std::vector<Spec*> sources_of(Owner& options) {
  std::vector<Spec*> all;
  auto& g = options.grouping;
  for (Spec& values : options.values)
    all.push_back(&values);
  if (g.runs)
    all.push_back(&g.runs->source);
  for (auto& key : g.by)
    all.push_back(&key.source);
  for (auto* spec :
       {&g.offsets, &g.starts, &g.ends, &g.lengths, &g.ragged, &options.partners, &options.weights})
    if (*spec)
      all.push_back(&**spec);
  for (Spec& condition : options.conditions)
    all.push_back(&condition);
  return all;
}

void add_name(const SourceSpec& source, const char* flag, std::set<std::string>& names) {
  require(!source.name.empty(), flag, " '", source.text(), "' needs a name in the output, as in ",
          flag, " 'NAME=", source.text(), "'; a path starts with '/'");
  require(names.insert(source.name).second, "two ", flag, " are named '", source.name,
          "' in the output; rename one, as in ", flag, " other=", source.text());
}

} // namespace

std::vector<Operator> Options::all_ops() const {
  std::vector<Operator> all;
  for (const SourceSpec& source : values)
    all.insert(all.end(), ops_of(source.name).begin(), ops_of(source.name).end());
  return all;
}

std::vector<SourceSpec*> Options::sources() { return sources_of<SourceSpec>(*this); }

std::vector<const SourceSpec*> Options::sources() const {
  return sources_of<const SourceSpec>(*this);
}

MemoryShares share_memory(const Options& options) {
  const std::int64_t eighth = options.memory / 8;
  if (options.has_op(runtime::needs_all_values)) {
    if (options.grouping.by.empty())
      return {.chunk_cache = 2 * eighth,
              .windows = eighth,
              .held_codes = 4 * eighth,
              .selection = eighth};
    return {eighth, eighth, 2 * eighth, eighth, 2 * eighth, eighth};
  }
  if (options.grouping.by.empty())
    return {.chunk_cache = 4 * eighth, .windows = 4 * eighth};
  return {.chunk_cache = 2 * eighth, .windows = eighth, .groups = 4 * eighth, .merging = eighth};
}

NanPolicy parse_nan_policy(std::string_view text) {
  if (text == "propagate")
    return {};
  if (text == "skip")
    return {.kind = NanPolicy::Kind::skip};
  const auto number = parse_number<double>(text);
  require(number && !std::isnan(*number), "'", text, "' is not propagate, skip or a number");
  return {.kind = NanPolicy::Kind::replace, .replacement = *number};
}

void check_options(const Options& options) {
  require(!options.inputs.empty(), "no input file is given");
  const OutputOptions& output = options.output;
  require(options.verb != Verb::scan || !output.path.empty() || output.is(Format::csv),
          "scan needs -o OUT.h5, or --format csv");
  require(!output.path.empty() || !output.is(Format::netcdf), "--format netcdf needs -o OUT.nc");
  check_grouping(options);
  check_operators(options);
}

void check_names(const Options& options) {
  std::set<std::string> keys, values;
  for (const KeyOptions& key : options.grouping.keys())
    if (options.verb == Verb::reduce)
      add_name(key.source, options.grouping.runs ? "--runs" : "--by", keys);
  for (const SourceSpec& source : options.values)
    add_name(source, "--values", values);
  for (const auto& [name, ops] : options.own_ops)
    require(values.contains(name), "--op names '", name, "', but no --values have that name");
  for (const auto& [name, period] : options.periods)
    require(name.empty() || values.contains(name), "--periodic names '", name,
            "', but no --values have that name");
}

std::string spill_folder(const Options& options) {
  if (!options.spill_dir.empty())
    return options.spill_dir;
  if (!options.output.path.empty())
    return std::filesystem::absolute(options.output.path).parent_path();
  return options.temporary_dir;
}

} // namespace keyfold::job
