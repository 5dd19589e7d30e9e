#include "words/arguments.hpp"

#include "job/base/numbers.hpp"
#include "words/cut_values.hpp"

#include <keyfold/error.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>

namespace keyfold::command {
namespace {

using detail::require;
using hdf5::Scalar;
using Words = std::vector<std::string>;

constexpr auto examples = R"(Examples:
  keyfold inspect particles.h5
  keyfold reduce particles.h5 --runs /cell --values /charge --op sum,mean
  mpirun -n 64 keyfold reduce snap.*.h5 --by /halo --values /velocity --op std -o halos.h5
  keyfold scan events.h5 --offsets /first_hit --values /energy -o running.h5
  keyfold generate test.h5 --rows 1e8 --keys runs --run-length 16

`keyfold COMMAND --help` lists a command's options.)";

constexpr auto source_help =
    R"(SOURCE is [NAME=][FILE:]/path, where the path may go on into a compound's member,
or [NAME=]EXPRESSION, such as 'r=norm(/position - [1, 2, 3])', 'x[:, 0]' or 'month(time)'.
Several inputs are joined along the axis. Kokkos's own --kokkos-* flags pass through.

)";

constexpr auto reduce_examples = R"(Examples:
  keyfold reduce particles.h5 --runs /cell --values /charge --op sum,min,max -o cells.h5
  keyfold reduce snap.h5 --by /halo --drop-key=-1 --values /velocity --weights /mass --op std
  keyfold reduce events.h5 --by /pixel --by /time --bins 0:0.1:50 -o counts.h5
  keyfold reduce tas.*.nc --by 'month(time)' --values tas --op mean --format netcdf -o months.nc
  keyfold reduce snap.h5 --by 'r=norm(/position)' --bins log:0.1:100:30 --where '/mass > 1e4'
  keyfold reduce matrix.h5 --offsets /indptr --values /data --op mean,std --ddof 1
  keyfold reduce images.h5 --values /frames --axis 1,2 --op max --nan skip)";

constexpr auto scan_examples = R"(Examples:
  keyfold scan hits.h5 --runs /event --values /energy -o running.h5
  keyfold scan cells.h5 --values offset=/size --exclusive -o offsets.h5)";

constexpr auto generate_examples = R"(Examples:
  keyfold generate runs.h5 --rows 2^26 --keys runs --run-length 16
  mpirun -n 8 keyfold generate skewed.h5 --rows 1e9 --keys zipf --groups 1e6 --sparse)";

/// An option that takes one word each time, whose errors name it.
CLI::Option* add(CLI::App& app, const std::string& flag, const std::string& type,
                 const std::string& help, const std::function<void(const std::string&)>& take) {
  const auto take_each = [flag, take](const Words& words) {
    try {
      std::for_each(words.begin(), words.end(), take);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(flag + ": " + error.what());
    }
    return true;
  };
  return app.add_option(flag, take_each, help)->type_name(type);
}

CLI::Option* repeatable(CLI::Option* option) { return option->take_all(); }

/// Takes a list such as "sum,max" item by item.
auto each_item(std::function<void(const std::string&)> take) {
  return [take = std::move(take)](const std::string& list) {
    for (const std::string_view item : job::split_list(list, ','))
      take(std::string(item));
  };
}

template <class T>
T number(const std::string& text) {
  const auto value = job::parse_number<T>(text);
  require(value.has_value(), "'", text, "' is not a ",
          std::is_integral_v<T> ? "whole number in range" : "number");
  return *value;
}

template <class Names>
std::size_t choose(const std::string& text, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), text);
  require(found != names.end(), "'", text, "' is not one of ", CLI::detail::join(names, ", "));
  return found - names.begin();
}

Scalar scalar_up_to(Scalar last, const std::string& text) {
  Words names;
  for (int i = static_cast<int>(Scalar::int8); i <= static_cast<int>(last); ++i)
    names.push_back(to_string(static_cast<Scalar>(i)));
  return static_cast<Scalar>(static_cast<std::size_t>(Scalar::int8) + choose(text, names));
}

