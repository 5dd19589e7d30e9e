#include "job/problem/problem.hpp"

#include "job/problem/companions.hpp"
#include "job/problem/conditions.hpp"
#include "job/problem/key_axes.hpp"
#include "job/problem/part_join.hpp"
#include "job/problem/row_order.hpp"
#include "runtime/device.hpp"

#include <keyfold/error.hpp>

#include <algorithm>
#include <numeric>

namespace keyfold::job {
namespace {

using detail::concatenate;
using detail::require;
using hdf5::to_string;

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

class Describer {
public:
  explicit Describer(const Sources& sources)
      : sources_(sources), options_(sources.options), input_(sources.input) {}

  Problem describe() {
    if (sources_.key_columns > 0 && keys_have_axes(sources_))
      open_with_key_axes(sources_, problem_);
    else
      open_with_shared_rows();
    if (sources_.key_columns > 0)
      check_keys_agree();
    for (Operand& values : problem_.values) {
      if (values.source.element().scalar == hdf5::Scalar::string)
        throw Error(values.source.label() + " holds strings, which can be keys but not values" +
                    (options_.has_op([](runtime::Op op) { return op == runtime::Op::nunique; })
                         ? "; one more --by lists the distinct ones"
                         : ""));
      check_operators(values);
      if (as_sparse(values.source) != nullptr)
        check_sparse(values);
      const std::size_t index = &values - problem_.values.data();
      if (options_.weights)
        values.weights =
            open_companion(sources_, problem_, index, sources_.weights_index, "weights");
      if (std::ranges::any_of(options_.ops_of(values.source.name().name), runtime::takes_pairs,
                              &Operator::op))
        values.partners =
            open_companion(sources_, problem_, index, sources_.partners_index, "--with");
      values.period = period_of(values.source);
      if (options_.reproducible)
        check_reproducible(values);
    }
    open_conditions(sources_, problem_);
    const auto first_sparse = std::stable_partition(
        problem_.values.begin(), problem_.values.end(),
        [](const Operand& values) { return as_sparse(values.source) == nullptr; });
    problem_.dense_count = first_sparse - problem_.values.begin();
    return std::move(problem_);
  }

private:
  void check_operators(const Operand& values) {
    const Scalar scalar = values.source.element().scalar;
    for (const Operator& op : options_.ops_of(values.source.name().name)) {
      if (is_complex(scalar) && (needs_all_values(op.op) || takes_pairs(op.op)))
        throw Error(concatenate(values.source.label(), " holds complex numbers, but ", op.name,
                                " needs real ones"));
      // These have weighted and periodic forms elsewhere, which a user may take them for.
      const bool is_quantile = op.op == runtime::Op::quantile;
      if (options_.weights && (is_quantile || op.op == runtime::Op::corr))
        problem_.warnings.push_back(
            concatenate(op.name, " of ", values.source.label(), " ignores --weights"));
      if ((is_quantile || takes_pairs(op.op)) && period_of(values.source))
        problem_.warnings.push_back(
            concatenate(op.name, " of ", values.source.label(), " ignores --periodic"));
    }
  }

  void check_sparse(const Operand& values) const {
    const auto refuse_if = [&](bool is_asked, std::string_view what) {
      require(!is_asked, values.source.label(), " is a sparse matrix, which ", what,
              " cannot take");
    };
    refuse_if(options_.verb == Verb::scan, "scan");
    const std::vector<Operator>& ops = options_.ops_of(values.source.name().name);
    for (const Operator& op : ops) {
      refuse_if(needs_row_order(op.op) || needs_all_values(op.op) || takes_pairs(op.op),
                "--op " + op.name);
      refuse_if(is_statistic(op.op) && period_of(values.source), "--periodic");
    }
    refuse_if(options_.weights.has_value(), "--weights");
    refuse_if(options_.grouping.ragged.has_value(), "--ragged");
    refuse_if(values.layout.row_axes().size() > 1 &&
                  (sources_.key_columns > 0 || !options_.conditions.empty()),
              "keys or a --where along both of its axes");
  }

  void check_reproducible(const Operand& values) const {
    const hdf5::Scalar scalar = values.source.element().scalar;
    const bool rounds = is_float(scalar) || is_complex(scalar);
    for (const Operator& each : options_.ops_of(values.source.name().name)) {
      const runtime::Op op = each.op;
      require(op != runtime::Op::product || !rounds, "--reproducible cannot be promised for a ",
              "product of floats, and ", values.source.label(), " holds ", to_string(scalar));
      require(op != runtime::Op::sum || options_.verb != Verb::scan || !(rounds || values.weights),
              "--reproducible does not scan sums of floats, such as those of ",
              values.source.label());
    }
  }

  void open_with_shared_rows() {
    require(sources_.key_columns == 0 || options_.axes.size() <= 1,
            "keys that are a vector take one --axis, not ", options_.axes.size());
    const hdf5::Dimensions along =
        options_.axes.empty() ? sources_.key_dimensions(true) : hdf5::Dimensions();
    for (std::size_t index = 0; index < options_.values.size(); ++index) {
      const std::vector<int> named = find_axes(along, input_.part_dimensions(index));
      const std::vector<int> axes = named.empty() ? sources_.axes_of(index) : named;
      const Source values = input_.open(index, axes.front());
      problem_.values.push_back({values, Layout(values.shape(), axes)});
    }

    if (sources_.key_columns > 0) {
      for (std::size_t column = 0; column < sources_.key_columns; ++column)
        add_keys(problem_, input_.open_vector(sources_.grouping_index + column), {0}, 0);
    } else if (options_.grouping.has_segments()) {
      open_segments();
    } else if (options_.grouping.ragged) {
      open_ragged();
    }
  }

