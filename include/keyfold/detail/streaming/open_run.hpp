#pragma once

// The kernels around the run that one batch leaves open: its key is a vector of one row, and its
// states are a StreamCarry.

#include <keyfold/detail/plan/key_runs.hpp>
#include <keyfold/detail/streaming/stream_carry.hpp>

namespace keyfold::detail {

/// Whether the first row of a batch has the key of the open run.
template <class OpenKey, class Keys>
struct ContinuesRun {
  OpenKey open_key;
  Keys keys;

  KOKKOS_FUNCTION bool operator()() const {
    return EqualColumns<EqualKeys>{}(open_key.at({}).load(0), keys.at({}).load(0));
  }
};

template <class Exec, class Views, class Keys>
auto test_of_continuing(const Views& open_key, const Keys& keys) {
  using Test = ContinuesRun<decltype(key_lines<Exec>(open_key)), decltype(key_lines<Exec>(keys))>;
  return Test{key_lines<Exec>(open_key), key_lines<Exec>(keys)};
}

template <class Test>
struct CountIfTrue {
  Test test;

  KOKKOS_FUNCTION void operator()(std::int64_t /*task*/, int& count) const {
    count += test() ? 1 : 0;
  }
};

/// Asks the device, and waits.
template <class Exec, class Test>
bool holds_on_device(const Exec& exec, const Test& test) {
  int count = 0;
  launch_reduce("keyfold::stream::compare", exec, 1, CountIfTrue<Test>{test}, count);
  return count > 0;
}

/// Forgets the carry of a run that does not go on. A scan so needs no answer on the host.
template <class Op, class Test>
struct RestartUnless {
  Op op;
  Test continues;
  Tail<typename Op::State>* carry;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    if (!continues())
      carry[line].state = op.identity();
  }
};

/// Writes the results of the open run into the first row of an output.
template <class Op, class Out>
struct FinishCarry {
  Op op;
  const Tail<typename Op::State>* carry;
  Shape shape;
  Out out;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    out.at(shape.position(line)).store(0, op.finish(carry[line].state));
  }
};

template <class Column>
struct CopyKey {
  Column column;
  std::int64_t row;
  typename Column::Item* to;

  KOKKOS_FUNCTION void operator()(std::int64_t /*task*/) const { *to = column.at({}).load(row); }
};

/// Copies the key in one row of `keys` to the first of `out`.
template <class Exec, class Keys, class Views>
void copy_key(const Exec& exec, const Keys& keys, std::int64_t row, const Views& out) {
  for_each_column(
      [&](const auto& column, const auto& view) {
        using Column = decltype(column_lines<Exec>(column));
        launch_range("keyfold::stream::key", exec, 1,
                     CopyKey<Column>{column_lines<Exec>(column), row, view.data()});
      },
      keys, out);
}

/// Makes the second row of an output its first.
template <class T>
void skip_first_row(Lines<T>& lines) {
  lines.data += lines.stride;
}
template <class First, class Rest>
void skip_first_row(Zipped<First, Rest>& lines) {
  skip_first_row(lines.first);
  skip_first_row(lines.rest);
}

} // namespace keyfold::detail
