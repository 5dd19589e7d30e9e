#pragma once

// Reads the bounds of segments from each of the forms in which people keep them.

#include <keyfold/detail/arguments/views.hpp>
#include <keyfold/detail/plan/flag_segments.hpp>

namespace keyfold::detail {

/// Unsigned numbers past 2^63 saturate, so that they are refused for their size and not their sign.
template <class Integer>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t as_row(Integer number) {
  if constexpr (std::is_unsigned_v<Integer>)
    return static_cast<std::int64_t>(lesser<std::uint64_t>(number, highest<std::int64_t>));
  else
    return convert<std::int64_t>(number);
}

/// A sum of row numbers that stops at the ends of the range instead of overflowing.
KOKKOS_FORCEINLINE_FUNCTION std::int64_t add_rows(std::int64_t a, std::int64_t b) {
  return b > 0 ? lesser(a, highest<std::int64_t> - b) + b
               : greater(a, lowest<std::int64_t> - b) + b;
}

/// Copies `count` row numbers and writes `beyond` in the place after them, if asked for more.
template <class Integer>
struct CopyRows {
  StridedLine<const Integer> from;
  std::int64_t count;
  std::int64_t beyond;
  std::int64_t* to;
  std::int64_t shift = 0;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    to[i] = shift <= i && i - shift < count ? as_row(from.load(i - shift)) : beyond;
  }
};

/// Offsets from lengths, counted from `first`.
template <class Integer>
struct SumLengths {
  StridedLine<const Integer> lengths;
  std::int64_t first;
  std::int64_t* offsets;

  // Unsigned, so that an overflow is defined; it then shows as a segment that ends before it
  // starts.
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::uint64_t& total, bool final) const {
    if (i > 0)
      total += as_row(lengths.load(i - 1));
    if (final)
      offsets[i] = static_cast<std::int64_t>(first + total);
  }
};

template <class Start, class Length>
struct AddLengths {
  StridedLine<const Start> starts;
  StridedLine<const Length> lengths;
  Bounds bounds;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i < bounds.count) {
      bounds.starts[i] = as_row(starts.load(i));
      bounds.ends[i] = end(i);
    } else {
      bounds.starts[i] = i > 0 ? end(i - 1) : 0;
    }
  }

  KOKKOS_FUNCTION std::int64_t end(std::int64_t i) const {
    return add_rows(as_row(starts.load(i)), as_row(lengths.load(i)));
  }
};

/// The bounds of segments, in memory of their own.
template <class Exec>
class BoundsStore {
public:
  using View = Kokkos::View<std::int64_t*, typename Exec::memory_space>;

  const View& offsets() const { return offsets_; }
  const View& ends() const { return ends_; }
  Bounds bounds() const {
    return {offsets_.data(), ends_.data(), static_cast<std::int64_t>(ends_.size())};
  }

  /// Makes room for `count` segments, each of which ends where the next starts unless `with_gaps`.
  void resize(const Exec& exec, std::int64_t count, bool with_gaps) {
    resize_within(offset_storage_, offsets_, exec, "keyfold::segments::offsets", count + 1);
    if (with_gaps)
      resize_within(end_storage_, ends_, exec, "keyfold::segments::ends", count);
    else
      ends_ = Kokkos::subview(offsets_, Kokkos::make_pair(std::size_t{1}, offsets_.size()));
  }

  void clear(const Exec& exec) { read_offsets(exec, View()); }

  template <class Offsets>
  void read_offsets(const Exec& exec, const Offsets& offsets) {
    copy(exec, offsets, greater<std::int64_t>(offsets.size(), 1) - 1, 0, 0);
  }

  template <class Starts>
  void read_starts(const Exec& exec, const Starts& starts, std::int64_t last_end) {
    copy(exec, starts, starts.size(), last_end, 0);
  }

  template <class Ends>
  void read_ends(const Exec& exec, const Ends& ends, std::int64_t first_start) {
    copy(exec, ends, ends.size(), first_start, 1);
  }

  template <class Lengths>
  void read_lengths(const Exec& exec, const Lengths& lengths, std::int64_t first_start) {
    resize(exec, lengths.size(), false);
    launch_scan("keyfold::segments::read", exec, offsets_.size(),
                SumLengths<item_of<Lengths>>{only_line(lengths), first_start, offsets_.data()});
  }

  template <class Starts, class Lengths>
  void read_starts_and_lengths(const Exec& exec, const Starts& starts, const Lengths& lengths) {
    require(starts.size() == lengths.size(), "keyfold::make_segments: starts has ", starts.size(),
            " items, but lengths has ", lengths.size());
    resize(exec, starts.size(), true);
    launch_range("keyfold::segments::read", exec, offsets_.size(),
                 AddLengths<item_of<Starts>, item_of<Lengths>>{only_line(starts),
                                                               only_line(lengths), bounds()});
  }

private:
  template <class Rows>
  void copy(const Exec& exec, const Rows& rows, std::int64_t count, std::int64_t beyond,
            std::int64_t shift) {
    resize(exec, count, false);
    launch_light("keyfold::segments::read", exec, count + 1,
                 CopyRows<item_of<Rows>>{only_line(rows), static_cast<std::int64_t>(rows.size()),
                                         beyond, offsets_.data(), shift});
  }

  View offset_storage_;
  View offsets_;
  View end_storage_;
  View ends_;
};

} // namespace keyfold::detail
