#pragma once
// From values and a grouping to samples whose codes lie side by side.

#include <keyfold/detail/groups/members.hpp>
#include <keyfold/detail/keys/codes.hpp>
#include <keyfold/detail/selection/select.hpp>

namespace keyfold::detail {

/// Lines of real numbers, read as codes.
template <class Values>
struct EncodedLines {
  using Item = CodeOf<typename Values::Item>;

  template <class Plain>
  struct Line {
    Plain line;

    KOKKOS_FORCEINLINE_FUNCTION Item load(std::int64_t row) const {
      return encode<typename Values::Item>(line.load(row));
    }
  };

  Values values;

  KOKKOS_FORCEINLINE_FUNCTION auto at(const Position& position) const {
    return Line<decltype(values.at(position))>{values.at(position)};
  }

  KOKKOS_FORCEINLINE_FUNCTION auto across(const Position& first, std::int64_t row) const {
    return Line<decltype(row_across(values, first, row))>{row_across(values, first, row)};
  }
};

/// Lines of codes in the shape that a call gives them, perhaps in another order of rows.
template <class AnyLines>
struct CodeSource {
  using Code = typename AnyLines::Item;

  AnyLines lines;
  Shape shape;
  bool adjacent;
  const std::int64_t* order = nullptr;
  std::int64_t first = 0; ///< without an order, the row to begin with
};

/// Copies codes into an array, in tiles that use whole cache lines on both sides.
template <class Exec, class AnyLines>
struct CopyCodes {
  using Code = typename AnyLines::Item;

  static constexpr int tile_rows = is_cpu<Exec> ? 32 : 8;
  static constexpr int tile_lines = is_cpu<Exec> ? 64 : 32;
  static constexpr int stretch_rows = is_cpu<Exec> ? 1024 : 1;

  CodeSource<AnyLines> from;
  Code* to;
  std::int64_t row_step;
  std::int64_t line_step;
  bool in_tiles = from.adjacent && from.shape.inner >= 8;
  std::int64_t tiles_across = divide_up(from.shape.inner, tile_lines);
  std::int64_t stretches = divide_up(from.shape.length, in_tiles ? tile_rows : stretch_rows);

