#pragma once

// The inner loops in which a CPU core folds labelled rows into a table of states.

#include <keyfold/detail/cpu/bundle.hpp>
#include <keyfold/detail/streaming/state_table.hpp>

namespace keyfold::detail {

/// Some rows of a batch. They are so few that their records stay in the core's cache, and those
/// pages in its TLB, while one operator after another takes them.
struct RowTile {
  static constexpr int most_rows = 256;

  StateTable table;
  const Label* slots;       ///< no_label for a row that is left out
  const std::int64_t* rows; ///< null if they are adjacent, from `first_row` on
  std::int64_t first_row;
  int count;
  int to_prefetch; ///< so many rows are to ask for the record of the row `rows_ahead` later
  int line_block;  ///< which of `line_blocks` equal parts of the lines to take
  int line_blocks;
  std::int64_t wanted_bytes = table.stride; ///< of each record that is asked for

  std::int64_t row(int i) const { return rows != nullptr ? rows[i] : first_row + i; }
};

template <class Pass>
void fold_tile_of_line(const Pass& pass, const RowTile tile, std::int64_t line) {
  using State = typename Pass::State;
  using Value = typename decltype(Pass::op)::Value;
  const auto op = pass.op;
  const auto line_values = pass.values.at(pass.shape.position(line));
  Value buffer[RowTile::most_rows];
  const Value* values = buffer;
  if (tile.rows == nullptr)
    values = as_array(line_values, tile.first_row, tile.count, buffer);
  else
    for (int i = 0; i < tile.count; ++i)
      buffer[i] = line_values.load(tile.rows[i]);

  const auto fold = [&, first_row = pass.first_row](int i, Label slot) {
    if (slot != no_label)
      Batching<decltype(Pass::op)>::add(op, tile.table.of<State>(slot)[line], values[i],
                                        first_row + tile.row(i));
  };
  // With the slots of several rows at hand, no load waits to learn where a store goes.
  constexpr int held = sizeof(State) <= 16 ? 8 : 1;
  int i = 0;
  for (; i + held <= tile.count; i += held) {
    for (int later = i; later < i + held && i + held <= tile.to_prefetch; ++later) {
      const std::uint64_t first_byte = tile.slots[later + rows_ahead] * tile.table.stride;
      prefetch(tile.table.data, first_byte);
      prefetch(tile.table.data, first_byte + tile.wanted_bytes - 1);
    }
    Label slots[held];
    for (int k = 0; k < held; ++k)
      slots[k] = tile.slots[i + k];
    for (int k = 0; k < held; ++k)
      fold(i + k, slots[k]);
  }
  for (; held > 1 && i < tile.count; ++i)
    fold(i, tile.slots[i]);
}

/// Line by line, or row by row if many lines are adjacent.
template <class Pass>
void fold_tile(const Pass& pass, RowTile tile) {
  const Shape& shape = pass.shape;
  const std::int64_t end = shape.lines * (tile.line_block + 1) / tile.line_blocks;
  std::int64_t line = shape.lines * tile.line_block / tile.line_blocks;
  if (!pass.adjacent || shape.inner < 8) {
    for (; line < end; ++line, tile.to_prefetch = 0)
      fold_tile_of_line(pass, tile, line);
    return;
  }
  while (line < end) {
    const Position position = shape.position(line);
    const std::int64_t columns = lesser(shape.inner - position.inner, end - line);
    for (int i = 0; i < tile.count; ++i)
      if (tile.slots[i] != no_label)
        fold_across(pass, position, tile.row(i), columns,
                    tile.table.of<typename Pass::State>(tile.slots[i]) + line);
    line += columns;
  }
}

} // namespace keyfold::detail
