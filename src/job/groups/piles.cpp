#include "job/groups/piles.hpp"

#include <cstring>

namespace keyfold::job {

Piles::Piles(OrderStatistics& statistics, const runtime::WindowShape& slab, int key_words,
             std::int64_t window_rows, std::int64_t most_rows)
    : statistics_(statistics),
      slab_(slab),
      key_words_(key_words),
      row_bytes_(slab.lines() * statistics.selector().code_bytes()),
      heap_capacity_(
          larger(window_rows,
                 std::min(most_rows, statistics.work_bytes() /
                                         statistics.selector().heap_row_bytes(slab.lines())))) {
  statistics.store().truncate(0);
  statistics.selector().release();
  statistics.selector().begin_heap(heap_capacity_, slab.lines());
}

// A heap that stays in the cache is sorted faster, but each pile has to list its groups.
bool Piles::is_full(std::int64_t more_rows, std::int64_t groups) const {
  const std::int64_t enough = larger(8 * statistics_.batch() / slab_.lines(), 16 * groups);
  return heap_rows_ + more_rows > heap_capacity_ || heap_rows_ >= enough;
}

void Piles::add(const runtime::Values& values, const runtime::GroupTable& table) {
  statistics_.selector().heap_up(values, table.labels());
  heap_rows_ += values.numbers.rows();
}

void Piles::set_aside(runtime::GroupTable& table) {
  runtime::Selector& selector = statistics_.selector();
  OverflowBuffer& store = statistics_.store();
  if (std::exchange(heap_rows_, 0) == 0 || table.size() == 0)
    return selector.begin_heap(heap_capacity_, slab_.lines());
  const std::span offsets = selector.sort_heap(table.sorted_labels(), table.size());
  const Range codes = store.append(selector.download());
  const std::int64_t portion = larger(1, statistics_.batch() / (key_words_ + 2));
  std::vector<runtime::KeyWord> keys, list;
  for (std::int64_t first = 0; first < table.size(); first += portion) {
    const std::int64_t count = std::min(portion, table.size() - first);
    keys.resize(count * key_words_);
    runtime::copy_to_host(keys.data(), table.sorted_keys(first, count),
                          keys.size() * sizeof keys[0]);
    list.clear();
    for (std::int64_t i = 0; i < count; ++i) {
      const auto before = static_cast<runtime::KeyWord>(offsets[first + i]);
      const runtime::KeyWord rows = offsets[first + i + 1] - before;
      if (rows == 0)
        continue;
      list.insert(list.end(), &keys[i * key_words_], &keys[i * key_words_] + key_words_);
      list.insert(list.end(), {rows, before});
    }
    store.append(std::as_bytes(std::span(list)));
  }
  piles_.push_back({{codes.end, store.size()}, codes});
}

void Piles::deal(const Context& context, const transport::Splitters& splitters) {
  const Communicator& comm = context.comm;
  OverflowBuffer& store = statistics_.store();
  statistics_.selector().release();
  std::vector<Pile> own = std::exchange(piles_, {});
  own.resize(join_all(comm, std::int64_t{std::ssize(own)}, larger));
  std::vector<runtime::KeyWord> entry(key_words_ + 2);
  Bytes room;
  const auto exchange = [&](Range bytes, const std::vector<std::int64_t>& going,
                            std::int64_t item_bytes) {
    const auto items = [&](std::int64_t first, std::int64_t count) {
      return Range{bytes.begin + first * item_bytes, bytes.begin + (first + count) * item_bytes};
    };
    std::vector<Range> arrived = store.exchange(going, item_bytes, statistics_.batch() * 8,
                                                [&](std::int64_t first, std::int64_t count) {
                                                  return store.read(items(first, count), room);
                                                });
    arrived[comm.rank()] =
        items(std::reduce(going.begin(), going.begin() + comm.rank()), going[comm.rank()]);
    return arrived;
  };

  for (const Pile& pile : own) {
    const auto read_entry = [&](std::int64_t index) {
      const std::int64_t first = pile.list.begin + index * entry_bytes();
      store.copy({first, first + entry_bytes()}, reinterpret_cast<std::byte*>(entry.data()));
      return entry.data();
    };
    const std::int64_t entries = pile.list.size() / entry_bytes();
    const auto rows_before = [&](std::int64_t index) {
      return index < entries ? static_cast<std::int64_t>(read_entry(index)[key_words_ + 1])
                             : pile.codes.size() / row_bytes_;
    };
    std::vector<std::int64_t> keys, rows;
    context.meter.agree(Phase::merge, [&] {
      keys = count_between({key_words_, entries, read_entry}, splitters);
      for (std::int64_t first = 0; const std::int64_t count : keys) {
        rows.push_back(rows_before(first + count) - rows_before(first));
        first += count;
      }
    });
    const std::vector<Range> lists = exchange(pile.list, keys, entry_bytes());
    const std::vector<Range> codes = exchange(pile.codes, rows, row_bytes_);
    for (int rank = 0; rank < comm.size(); ++rank)
      if (lists[rank].size() > 0)
        piles_.push_back({lists[rank], codes[rank]});
  }
}

void Piles::open(std::int64_t buffer_bytes) {
  statistics_.selector().release();
  portion_ = std::clamp<std::int64_t>(buffer_bytes / (2 * std::ssize(piles_) + 1), entry_bytes(),
                                      larger(entry_bytes(), 1 << 18));
  cursors_.reserve(piles_.size());
  for (const auto& [list, codes] : piles_)
    queue(cursors_.emplace_back(
        Cursor{{list}, {codes}, std::vector<runtime::KeyWord>(key_words_ + 2)}));
}

void Piles::take(Reader& reader, std::int64_t bytes, std::byte* to) const {
  while (bytes > 0) {
    if (reader.at_hand.empty()) {
      const Range portion{reader.unread.begin,
                          std::min(reader.unread.begin + portion_, reader.unread.end)};
      reader.at_hand = statistics_.store().read(portion, reader.room);
      reader.unread.begin = portion.end;
    }
    const std::int64_t some = std::min<std::int64_t>(bytes, std::ssize(reader.at_hand));
    std::memcpy(std::exchange(to, to + some), reader.at_hand.data(), some);
    reader.at_hand = reader.at_hand.subspan(some);
    bytes -= some;
  }
}

// Of two entries with one key, either may come first.
bool Piles::comes_later(const Cursor* a, const Cursor* b) const {
  for (int word = 0; word < key_words_; ++word)
    if (a->entry[word] != b->entry[word])
      return a->entry[word] > b->entry[word];
  return false;
}

void Piles::queue(Cursor& cursor) {
  if (cursor.list.at_hand.empty() && cursor.list.unread.size() == 0)
    return;
  take(cursor.list, entry_bytes(), reinterpret_cast<std::byte*>(cursor.entry.data()));
  queue_.push_back(&cursor);
  std::ranges::push_heap(queue_, std::bind_front(&Piles::comes_later, this));
}

template <class Use>
void Piles::take_group(std::int64_t rows, Use use) {
  while (rows > 0) {
    std::ranges::pop_heap(queue_, std::bind_front(&Piles::comes_later, this));
    Cursor& cursor = *queue_.back();
    queue_.pop_back();
    const auto own = static_cast<std::int64_t>(cursor.entry[key_words_]);
    use(cursor.codes, own);
    rows -= own;
    queue(cursor);
  }
}

void Piles::answer(std::span<const std::int64_t> row_counts) {
  const std::int64_t batch_rows = larger(1, statistics_.batch() / slab_.lines());
  std::byte* const batch = batch_.reserve(batch_rows * row_bytes_);
  statistics_.begin(slab_.with_rows(std::ssize(row_counts)));
  for (std::int64_t group = 0; group < std::ssize(row_counts); ++group) {
    const std::int64_t rows = row_counts[group];
    if (offsets_.back() + rows > batch_rows)
      answer_batch(group);
    if (rows > batch_rows) {
      answer_long(group, rows);
      continue;
    }
    offsets_.push_back(offsets_.back());
    take_group(rows, [&](Reader& codes, std::int64_t own) {
      take(codes, own * row_bytes_, batch + offsets_.back() * row_bytes_);
      offsets_.back() += own;
    });
  }
  answer_batch(std::ssize(row_counts));
}

void Piles::answer_batch(std::int64_t end_group) {
  const std::size_t groups = offsets_.size() - 1;
  if (groups == 0)
    return;
  statistics_.selector().load_rows(batch_.reserve(0), offsets_.back(), slab_.lines());
  statistics_.answer(end_group - static_cast<std::int64_t>(groups),
                     {std::span(offsets_).first(groups), std::span(offsets_).last(groups)});
  offsets_ = {0};
}

void Piles::answer_long(std::int64_t group, std::int64_t rows) {
  const std::int64_t batch_rows = larger(1, statistics_.batch() / slab_.lines());
  const std::int64_t size = statistics_.store().size();
  HeldCodes held = statistics_.hold(slab_.lines());
  take_group(rows, [&](Reader& codes, std::int64_t own) {
    if (slab_.lines() == 1) { // which lies in the store as it should
      const std::int64_t first = codes.unread.begin - std::ssize(codes.at_hand);
      held.add({first, first + own * row_bytes_});
      codes.unread.begin = first + own * row_bytes_;
      codes.at_hand = {};
      return;
    }
    for (std::int64_t some = 0; own > 0; own -= some) {
      some = std::min(own, batch_rows);
      take(codes, some * row_bytes_, batch_.reserve(0));
      statistics_.selector().load_rows(batch_.reserve(0), some, slab_.lines());
      held.append(statistics_.selector().download());
    }
  });
  statistics_.answer(group, held);
  statistics_.store().truncate(size);
}

} // namespace keyfold::job