// Bins belong to the key before them, so these options take effect in the order of the words.
void add_keys(CLI::App& app, job::GroupingOptions& grouping, bool reduces,
              const std::string& title) {
  const auto in_turn = [&](const char* flag, const char* type, const char* help, auto take) {
    return add(app, flag, type, help, take)->trigger_on_parse()->group(title);
  };
  const auto bin = [&grouping](runtime::Bins bins) -> job::KeyOptions& {
    require(!grouping.keys().empty(), "it must come after the --by or --runs that it bins");
    job::KeyOptions& key = grouping.by.empty() ? *grouping.runs : grouping.by.back();
    require(!key.bins, key.source.text(), " has bins already");
    key.bins = std::move(bins);
    return key;
  };
  in_turn("--by", "SOURCE", "All rows with equal keys; repeat it for a key of several columns",
          [&](auto& text) { grouping.by.push_back({job::parse_source_spec(text)}); })
      ->group(reduces ? title : "");
  in_turn("--runs", "SOURCE", "Adjacent rows with equal keys", [&](auto& text) {
    require(!grouping.runs, "it can be given once; --by takes a key of several columns");
    grouping.runs = {job::parse_source_spec(text)};
  });
  in_turn("--bins", "[log:]LO:HI:N", "Cut the key before it into N even or logarithmic bins",
          [bin](auto& text) {
            if (const std::string_view log = "log:"; text.starts_with(log)) {
              job::KeyOptions& key = bin(job::parse_log_bins(text.substr(log.size())));
              key.exact_edges.assign(key.bins->edges.begin(), key.bins->edges.end());
              return;
            }
            const auto whole = job::parse_whole_bins(text);
            bin(whole ? whole->rounded() : job::parse_even_bins(text)).whole_bins = whole;
          });
  in_turn("--edges", "A,B,...", "The same, with these edges", [bin](auto& text) {
    bin(job::parse_bin_edges(text)).exact_edges = job::parse_exact_edges(text);
  });
  repeatable(add(app, "--drop-key", "K", "Leave out the groups with this key; repeatable",
                 [&](auto& text) { grouping.dropped_keys.push_back(text); }))
      ->group(title);
  add(app, "--dense", "N", "One result for each key 0..N-1 of --by", [&](auto& text) {
    grouping.dense = job::parse_count(text);
    require(*grouping.dense > 0, "there must be at least one key");
  })->group(reduces ? title : "");
  app.add_flag("--grid", grouping.is_grid, "One axis for each --by, with all its bins or keys")
      ->group(reduces ? title : "");
}

void add_period(job::Options& options, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const std::string name = equals == std::string::npos ? "" : text.substr(0, equals);
  const auto period = number<double>(text.substr(equals + 1));
  require(period > 0 && std::isfinite(period), "the box must be finite and longer than 0");
  require(options.periods.emplace(name, period).second, "it is given twice");
}

void add_operators(job::Options& options, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  auto& ops = equals == std::string::npos ? options.ops : options.own_ops[text.substr(0, equals)];
  each_item([&](auto& name) { ops.push_back(job::Operator::parse(name)); })(
      text.substr(equals + 1));
}

job::Axis parse_axis(const std::string& text) {
  const bool is_name = !text.empty() && !job::parse_number<double>(text);
  return is_name ? job::Axis(text) : number<int>(text);
}

void add_grouping(CLI::App& app, job::GroupingOptions& grouping, bool reduces) {
  const std::string title = "Grouping (with none, each line along the axis is a group)";
  add_keys(app, grouping, reduces, title);
  const auto source = [&](const char* flag, auto& name, const char* help) {
    add(app, flag, "SOURCE", help, [&name](auto& text) {
      name = job::parse_source_spec(text);
    })->group(title);
  };
  source("--offsets", grouping.offsets, "S segments from S+1 offsets");
  source("--starts", grouping.starts, "Segments from their first rows");
  source("--ends", grouping.ends, "Segments from the rows that follow them");
  source("--lengths", grouping.lengths, "Segments from lengths; gaps are allowed with --starts");
  source("--ragged", grouping.ragged, "How many items of each line count");
  app.add_flag("--global-offsets", grouping.global_offsets,
               "Offsets count rows of the whole input, not of their part")
      ->group(title);
}

void add_output_flags(CLI::App& app, job::OutputOptions& output, bool& quiet) {
  app.add_flag("--force", output.force, "Replace OUT.h5 if it exists");
  app.add_flag("--one-writer", output.one_writer, "One rank writes the whole output");
  app.add_flag("--quiet", quiet, "No progress and no summary");
}