  void check_keys_agree() {
    const Operand& first = problem_.keys.front();
    const std::vector<int> all = first_axes(first.source.shape().size());
    for (const Operand& keys : problem_.keys) {
      if (problem_.values.empty())
        check_dimensions_agree(keys.source, first.source, all, problem_.warnings);
      for (const Operand& values : problem_.values)
        check_dimensions_agree(keys.source, values.source,
                               problem_.keys_per_line ? all : values.layout.row_axes(),
                               problem_.warnings);
    }
    check_rows_agree(first);
  }

  std::optional<double> period_of(const Source& values) const {
    auto found = options_.periods.find(values.name().name);
    if (found == options_.periods.end())
      found = options_.periods.find("");
    if (found == options_.periods.end())
      return std::nullopt;
    if (is_complex(values.element().scalar))
      throw Error(values.label() + " holds complex numbers, but --periodic needs real positions");
    return found->second;
  }

  void check_rows_agree(const Operand& model) const {
    for (const Operand& values : problem_.values) {
      if (values.layout.rows() != model.layout.rows())
        refuse_shapes(model.source, values.source,
                      concatenate("they need the same number of rows along axis ",
                                  values.layout.row_axes().front(), ", not ", model.layout.rows(),
                                  " and ", values.layout.rows()));
      check_parts_agree(model.source, values.source);
    }
  }

  void open_segments() {
    std::size_t index = sources_.grouping_index;
    const auto open = [&](const auto& name, std::optional<Source>& source) {
      if (name)
        source = input_.open_vector(index++);
    };
    open(options_.grouping.offsets, problem_.offsets);
    open(options_.grouping.starts, problem_.starts);
    open(options_.grouping.ends, problem_.ends);
    open(options_.grouping.lengths, problem_.lengths);

    if (problem_.starts && problem_.lengths) {
      if (problem_.starts->shape() != problem_.lengths->shape())
        refuse_shapes(*problem_.starts, *problem_.lengths, "each start needs one length");
      check_parts_agree(*problem_.starts, *problem_.lengths);
    }
    if (!problem_.values.empty())
      check_rows_agree(problem_.values.front());
  }

  void open_ragged() {
    Source& lengths = problem_.ragged.emplace(input_.open(sources_.grouping_index, 0));
    if (const auto order =
            hdf5::order_by_name(lengths.description().dimensions, input_.part_dimensions(0));
        order && !order->empty())
      lengths = lengths.transposed(*order);
    require(lengths.part_starts().size() <= 2 || problem_.values.front().has_parts_of_lines(),
            "--ragged ", lengths.name().path,
            " must come from one file, as in FILE:", lengths.name().path,
            ", since the inputs are joined along the lines");
    for (const Operand& values : problem_.values) {
      const Layout& layout = values.layout;
      const Shape lines = layout.results(whole(layout.shape()), std::nullopt).count;
      if (squeezed(lengths.shape()) != squeezed(lines))
        refuse_shapes(lengths, values.source,
                      concatenate("lines along axis ", layout.row_axes().front(),
                                  " need lengths of shape ", to_string(lines)));
    }
  }

  const Sources& sources_;
  const Options& options_;
  Catalog& input_;
  Problem problem_;
};

} // namespace

Problem describe(const Options& options, int threads, std::int64_t cache_bytes, Meter& meter) {
  hdf5::Request settings{
      .files = {}, .sources = {}, .threads = threads, .cache_bytes = cache_bytes};
  if (runtime::host_threads() > 1) {
    settings.threads = runtime::host_threads();
    settings.parallel_for = runtime::run_on_host_threads;
  }
  auto catalog = std::make_unique<Catalog>(options, std::move(settings), meter);
  const Sources sources{options, *catalog};
  std::vector<std::size_t> values(options.values.size()), keys(sources.key_columns);
  std::iota(values.begin(), values.end(), 0);
  std::iota(keys.begin(), keys.end(), sources.grouping_index);
  broadcast_keys(*catalog, keys, values);

  const std::vector<std::string> doubts = choose_part_join(sources, meter.comm());
  Problem problem = Describer(sources).describe();
  problem.warnings.insert(problem.warnings.begin(), doubts.begin(), doubts.end());
  const std::vector<std::string>& of_files = catalog->datasets().warnings();
  problem.warnings.insert(problem.warnings.begin(), of_files.begin(), of_files.end());
  problem.warnings.insert(problem.warnings.end(), catalog->warnings().begin(),
                          catalog->warnings().end());
  problem.parts = catalog->request().files;
  problem.files_read = catalog->files();
  order_rows_by_blocks(options, cache_bytes / std::ssize(catalog->request().sources), problem);
  if (!problem.conditions.empty() && options.verb == Verb::reduce &&
      (options.grouping.runs || options.grouping.has_segments())) {
    problem.row_counter = problem.conditions.front();
    problem.row_counter->counts_rows = true;
  }
  problem.catalog = std::move(catalog);
  return problem;
}

} // namespace keyfold::job
