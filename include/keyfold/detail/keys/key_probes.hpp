#pragma once

// The kernels of a KeyIndex, which look keys up in its cells and enter new ones.
//
// A batch takes one kernel if all its keys are known, and three otherwise:
//
// 1. Each row finds its key's cell. An empty cell is claimed, by a compare-and-swap, with the row's
//    own number, so that the other rows of the batch can compare their keys with that row's. Of
//    several rows with one new key, the first keeps the claim.
// 2. A prefix sum over the rows that hold a claim numbers the new keys, and settles their cells.
// 3. The rows that met a claim take the label that is now in their cell.
//
// No thread waits for another, and labels count keys in the order of their first rows, whichever
// thread came first. So all that is built on them has the same bits on every call.

#include <keyfold/detail/keys/labels.hpp>
#include <keyfold/detail/keys/packed_keys.hpp>

namespace keyfold::detail {

/// In a cell it marks the number of the row that claims it, and in a row's label that of its cell.
inline constexpr Label pending_bit = Label{1} << 31;

KOKKOS_FORCEINLINE_FUNCTION bool is_pending(Label label) {
  return label >= pending_bit && label != no_label;
}

/// Claims a cell that looked empty. Returns no_label if it was, or else the claim that it holds.
KOKKOS_FORCEINLINE_FUNCTION Label claim(Label& cell, Label mine) {
  return Kokkos::atomic_compare_exchange(&cell, no_label, mine);
}

/// For a row whose key equals that of the claim that it has found.
KOKKOS_FORCEINLINE_FUNCTION void keep_first_claim(Label& cell, Label found, Label mine) {
  if (mine < found)
    Kokkos::atomic_fetch_min(&cell, mine);
}

/// Other threads may be claiming the cell. It is then stale only by looking empty or later.
KOKKOS_FORCEINLINE_FUNCTION Label peek(const Label& cell) {
  return *static_cast<const volatile Label*>(&cell);
}

/// What the first kernel adds up: 1 for each new key, and this for each thread that gives up.
inline constexpr std::int64_t gave_up = std::int64_t{1} << 32;

/// Open addressing with linear probing. A cell has its key's word at hand, so that a key of one
/// word costs one cache miss.
struct HashedCells {
  struct alignas(16) Cell {
    KeyWord digest; ///< the key's only word, or else a hash of its words
    Label label;
  };
  static constexpr Cell empty{0, no_label};

  Cell* cells = nullptr; ///< and one past the last, which tells that some thread has given up
  Label count = 0;
  Label longest_search = 0;

  std::int64_t bytes() const { return count * std::int64_t{sizeof(Cell)}; }

  template <class Keys>
  KOKKOS_FORCEINLINE_FUNCTION static KeyWord digest(const Keys& keys, std::int64_t row) {
    KeyWord all = keys.word(row, 0);
    for (int index = 1; index < keys.words; ++index)
      all = (all ^ all >> 32) * 0x9e3779b97f4a7c15U + keys.word(row, index);
    return all;
  }

  template <int Step, class Keys>
  KOKKOS_FORCEINLINE_FUNCTION void find_homes(const Keys& keys, std::int64_t first, int rows,
                                              Label* homes) const {
    for (int i = 0; i < rows; ++i)
      homes[i] = static_cast<Label>(hash(digest(keys, first + i * Step)) * KeyWord{count} >> 32);
  }

  KOKKOS_FORCEINLINE_FUNCTION void expect(Label cell) const { prefetch<false>(cells, cell); }
  KOKKOS_FORCEINLINE_FUNCTION void expect_search(Label cell) const {
    prefetch<false>(cells, cell + 3);
  }
  KOKKOS_FORCEINLINE_FUNCTION Label& label(Label cell) const { return cells[cell].label; }

  /// The label in a row's home cell if that is plainly its key's, and otherwise no_label.
  template <class Keys>
  KOKKOS_FORCEINLINE_FUNCTION Label at_home(const Keys& keys, std::int64_t row, Label home) const {
    const Cell& cell = cells[home];
    return keys.words > 1 ? no_label : cell.label | -Label{cell.digest != keys.word(row, 0)};
  }

  template <class Keys>
  KOKKOS_FUNCTION Label search(const Keys& keys, std::int64_t row, Label mine, Label cell,
                               const PackedKeys& known, std::int64_t& news) const {
    const KeyWord wanted = digest(keys, row);
    for (Label step = 1; step <= longest_search; ++step, cell = cell + 1 < count ? cell + 1 : 0) {
      Label held = peek(label(cell));
      if (held == no_label && (held = claim(label(cell), mine)) == no_label) {
        ++news;
        return pending_bit | cell;
      }
      if (held < pending_bit) {
        if (cells[cell].digest == wanted &&
            (keys.words == 1 || compare_keys(keys, row, known, held) == 0))
          return held;
      } else if (compare_keys(keys, row, keys, row + held - mine) == 0) {
        keep_first_claim(label(cell), held, mine);
        return pending_bit | cell;
      }
      if (step % 16 == 0 && peek(label(count)) != no_label)
        break;
    }
    label(count) = 0;
    news = gave_up;
    return no_label;
  }