void add_job_options(CLI::App& app, job::Verb verb, Job& task, bool& quiet) {
  job::Options& options = task.options;
  const bool reduces = verb == job::Verb::reduce;
  app.add_option("INPUT", options.inputs, "HDF5 files")->required()->type_name("");
  repeatable(add(app, "--values", "SOURCE", "What to combine; repeatable",
                 [&](auto& text) { options.values.push_back(job::parse_source_spec(text)); }));
  repeatable(add(app, "--op", "[NAME=]OP,...",
                 reduces ? "sum (default), product, min, max, argmin, argmax, all, any,\n"
                           "nonzero, count, mean, var, std, first, last, median, q0.9,\n"
                           "nunique, top3, argtop3, bottom3, argbottom3, cov, corr;\n"
                           "with NAME=, for those values alone"
                         : "sum (default), product, min, max, count",
                 [&](auto& text) { add_operators(options, text); }));
  repeatable(add(app, "--axis", "A,...",
                 "Names of dimensions, or numbers in h5py's order, negative\nfrom the end; default "
                 "the keys' dimension, or 0",
                 each_item([&](auto& text) { options.axes.push_back(parse_axis(text)); })));
  repeatable(add(app, "--where", "EXPRESSION",
                 "Leave out the rows where it is false or missing; repeatable",
                 [&](auto& text) { options.conditions.push_back(job::parse_condition(text)); }));
  add(app, "--nan", "POLICY", "propagate (default), skip, or a number to stand in for NaN",
      [&](auto& text) { options.nan = job::parse_nan_policy(text); });
  add(app, "--weights", "SOURCE", reduces ? "For sum, mean, var, std and cov" : "For sum",
      [&](auto& text) { options.weights = job::parse_source_spec(text); });
  if (reduces) {
    add(app, "--with", "SOURCE", "The second operand of cov and corr",
        [&](auto& text) { options.partners = job::parse_source_spec(text); });
    add(app, "--ddof", "N", "var, std and cov divide by the count less N; default 0",
        [&](auto& text) { options.ddof = number<std::int64_t>(text); });
    repeatable(add(app, "--periodic", "[NAME=]L",
                   "All values, or those named, are positions in a periodic box",
                   [&](auto& text) { add_period(options, text); }));
  } else {
    app.add_flag("--exclusive", options.exclusive, "Leave each row out of its own result");
  }
  app.add_flag("--reproducible", options.reproducible,
               reduces ? "sum, mean, var, std, cov and corr give the same bits for\n"
                         "any ranks, threads, back end and order of rows"
                       : "Refuse sums and products of floats, whose bits may vary");
  app.add_flag("--raw", options.raw, "Do not decode CF packing and missing values");
  add_grouping(app, options.grouping, reduces);

  add(app, "-o,--output", "OUT.h5", reduces ? "Without it, a table is printed" : "Required",
      [&](auto& text) {
        require(!text.empty(), "the name is empty");
        options.output.path = text;
      });
  add(app, "--format", "FORMAT", "hdf5 (default), netcdf or csv; csv can be printed",
      [&](auto& text) { options.output.format = job::Format(choose(text, job::format_names)); });
  add_output_flags(app, options.output, quiet);
  add(app, "--timings", "FILE.json", "Write the time and bytes of each phase",
      [&](auto& text) { options.timings_path = text; });
  add(app, "--memory", "SIZE", "Limit for each rank, such as 512M; default 1G",
      [&](auto& text) { options.memory = job::parse_size(text); });
  add(app, "--spill-dir", "DIR", "For groups that do not fit in memory; default beside the output",
      [&](auto& text) { options.spill_dir = text; });
  add(app, "--threads", "N", "For each rank; default its share of the cores", [&](auto& text) {
    task.threads = number<int>(text);
    require(0 < task.threads && task.threads <= 4096, text, " is not from 1 to 4096");
  });
  app.footer(std::string(source_help) + (reduces ? reduce_examples : scan_examples));
}

void add_recipe(CLI::App& app, Generate& generate, bool& quiet) {
  job::Recipe& recipe = generate.recipe;
  app.add_option("OUT.h5", generate.output.path, "Gets /keys and /values")
      ->required()
      ->type_name("");
  add(app, "--rows", "N", "Such as 1000, 1e8 or 2^26; default 1e6",
      [&](auto& text) { recipe.rows = job::parse_count(text); });
  add(app, "--columns", "N", "Of the values; by default they are a vector", [&](auto& text) {
    recipe.columns = job::parse_count(text);
    require(recipe.columns > 0, "there must be at least one");
  });
  add(app, "--keys", "KIND", "runs (default), sorted, uniform, zipf, distinct or equal",
      [&](auto& text) { recipe.keys = job::Distribution(choose(text, job::distribution_names)); });
  add(app, "--run-length", "L", "The mean, for runs; default 16",
      [&](auto& text) { recipe.run_length = number<double>(text); });
  add(app, "--groups", "N", "How many keys, for sorted, uniform and zipf; default 1000",
      [&](auto& text) { recipe.groups = job::parse_count(text); });
  add(app, "--exponent", "S", "For zipf; default 1",
      [&](auto& text) { recipe.exponent = number<double>(text); });
  app.add_flag("--sparse", recipe.sparse, "Scatter the keys over the range of their type");
  add(app, "--key-type", "TYPE", "int8 to uint64; default int64",
      [&](auto& text) { recipe.key_type = scalar_up_to(Scalar::uint64, text); });
  add(app, "--value-type", "TYPE", "int8 to uint64, or float16 to float64 (default)",
      [&](auto& text) { recipe.value_type = scalar_up_to(Scalar::float64, text); });
  add(app, "--seed", "N", "Default 0",
      [&](auto& text) { recipe.seed = number<std::uint64_t>(text); });
  add_output_flags(app, generate.output, quiet);
  app.footer(generate_examples);
}

