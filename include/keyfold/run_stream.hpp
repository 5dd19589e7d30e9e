#pragma once

#include <keyfold/detail/streaming/batch_shape.hpp>
#include <keyfold/detail/streaming/open_run.hpp>
#include <keyfold/reduce.hpp>

#include <memory>

namespace keyfold {

/// `reduce_by_key` and `scan_by_key` for rows that come batch after batch. The last run of a batch
/// stays *open*, with its key and states on the device, and the next batch may continue it. Copies
/// share one stream.
///
/// `Key` is any type that has `==`, or a std::tuple of those for keys of several columns. `Values`
/// is the data type of a batch, such as `double*` or `float**`. All batches have the axis of the
/// first, and its extents along the other axes.
template <class Key, class Values, Operator Op,
          detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class RunStream {
  using Batches = detail::BatchShape<Values, Exec>;
  using Value = typename Batches::Value;
  using Bound = decltype(detail::bind_for_stream<Value>(std::declval<const Op&>()));
  using State = typename Bound::State;

public:
  using key_type = Key;
  using execution_space = Exec;
  using keys_view = detail::KeyViews<detail::as_columns<Key>, Exec>;

  /// A stream that has had no rows.
  explicit RunStream(const Op& op) : stream_(std::make_shared<Stream>(op)) {}
  RunStream() : RunStream(Op{}) {}

  /// Takes a batch, with a key for each row of `values` along `options.axis`. Returns, in new
  /// views, the keys and results of the runs that it has ended: all but its last. Waits for their
  /// number.
  template <detail::AnyKeysOn<Exec> Keys, detail::InputOn<Exec> Batch>
  auto reduce(const Exec& exec, const Keys& keys, const Batch& values,
              const ReduceOptions& options = {}) {
    const char* const call = "keyfold::RunStream::reduce";
    const detail::Region region(call);
    Stream& stream = *stream_;
    detail::require_fresh_output(call, options);
    const auto input = checked_input(call, keys, values, options.axis);
    stream.batches.accept(input);
    if (input.length() == 0)
      return allocate_runs(exec, 0, 0);

    const auto runs = detail::group_key_runs(exec, keys, input.length(), stream.workspace);
    const bool continues =
        is_open() &&
        detail::holds_on_device(exec, detail::test_of_continuing<Exec>(stream.open_key, keys));
    // The run that was open comes first, whether or not it has rows here.
    const std::int64_t earlier = is_open() && !continues ? 1 : 0;
    const std::int64_t count = earlier + runs.groups - 1;
    auto ended = allocate_runs(exec, count + 1, count);
    auto pass = detail::prepare_reduce(input, runs, count, ended.values, stream.op, false);

    detail::gather_run_keys(exec, keys, runs, ended.keys, earlier);
    if (is_open())
      detail::copy_key(exec, stream.open_key, 0, ended.keys);
    keep_open_key(exec, ended.keys, count);
    ended.keys = detail::slice_keys(ended.keys, 0, count);

    if (earlier > 0 && pass.shape.lines > 0) {
      write_open_run(exec, ended.values);
      detail::skip_first_row(pass.output.out);
    }
    pass.cuts = detail::leave_open(runs.cuts, true);
    pass.first_row = stream.rows;
    pass.output.fresh = true;
    detail::reduce_groups(
        exec, pass, runs,
        stream.carry.template advance<State>(exec, pass.shape.lines, continues, true));
    stream.rows += input.length();
    return ended;
  }

  /// Takes a batch, and writes its scan to `out`, which may lie over `values` and `keys` as for
  /// `scan_by_key`. After a first batch of this size, it neither allocates nor waits.
  template <detail::AnyKeysOn<Exec> Keys, detail::InputOn<Exec> Batch,
            detail::OutputOn<Exec> Output>
  void scan(const Exec& exec, const Keys& keys, const Batch& values, const Output& out,
            const ScanOptions& options = {}) {
    const char* const call = "keyfold::RunStream::scan";
    const detail::Region region(call);
    Stream& stream = *stream_;
    const auto input = checked_input(call, keys, values, options.axis);
    const std::int64_t rows = input.length();
    auto pass = prepare_scan(input, out);
    stream.batches.accept(input);
    if (rows == 0)
      return;

    const auto cuts =
        detail::flag_runs(exec, detail::key_lines<Exec>(keys), rows,
                          detail::equality_of<Keys>(detail::EqualKeys{}), stream.workspace);
    pass.cuts = detail::leave_open(cuts, true);
    if (is_open()) {
      using Test = decltype(detail::test_of_continuing<Exec>(stream.open_key, keys));
      detail::launch_range("keyfold::stream::restart", exec, pass.shape.lines,
                           detail::RestartUnless<Bound, Test>{
                               stream.bound,
                               detail::test_of_continuing<Exec>(stream.open_key, keys),
                               open_states()});
    }
    keep_open_key(exec, keys, rows - 1);
    detail::begin_scan(exec, pass, true, stream.workspace);
    detail::finish_scan(
        exec, pass, options.exclusive,
        stream.carry.template advance<State>(exec, pass.shape.lines, is_open(), true));
    stream.rows += rows;
  }

  /// Ends the stream, and returns its last run as `reduce` would: none if it has had no rows. The
  /// next batch begins a new stream, which may have another shape. Does not wait.
  auto finish(const Exec& exec) {
    const detail::Region region("keyfold::RunStream::finish");
    Stream& stream = *stream_;
    const std::int64_t count = is_open() ? 1 : 0;
    auto last = allocate_runs(exec, count, count);
    if (is_open()) {
      detail::copy_key(exec, stream.open_key, 0, last.keys);
      write_open_run(exec, last.values);
    }
    stream.batches = {};
    stream.rows = 0;
    return last;
  }

  /// The number of rows so far. Operators such as ArgMin are told this index for the next row.
  std::int64_t rows() const { return stream_->rows; }

  // So that a wrong argument gets a plain error.
  void reduce(const Exec&, detail::KeysArgument<Exec>, detail::ValuesArgument<Exec>,
              const ReduceOptions& = {});
  void scan(const Exec&, detail::KeysArgument<Exec>, detail::ValuesArgument<Exec>,
            detail::OutputArgument<Exec>, const ScanOptions& = {});

private:
  bool is_open() const { return stream_->rows > 0; }

  detail::Tail<State>* open_states() const {
    return static_cast<detail::Tail<State>*>(stream_->carry.latest());
  }

  template <class Keys, class Batch>
  auto checked_input(const char* call, const Keys& keys, const Batch& values, int axis) const {
    static_assert(std::is_same_v<detail::key_of<Keys>, detail::as_columns<Key>>,
                  "keyfold: these keys have another type than the stream's");
    const auto input = stream_->batches.input_of(call, "values", values, axis);
    input.require_rows_of(
        {.rows = detail::count_keys<Exec>(call, keys), .workspace = stream_->workspace});
    return input;
  }

  /// The checks of a single call, but with the stream's own states, whatever type `out` has.
  template <class Input, class Output>
  auto prepare_scan(const Input& input, const Output& out) const {
    const auto single = detail::prepare_scan(input, out, stream_->op);
    using Out = decltype(single.output);
    using Result = typename decltype(single.op)::Result;
    constexpr std::int64_t most = detail::most_rows<Result, typename Out::Item>;
    detail::require(input.length() <= most - rows(), input.call, ": out holds integers up to ",
                    most, ", but the stream has ", rows() + input.length(),
                    " rows to count or index");
    return detail::Pass<Bound, decltype(single.values), Out>{
        stream_->bound,  single.values, single.output, single.shape,
        single.adjacent, single.cuts,   rows()};
  }

  auto allocate_runs(const Exec& exec, std::int64_t keys, std::int64_t results) const {
    auto out = stream_->batches.template allocate_output<result_t<Op, Value>>(
        exec, "keyfold::reduce::results", results);
    return Keyed<keys_view, decltype(out)>{
        detail::allocate_keys<keys_view>(exec, "keyfold::runs::keys", keys), out};
  }

  template <class Keys>
  void keep_open_key(const Exec& exec, const Keys& keys, std::int64_t row) {
    Stream& stream = *stream_;
    if (detail::count_keys<Exec>("keyfold::RunStream", stream.open_key) == 0)
      stream.open_key = detail::allocate_keys<keys_view>(exec, "keyfold::stream::key", 1);
    detail::copy_key(exec, keys, row, stream.open_key);
  }

  template <class Output>
  void write_open_run(const Exec& exec, const Output& out) const {
    const Stream& stream = *stream_;
    const detail::Shape shape = stream.batches.shape(1);
    using Out = decltype(stream.batches.lines_of(out));
    detail::launch_range("keyfold::stream::finish", exec, shape.lines,
                         detail::FinishCarry<Bound, Out>{stream.bound, open_states(), shape,
                                                         stream.batches.lines_of(out)});
  }

  struct Stream {
    explicit Stream(const Op& given) : op(given), bound(detail::bind_for_stream<Value>(given)) {}

    Op op;
    Bound bound;
    Batches batches;
    std::int64_t rows = 0;
    keys_view open_key;
    detail::StreamCarry carry;
    Workspace workspace;
  };
  std::shared_ptr<Stream> stream_;
};

} // namespace keyfold
