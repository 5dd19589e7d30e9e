#pragma once

#include <keyfold/detail/keys/key_packer.hpp>
#include <keyfold/detail/streaming/batch_shape.hpp>
#include <keyfold/detail/streaming/group_store.hpp>
#include <keyfold/detail/streaming/table_passes.hpp>
#include <keyfold/reduce.hpp>

#include <memory>
#include <optional>

namespace keyfold {

/// `group_by` for rows that come batch after batch. It keeps a state for each group on the device,
/// and nothing of the rows. Copies share one table.
///
/// `Key` is an integer or a float, or a std::tuple of those for keys of several columns. `Values`
/// is the data type of a batch, such as `double*` or `float**`.
template <detail::AnyGroupKey Key, class Values, Operator Op,
          detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class GroupTable {
  using Batches = detail::BatchShape<Values, Exec>;
  using Value = typename Batches::Value;
  using Bound = decltype(detail::bind_for_stream<Value>(std::declval<const Op&>()));

public:
  using key_type = Key;
  using execution_space = Exec;
  using keys_view = detail::KeyViews<detail::as_columns<Key>, Exec>;
  using state_type = typename Bound::State;
  using states_view = Kokkos::View<typename detail::Pointers<state_type, Batches::rank>::type,
                                   typename Exec::memory_space>;

  /// An empty table. The options are those of `group_by`, but `dense` is refused.
  explicit GroupTable(const Op& op, const GroupOptions<Key>& options = {})
      : table_(std::make_shared<Table>(op, options)) {
    const char* const call = "keyfold::GroupTable";
    detail::checked_axis(call, options.axis, detail::Extents{Batches::rank});
    detail::require(!options.dense, call, ": dense is ", options.dense.value_or(0),
                    ", but a table has only the groups that occur");
  }
  GroupTable() : GroupTable(Op{}) {}

  /// Combines a batch into the table, after all that it holds. `keys` has a key for each row of
  /// `values`, whose other extents must be those of the first batch. Waits for the number of new
  /// groups, but not until the values have been read.
  template <detail::GroupKeysOn<Exec> Keys, detail::InputOn<Exec> Batch>
  void add(const Exec& exec, const Keys& keys, const Batch& values) {
    const char* const call = "keyfold::GroupTable::add";
    const detail::Region region(call);
    Table& table = *table_;
    const auto input = table.batches.input_of(call, "values", values, table.options.axis);
    auto batch = label_rows(exec, keys, input);
    if (has_work(batch, input))
      detail::add_rows(exec, detail::pass_to_states(table.op, input, table.rows), batch,
                       table.store->records(), table.options.repeatable);
    table.rows += input.length();
  }

  /// Combines states that were drained from a table of this type, after all that this one holds.
  /// The keys may come in any order, and more than once. Waits as `add` does.
  template <detail::GroupKeysOn<Exec> Keys, detail::InputOn<Exec> States>
  void merge(const Exec& exec, const Keys& keys, const States& states) {
    const char* const call = "keyfold::GroupTable::merge";
    const detail::Region region(call);
    Table& table = *table_;
    const auto input =
        table.batches.template input_of<state_type>(call, "states", states, table.options.axis);
    auto batch = label_rows(exec, keys, input);
    const auto combining = detail::bind<state_type>(detail::CombiningStates<Bound>{table.op});
    if (has_work(batch, input))
      detail::accumulate_pass(exec, detail::pass_to_states(combining, input, 0), batch,
                              table.store->records());
  }

  /// The number of groups.
  std::int64_t size() const { return table_->store ? table_->store->size() : 0; }

  /// The number of rows that were ever added, dropped and drained ones too. Operators such as
  /// ArgMin are told this index for the next row.
  std::int64_t rows() const { return table_->rows; }

  /// Returns the ascending keys and their results in new views. The table can go on. Waits.
  auto results(const Exec& exec) const {
    const detail::Region region("keyfold::GroupTable::results");
    const auto out = table_->batches.template allocate_output<result_t<Op, Value>>(
        exec, "keyfold::reduce::results", size());
    return write_sorted(exec, table_->op, out);
  }

  /// Returns the ascending keys and their states in new views, for `merge`, and empties the table,
  /// which keeps its memory. Waits.
  Keyed<keys_view, states_view> drain(const Exec& exec) {
    const detail::Region region("keyfold::GroupTable::drain");
    Table& table = *table_;
    auto drained = write_sorted(
        exec, detail::Unfinished<Bound>{table.op},
        table.batches.template allocate_view<state_type>(exec, "keyfold::table::states", size()));
    if (table.store)
      table.store->clear(exec);
    return drained;
  }

  // So that a wrong argument gets a plain error.
  void add(const Exec&, detail::GroupKeysArgument<Exec>, detail::ValuesArgument<Exec>);
  void merge(const Exec&, detail::GroupKeysArgument<Exec>, detail::ValuesArgument<Exec>);

private:
  /// Checks the keys, and gives each row a record. New records get the operator's identity.
  template <class Keys, class Input>
  detail::LabelledRows label_rows(const Exec& exec, const Keys& keys, const Input& input) {
    static_assert(std::is_same_v<detail::item_of<Keys>, Key>,
                  "keyfold: these keys have another type than the table's");
    Table& table = *table_;
    const std::int64_t rows = detail::count_keys<Exec>(input.call, keys);
    input.require_rows_of({.rows = rows});
    const std::int64_t lines = input.shape().lines;
    if (!table.store) {
      table.packer.emplace(exec, table.options.drop, Workspace{});
      table.store.emplace(table.packer->layout(), lines * sizeof(state_type));
      table.batches.accept(input);
    }
    const std::int64_t before = size();
    auto batch = table.store->label_rows(exec, table.packer->pack(exec, keys, 0, rows), rows);
    detail::clear_states(exec, detail::Unfinished<Bound>{table.op}, table.store->records(before),
                         size() - before, lines);
    return batch;
  }

  template <class Input>
  static bool has_work(const detail::LabelledRows& batch, const Input& input) {
    return batch.rows > 0 && batch.labels.slots > 0 && input.shape().lines > 0;
  }

  /// Returns new keys, and `out` with what `op` makes of each group's states.
  template <class Finishing, class Output>
  Keyed<keys_view, Output> write_sorted(const Exec& exec, const Finishing& op,
                                        const Output& out) const {
    Table& table = *table_;
    const auto keys = detail::allocate_keys<keys_view>(exec, "keyfold::groups::keys", size());
    if (size() > 0) {
      const std::int64_t* const order = table.store->sort(exec);
      detail::unpack_keys(exec, table.store->index().keys(), table.packer->layout(), order, keys);
      detail::finish_records(exec, op, table.store->records(), order, table.batches.shape(size()),
                             table.batches.lines_of(out));
      detail::fence(exec, "keyfold::table::results");
    }
    return {keys, out};
  }

  struct Table {
    Table(const Op& given, const GroupOptions<Key>& chosen)
        : op(detail::bind_for_stream<Value>(given)), options(chosen) {}

    Bound op;
    GroupOptions<Key> options;
    Batches batches;
    std::int64_t rows = 0;
    // The first batch makes these, since it gives the instance and the size of a record.
    std::optional<detail::KeyPacker<Key, Exec>> packer;
    std::optional<detail::GroupStore<Exec>> store;
  };
  std::shared_ptr<Table> table_;
};

} // namespace keyfold