/// The call as it could be typed into a shell.
std::string command_line(const Words& words) {
  std::string line = "keyfold";
  for (const std::string& word : words) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("+,-./:=@_").find(c) != std::string::npos;
    };
    const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), is_plain);
    const char* quote = plain ? "" : "'";
    line +=
        detail::concatenate(" ", quote, CLI::detail::find_and_replace(word, "'", "'\\''"), quote);
  }
  return line;
}

/// Names the first word that the parser could not place, and what it may have been meant for.
void refuse_extras(const CLI::App& app) {
  Words extras = app.remaining();
  std::erase(extras, "--");
  if (extras.empty())
    return;
  const std::string word = extras.front().substr(0, extras.front().find('='));
  Words known;
  for (const CLI::App* command : app.get_subcommands({}))
    known.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options())
    known.push_back(option->get_name());
  const std::string near = hdf5::nearest(word, known);
  throw InvalidArgument(app.get_name() + " does not take '" + word + "'; " +
                        (near.empty() ? "see --help" : "did you mean " + near + "?"));
}

} // namespace

Call parse_arguments(const Words& words, const std::string& versions) {
  Call call;
  Job task;
  job::Options& options = task.options;
  options.ops.clear();
  Inspect inspect;
  Generate generate;
  options.output.command_line = generate.output.command_line = command_line(words);

  CLI::App app("Keyed reductions and scans of HDF5 files, with or without mpirun.", "keyfold");
  app.allow_extras()->require_subcommand(0, 1);
  app.set_version_flag("--version", versions, "Print the versions of all parts and exit");
  auto* reduce = app.add_subcommand("reduce", "One result for each group of rows");
  auto* scan = app.add_subcommand("scan", "A running result for each row");
  auto* list = app.add_subcommand("inspect", "List datasets, shapes, types, chunks and filters");
  auto* make = app.add_subcommand("generate", "Write seeded test data");
  add_job_options(*reduce, job::Verb::reduce, task, call.quiet);
  add_job_options(*scan, job::Verb::scan, task, call.quiet);
  list->add_option("INPUT", inspect.files, "HDF5 files")->required()->type_name("");
  add_recipe(*make, generate, call.quiet);
  app.footer(examples);
  // Newer versions of CLI11 would reflow the examples. Subcommands share this formatter.
  [](auto& formatter) {
    if constexpr (requires { formatter.enable_footer_formatting(false); })
      formatter.enable_footer_formatting(false);
  }(*app.get_formatter());

  Words reversed; // as CLI11 wants them
  for (const std::string& word : rejoin_values(words)) {
    if (word.starts_with("--kokkos-"))
      task.kokkos_flags.push_back(word);
    else if (word.starts_with("--") && word.find('=') == word.size() - 1)
      // CLI11 would take the next word for the empty value.
      reversed.insert(reversed.end(), {word.substr(0, word.size() - 1), std::string()});
    else
      reversed.push_back(word);
  }
  std::reverse(reversed.begin(), reversed.end());
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return {Text{app.help()}};
  } catch (const CLI::CallForVersion& version) {
    return {Text{version.what() + std::string("\n")}};
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(error.what());
  }
  refuse_extras(app);
  require(!app.get_subcommands().empty(), "give a command: reduce, scan, inspect or generate");
  refuse_extras(*app.get_subcommands().front());

  options.verb = scan->parsed() ? job::Verb::scan : job::Verb::reduce;
  require(options.ops.empty() || !options.values.empty(), "--op needs --values");
  if (options.ops.empty())
    options.ops = job::Options().ops;
  if (list->parsed())
    call.task = std::move(inspect);
  else if (make->parsed())
    call.task = std::move(generate);
  else
    call.task = std::move(task);
  return call;
}

} // namespace keyfold::command