  std::int64_t tasks() const {
    const Shape& shape = from.shape;
    if (!in_tiles)
      return shape.lines * stretches;
    return shape.lines / shape.inner * stretches * tiles_across *
           (is_cpu<Exec> ? 1 : tile_rows * tile_lines);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t row_at(std::int64_t place) const {
    return from.order != nullptr ? from.order[place] : from.first + place;
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_one(std::int64_t line, std::int64_t place) const {
    to[line * line_step + place * row_step] =
        from.lines.at(from.shape.position(line)).load(row_at(place));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t task) const {
    if (in_tiles)
      return copy_tile(task);
    const std::int64_t line = task < stretches ? 0 : task / stretches;
    const std::int64_t first = (task - line * stretches) * stretch_rows;
    if constexpr (is_cpu<Exec>) {
      const auto count =
          static_cast<int>(lesser<std::int64_t>(from.shape.length - first, stretch_rows));
      const auto codes = from.lines.at(from.shape.position(line));
      Code* const stretch = to + line * line_step + first * row_step;
      if (from.order == nullptr && row_step == 1)
        return copy_rows(codes, from.first + first, count, stretch);
      for (int i = 0; i < count; ++i)
        stretch[i * row_step] = codes.load(row_at(first + i));
    } else {
      copy_one(line, first);
    }
  }

  /// A CPU's task is a tile, and a GPU's one of its items.
  KOKKOS_FORCEINLINE_FUNCTION void copy_tile(std::int64_t task) const {
    const Shape& shape = from.shape;
    const std::int64_t tile = is_cpu<Exec> ? task : task / (tile_rows * tile_lines);
    const std::int64_t column = tile % tiles_across * tile_lines;
    const std::int64_t first = tile / tiles_across % stretches * tile_rows;
    const std::int64_t line = tile / tiles_across / stretches * shape.inner + column;
    const auto rows = static_cast<int>(lesser<std::int64_t>(shape.length - first, tile_rows));
    const auto lines = static_cast<int>(lesser<std::int64_t>(shape.inner - column, tile_lines));
    if constexpr (is_cpu<Exec>) {
      Code codes[tile_rows][tile_lines];
      const Position position = shape.position(line);
      for (int row = 0; row < rows; ++row)
        copy_rows(row_across(from.lines, position, row_at(first + row)), 0, lines, codes[row]);
      Code* const corner = to + line * line_step + first * row_step;
      const std::int64_t down = row_step;
      const std::int64_t right = line_step;
      for (int i = 0; i < lines; ++i)
        for (int row = 0; row < rows; ++row)
          corner[i * right + row * down] = codes[row][i];
    } else if (const int row = task % tile_rows, i = task / tile_rows % tile_lines;
               row < rows && i < lines) {
      copy_one(line + i, first + row);
    }
  }
};

/// The lines go one after another, or with `by_rows` the rows do.
template <class Exec, class AnyLines>
void copy_codes(const Exec& exec, const CodeSource<AnyLines>& from, typename AnyLines::Item* to,
                bool by_rows = false) {
  const Shape& shape = from.shape;
  if (shape.length == 0 || shape.lines == 0)
    return;
  const CopyCodes<Exec, AnyLines> kernel{from, to, by_rows ? shape.lines : 1,
                                         by_rows ? 1 : shape.length};
  launch_light("keyfold::select::arrange", exec, kernel.tasks(), kernel);
}

/// Codes that lie row after row, as a source.
template <class Code>
CodeSource<Lines<const Code>> rows_of_codes(const Code* codes, std::int64_t rows,
                                            std::int64_t lines) {
  return {{codes, lines, {1, 0, 0}}, {rows, lines, lines, 1}, true};
}

template <class Code, class Exec>
CodeArrays<Code> reserve_code_arrays(const Exec& exec, std::int64_t count,
                                     const Workspace& workspace) {
  return {reserve<Code>(workspace, Buffer::arranged, exec, count),
          reserve<Code>(workspace, Buffer::spare, exec, count)};
}

template <class Code>
struct ArrangedSamples {
  Samples samples;
  CodeArrays<Code> arrays;
};

/// For groups of adjacent rows. `groups` has all but the lines.
template <class Exec, class AnyLines>
auto arrange(const Exec& exec, CodeSource<AnyLines> source, Samples groups,
             const Workspace& workspace, bool by_rows = false) {
  using Code = typename AnyLines::Item;
  source.shape.length = groups.rows;
  groups.lines = source.shape.lines;
  const auto arrays = reserve_code_arrays<Code>(exec, groups.rows * groups.lines, workspace);
  copy_codes(exec, source, arrays.codes, by_rows);
  return ArrangedSamples<Code>{groups, arrays};
}

/// Each piece of a grouping starts after the end before it, or after the rows in no group there.
struct BoundsOfPieces {
  Cuts cuts;
  const std::int64_t* group_of_piece;
  const std::int64_t* after_ends; ///< 0, and then the row after each piece
  std::int64_t* starts;
  std::int64_t* ends;

  KOKKOS_FUNCTION void operator()(std::int64_t piece) const {
    const std::int64_t end = after_ends[piece + 1];
    const std::int64_t group = group_of_piece != nullptr ? group_of_piece[piece] : piece;
    starts[group] = cuts.first_live(after_ends[piece], end);
    ends[group] = end;
  }
};

/// The ranges of rows of a grouping whose lines share their cuts. Empty groups lie at row 0.
template <class Exec>
Samples bounds_of(const Exec& exec, const Grouping& grouping, const Workspace& workspace) {
  const std::int64_t groups = grouping.groups;
  const bool is_plain = grouping.cuts.live == nullptr && grouping.group_of_piece == nullptr &&
                        grouping.pieces == groups;
  auto* const after_ends = reserve<std::int64_t>(workspace, Buffer::bounds, exec,
                                                 groups + 1 + (is_plain ? 0 : 2 * groups));
  if (grouping.pieces > 0)
    gather_first_rows(exec, grouping.cuts, grouping.rows + 1, RowNumbers{}, grouping.pieces + 1,
                      after_ends);
  if (is_plain)
    return {after_ends, after_ends + 1, groups, grouping.rows};
  std::int64_t* const starts = after_ends + groups + 1;
  clear_bytes(exec, starts, 2 * groups * sizeof *starts);
  launch_range(
      "keyfold::select::bounds", exec, grouping.pieces,
      BoundsOfPieces{grouping.cuts, grouping.group_of_piece, after_ends, starts, starts + groups});
  return {starts, starts + groups, groups, grouping.rows};
}

/// One line's codes as rows to deal.
template <class AnyLines>
struct LabelledCodes {
  using Payload = typename AnyLines::Item;

  AnyLines lines;
  Labels labels;

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const { return labels.load(row); }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(Label label) const { return label < labels.slots; }
  KOKKOS_FORCEINLINE_FUNCTION Payload payload(std::int64_t row) const {
    return lines.at({}).load(row);
  }
};

/// For a plan of groups, whose labels are its own. The groups come out end to end. One line is
/// dealt by label. Several are gathered in the plan's sorted order, which is found once for all.
template <class Exec, class AnyLines>
auto arrange(const Exec& exec, CodeSource<AnyLines> source, Members& members,
             bool by_rows = false) {
  using Code = typename AnyLines::Item;
  const Workspace& workspace = members.workspace;
  if (members.labels && source.shape.lines == 1 && members.groups > 0) {
    const auto arrays = reserve_code_arrays<Code>(exec, members.rows, workspace);
    auto* const offsets =
        reserve<std::int64_t>(workspace, Buffer::bounds, exec, members.groups + 1);
    deal_by_label(exec, LabelledCodes<AnyLines>{source.lines, *members.labels}, members.rows,
                  members.labels->slots, arrays.codes, arrays.spare, offsets, workspace);
    return ArrangedSamples<Code>{{offsets, offsets + 1, members.groups, members.rows}, arrays};
  }
  const Order& order = order_of(exec, members);
  source.order = order.rows;
  const Samples groups = order.offsets != nullptr ? Samples{order.offsets, order.offsets + 1,
                                                            members.groups, order.grouping.rows}
                                                  : bounds_of(exec, order.grouping, workspace);
  return arrange(exec, source, groups, workspace, by_rows);
}

} // namespace keyfold::detail
