#pragma once

#include "job/keys.hpp"

namespace keyfold::job {

/// Whether the key was ever seen to rise or fall from one run to the next.
struct Trend {
  bool rises = false;
  bool falls = false;
};

/// Cuts windows of keys into pieces of runs, one line after another.
///
/// It never looks ahead. A run is known to be over only when another key is seen, so the run of
/// the row before a window always gets the line's first piece, be that empty.
template <class Key>
class RunFinder {
public:
  explicit RunFinder(const Context& context)
      : layout_(context.problem.keys.front().layout), reader_(context, 0) {}

  void restart(const Box& slab, std::int64_t row) {
    slab_ = slab;
    lines_ = layout_.extents(slab).outer;
    before_.assign(lines_, std::nullopt);
    continued_rows_.resize(lines_);
    if (row > 0)
      find({row - 1, row});
  }

  /// Call it for one window after another.
  void find(Range rows) {
    if (rows.size() > 0)
      reader_.read(slab_, rows);
    const auto most = static_cast<std::size_t>(lines_ * (rows.size() + 1) + 1);
    if (starts_.size() < most) {
      starts_.resize(most);
      lengths_.resize(most);
      run_keys_.resize(most);
    }
    size_ = 0;
    gaps_ = false;
    continued_ = before_.front().has_value();
    for (std::int64_t line = 0; line < lines_; ++line)
      find_in_line(line, {line * rows.size(), (line + 1) * rows.size()});
    starts_[size_] = lines_ * rows.size();
  }

  dynamic::Pieces pieces() const {
    return {std::span(starts_).first(size_ + 1), std::span(lengths_).first(size_), gaps_};
  }
  std::span<const Key> run_keys() const { return std::span(run_keys_).first(size_); }
  std::span<const std::int64_t> continued_rows() const { return continued_rows_; }
  const KeyReader<Key>& reader() const { return reader_; }
  Trend trend() const { return trend_; }

  /// Of the first line: whether a run reaches into the window, and whether one may go on past it.
  bool continued() const { return continued_; }
  bool open() const { return before_.front().has_value(); }

private:
  void find_in_line(std::int64_t line, Range items) {
    std::optional<Key>& before = before_[line];
    const std::size_t first = size_;
    if (before) {
      starts_[size_] = items.begin;
      run_keys_[size_++] = *before;
    }
    const std::size_t first_new = size_;
    if (items.size() > 0)
      find_starts(items, before);

    starts_[size_] = items.end;
    for (std::size_t run = first; run < size_; ++run)
      lengths_[run] = starts_[run + 1] - starts_[run];
    continued_rows_[line] = before ? lengths_[first] : 0;
    if (reader_.may_leave_out())
      leave_out(first_new);
    for (std::size_t run = first_new; run < size_; ++run)
      run_keys_[run] = reader_.keys()[starts_[run]];
    follow_trend(first);

    if (items.size() > 0 && reader_.is_left_out(items.end - 1))
      before.reset();
    else if (items.size() > 0)
      before = run_keys_[size_ - 1];
  }

  // Branch-free, since short runs would be mispredicted.
  void find_starts(Range items, const std::optional<Key>& before) {
    const Key* keys = reader_.keys();
    const std::uint8_t* missing = reader_.missing();
    std::int64_t* next = &starts_[size_];
    *next = items.begin;
    next += before != keys[items.begin] || (missing != nullptr && missing[items.begin] != 0);
    if (missing == nullptr) {
#pragma GCC unroll 4
      for (std::int64_t i = items.begin + 1; i < items.end; ++i) {
        const bool differs = keys[i] != keys[i - 1];
        *next = i;
        next += differs;
      }
    } else {
      for (std::int64_t i = items.begin + 1; i < items.end; ++i) {
        *next = i;
        next += keys[i] != keys[i - 1] || missing[i] != missing[i - 1];
      }
    }
    size_ = next - starts_.data();
  }

  void leave_out(std::size_t first) {
    std::size_t kept = first;
    for (std::size_t run = first; run < size_; ++run) {
      starts_[kept] = starts_[run];
      lengths_[kept] = lengths_[run];
      kept += reader_.is_left_out(starts_[run]) ? 0 : 1;
    }
    gaps_ = gaps_ || kept < size_;
    size_ = kept;
  }

  // Equal keys, which rows that are left out can part, count as both.
  void follow_trend(std::size_t first) {
    Trend trend = trend_;
    for (std::size_t run = first + 1; run < size_; ++run) {
      trend.rises |= run_keys_[run] >= run_keys_[run - 1];
      trend.falls |= run_keys_[run] <= run_keys_[run - 1];
    }
    trend_ = trend;
  }

  const Layout& layout_;
  KeyReader<Key> reader_;
  Box slab_;
  std::int64_t lines_ = 1;
  std::vector<std::optional<Key>> before_; ///< Each line's latest key, unless it was left out.
  std::vector<std::int64_t> starts_, lengths_, continued_rows_;
  std::vector<Key> run_keys_;
  std::size_t size_ = 0;
  bool gaps_ = false;
  bool continued_ = false;
  Trend trend_;
};

} // namespace keyfold::job