  template <class Keys>
  KOKKOS_FORCEINLINE_FUNCTION void settle(Label cell, const Keys& keys, std::int64_t row,
                                          Label settled) const {
    cells[cell] = {digest(keys, row), settled};
  }

  /// Enters a key that no cell has.
  KOKKOS_FORCEINLINE_FUNCTION void enter(Label cell, const PackedKeys& known, Label key) const {
    while (peek(label(cell)) != no_label || claim(label(cell), key) != no_label)
      cell = cell + 1 < count ? cell + 1 : 0;
    cells[cell].digest = digest(known, key);
  }
};

/// One cell for each key of a box that holds all keys so far: no hash, and nothing to compare.
struct DirectCells {
  static constexpr int most_fields = 8;
  struct Side {
    KeyField field;
    KeyWord least;
    Label width;
  };

  Label* cells = nullptr; ///< and one past the last, the home of all keys outside the box
  Label count = 0;
  int fields = 0;
  Side sides[most_fields] = {};

  std::int64_t bytes() const { return count * std::int64_t{sizeof(Label)}; }

  /// A field at a time, in loops that a CPU vectorises.
  template <int Step, class Keys>
  KOKKOS_FORCEINLINE_FUNCTION void find_homes(const Keys& keys, std::int64_t first, int rows,
                                              Label* homes) const {
    const Label outside = count;
    for (int i = 0; i < rows; ++i)
      homes[i] = 0;
    for (int index = 0; index < fields; ++index) {
      const Side side = sides[index];
      for (int i = 0; i < rows; ++i) {
        const KeyWord offset =
            code_in(keys.word(first + i * Step, side.field.word), side.field) - side.least;
        const bool is_inside = (offset < side.width) & (homes[i] != outside);
        homes[i] = is_inside ? homes[i] * side.width + static_cast<Label>(offset) : outside;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void expect(Label cell) const { prefetch<false>(cells, cell); }
  KOKKOS_FORCEINLINE_FUNCTION void expect_search(Label /*cell*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION Label& label(Label cell) const { return cells[cell]; }

  template <class Keys>
  KOKKOS_FORCEINLINE_FUNCTION Label at_home(const Keys& /*keys*/, std::int64_t /*row*/,
                                            Label home) const {
    return cells[home];
  }

  template <class Keys>
  KOKKOS_FUNCTION Label search(const Keys& /*keys*/, std::int64_t /*row*/, Label mine, Label cell,
                               const PackedKeys& /*known*/, std::int64_t& news) const {
    if (cell == count) {
      news = gave_up;
      return no_label;
    }
    Label held = peek(cells[cell]);
    if (held == no_label && (held = claim(cells[cell], mine)) == no_label)
      ++news;
    else
      keep_first_claim(cells[cell], held, mine);
    return pending_bit | cell;
  }

  template <class Keys>
  KOKKOS_FORCEINLINE_FUNCTION void settle(Label cell, const Keys& /*keys*/, std::int64_t /*row*/,
                                          Label settled) const {
    cells[cell] = settled;
  }

  KOKKOS_FORCEINLINE_FUNCTION void enter(Label cell, const PackedKeys& /*known*/, Label key) const {
    cells[cell] = key;
  }
};

/// The rows of one chunk, and the cells at which their searches start. All of those are found
/// first, so that a CPU can ask early for the cells of a table that is out of its cache.
template <class Exec>
struct ChunkHomes {
  static constexpr int most = Chunks<Exec>::rows;
  static constexpr int step = Chunks<Exec>::step;

  std::int64_t first;
  int rows;
  Label homes[most];

  template <class Cells, class Keys>
  KOKKOS_FORCEINLINE_FUNCTION ChunkHomes(const Chunks<Exec>& chunks, std::int64_t chunk,
                                         const Cells& cells, const Keys& keys)
      : first(chunks.begin + chunk / step * step * most + chunk % step),
        rows(static_cast<int>(lesser<std::int64_t>(divide_up(chunks.end - first, step), most))) {
    cells.template find_homes<step>(keys, first, rows, homes);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t row(int i) const { return first + i * step; }
};

/// Calls `visit(i)` for each i below `count`. If `is_far`, `expect(i)` comes some turns before.
template <class Expect, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void visit_ahead(int count, bool is_far, Expect expect, Visit visit) {
  int i = 0;
  if (is_far) {
    for (int early = 0; early < lesser(count, int{rows_ahead}); ++early)
      expect(early);
    for (; i + rows_ahead < count; ++i) {
      expect(i + rows_ahead);
      visit(i);
    }
  }
  for (; i < count; ++i)
    visit(i);
}

/// The rows from `chunks.begin` to `chunks.end` on their way through the three kernels.
template <class Exec, class Cells, class Keys>
struct KeyBatch {
  Chunks<Exec> chunks;
  Cells cells;
  Keys keys;
  Label* labels; ///< of all rows, from row 0 on

  KOKKOS_FORCEINLINE_FUNCTION Label claim_of(std::int64_t row) const {
    return pending_bit | static_cast<Label>(row - chunks.begin);
  }
};

/// Most keys are in their home cells. A loop with no branch takes those. The other rows are then
/// listed, so that their searches neither spoil its predictions nor wait for memory one after
/// another.
template <class Exec, class Batch>
struct LookUpKeysOnCpu {
  Batch batch;
  PackedKeys known;
  bool is_far;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk, std::int64_t& all_news) const {
    const Batch own = batch; // which no store can then be thought to change
    const ChunkHomes<Exec> rows(own.chunks, chunk, own.cells, own.keys);
    visit_ahead(
        rows.rows, is_far, [&](int i) { own.cells.expect(rows.homes[i]); },
        [&](int i) {
          own.labels[rows.row(i)] = own.cells.at_home(own.keys, rows.row(i), rows.homes[i]);
        });
    if (!own.keys.keeps_all())
      for (int i = 0; i < rows.rows; ++i)
        own.labels[rows.row(i)] |= own.keys.keeps(rows.row(i)) ? 0 : no_label;

    std::uint16_t strays[ChunkHomes<Exec>::most];
    int stray_count = 0;
    for (int first = 0; first < rows.rows; first += word_rows) {
      for (FlagWord flags = flag_unlabelled(own.labels, rows, first); flags != 0;
           flags &= flags - 1) {
        const int i = first + first_set(flags);
        strays[stray_count] = static_cast<std::uint16_t>(i);
        stray_count += own.keys.keeps(rows.row(i)) ? 1 : 0;
      }
    }

    std::int64_t news = 0;
    visit_ahead(
        stray_count, is_far, [&](int stray) { own.cells.expect_search(rows.homes[strays[stray]]); },
        [&](int stray) {
          const std::int64_t row = rows.row(strays[stray]);
          if (news < gave_up)
            own.labels[row] = own.cells.search(own.keys, row, own.claim_of(row),
                                               rows.homes[strays[stray]], known, news);
        });
    all_news += news;
  }

  KOKKOS_FORCEINLINE_FUNCTION static FlagWord
  flag_unlabelled(const Label* labels, const ChunkHomes<Exec>& rows, int first) {
    FlagWord flags = 0;
    const auto flag = [&](int count) {
      for (int bit = 0; bit < count; ++bit)
        flags |= labels[rows.row(first + bit)] / pending_bit << bit;
    };
    if (first + word_rows <= rows.rows)
      flag(word_rows); // a fixed number, which a CPU takes as vectors
    else
      flag(rows.rows - first);
    return flags;
  }
};

/// A GPU hides the waits with its many threads, each of which takes one row from start to end.
template <class Batch>
struct LookUpKey {
  Batch batch;
  PackedKeys known;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t place, std::int64_t& all_news) const {
    const std::int64_t row = batch.chunks.begin + place;
    Label label = no_label;
    if (batch.keys.keeps(row) && all_news < gave_up) {
      Label home = 0;
      batch.cells.template find_homes<1>(batch.keys, row, 1, &home);
      label = batch.cells.at_home(batch.keys, row, home);
      if (label >= pending_bit)
        label = batch.cells.search(batch.keys, row, batch.claim_of(row), home, known, all_news);
    }
    batch.labels[row] = label;
  }
};

template <class Exec, class Batch>
struct NumberNewKeys {
  Batch batch;
  KeyWord* known;
  Label first_label;

  KOKKOS_FUNCTION void operator()(std::int64_t place, std::int64_t& before, bool final) const {
    const std::int64_t row = batch.chunks.begin + place;
    const Label cell = batch.labels[row] & ~pending_bit;
    if (is_cpu<Exec> && row + rows_ahead < batch.chunks.end) {
      const Label later = batch.labels[row + rows_ahead];
      batch.cells.expect(is_pending(later) ? later & ~pending_bit : 0);
    }
    if (!is_pending(batch.labels[row]) || batch.cells.label(cell) != batch.claim_of(row))
      return;
    const std::int64_t label = first_label + before++;
    if (!final)
      return;
    batch.cells.settle(cell, batch.keys, row, static_cast<Label>(label));
    for (int index = 0; index < batch.keys.words; ++index)
      known[label * batch.keys.words + index] = batch.keys.word(row, index);
  }
};

template <class Cells>
struct TakeSettledLabels {
  Cells cells;
  Label* labels;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Label label) const {
    if (is_pending(label))
      labels[row] = cells.label(label & ~pending_bit);
  }
};

/// Fills new cells from the keys that are known.
template <class Exec, class Cells>
struct EnterKnownKeys {
  Chunks<Exec> chunks;
  Cells cells;
  PackedKeys known;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk) const {
    const ChunkHomes<Exec> keys(chunks, chunk, cells, known);
    visit_ahead(
        keys.rows, is_cpu<Exec>, [&](int i) { cells.expect(keys.homes[i]); },
        [&](int i) { cells.enter(keys.homes[i], known, static_cast<Label>(keys.row(i))); });
  }
};

} // namespace keyfold::detail
