#pragma once

// One core's speed from memory is bound by how many cache lines it has under way. So it asks for
// them early, and does not fetch those that it will overwrite.

#include <keyfold/detail/backend/tuning.hpp>
#include <keyfold/detail/simd/vectors.hpp>

namespace keyfold::detail {

/// Asks a CPU for an item that is soon to be written, or only read, so that other cores may keep it
/// too. It may lie past the end.
template <bool ToWrite = true, class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const T* items,
                                          [[maybe_unused]] std::uint64_t index) {
#if defined(__GNUC__) && !defined(KEYFOLD_DEVICE_CODE)
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(items) + index * sizeof(T);
  __builtin_prefetch(bit_cast<const void*>(address), ToWrite ? 1 : 0);
  asm volatile(""); // or g++ takes a caller that does nothing else for useless, and drops it
#endif
}

/// Asks for the cache lines of so many bytes, as far as the second cache. Any address will do.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_bytes([[maybe_unused]] std::uintptr_t address,
                                                [[maybe_unused]] int bytes) {
#if defined(__GNUC__) && !defined(KEYFOLD_DEVICE_CODE)
  for (int offset = 0; offset < bytes; offset += CoreTuning::cache_line)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array
    __builtin_prefetch(reinterpret_cast<const void*>(address + offset), 0, 2);
  asm volatile(""); // or g++ takes a caller that does nothing else for pure, and drops it
#endif
}

/// AMD's cores get more from one stream than from several pages in turn.
KOKKOS_FORCEINLINE_FUNCTION bool prefers_one_stream() {
#ifdef KEYFOLD_VECTORS
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

/// Asks for what lies ahead in an array that is read from front to back.
template <class T>
class ReadAhead {
  static constexpr int size = sizeof(T);
  static constexpr int page = CoreTuning::page;
  static constexpr int pages = CoreTuning::pages_at_once;
  static constexpr std::uintptr_t window = pages * page;
  static constexpr int turn = greater(
      int{CoreTuning::cache_line}, lesser(word_rows*(size & -size), int{CoreTuning::turn_bytes}));

public:
  ReadAhead() = default;
  /// For an array that goes on for `left` items or more, in a call that reads `in_all`.
  KOKKOS_FORCEINLINE_FUNCTION ReadAhead(std::int64_t left, std::int64_t in_all)
      : pays_(in_all > CoreTuning::within_cache / size),
        in_one_stream_(prefers_one_stream()),
        goes_far_(left >= std::int64_t{2 * window} / size) {}

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const T* items, int count = word_rows) const {
    const char* const bytes = reinterpret_cast<const char*>(items);
    for (int offset = 0; pays_ && offset < count * size; offset += turn) {
      if (in_one_stream_)
        for (int line = 0; line < turn; line += CoreTuning::cache_line)
          prefetch<false>(bytes, offset + line + CoreTuning::stream_lead_bytes);
      else
        across_pages(reinterpret_cast<std::uintptr_t>(bytes) + offset);
    }
  }

private:
  /// While one window of pages is read in order, the next is asked for across its pages, which
  /// keeps the hardware's prefetcher at work in all of them. Near the end it is just a page on.
  KOKKOS_FORCEINLINE_FUNCTION void across_pages(std::uintptr_t here) const {
    const std::uintptr_t turns = here % window / turn;
    const std::uintptr_t across = turns % pages * page + turns / pages * turn;
    prefetch_bytes(goes_far_ ? here - here % window + window + across : here + page, turn);
  }

  bool pays_ = false;
  bool in_one_stream_ = false;
  bool goes_far_ = false;
};

/// Whether results may pass the caches by, in a call that reads so many items of T.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_beyond_caches(std::int64_t items) {
  return items >= CoreTuning::beyond_caches / std::int64_t{sizeof(T)};
}

/// The rows of a line as a plain array of T, or null if they are not one.
template <class T, class Line>
KOKKOS_FORCEINLINE_FUNCTION T* array_of([[maybe_unused]] const Line& line) {
  if constexpr (requires { requires std::is_same_v<decltype(line.packed()), T*>; })
    return line.packed();
  else
    return nullptr;
}

/// Fills an array from front to back. If it `streams`, whole cache lines go straight to memory.
/// Part of one would cost far more that way, so it waits for the rest.
class ArrayWriter {
  static constexpr std::size_t line = CoreTuning::cache_line;

public:
  KOKKOS_FUNCTION ArrayWriter(void* to, bool streams)
      : to_(static_cast<char*>(to)), streams_(streams) {}
  ArrayWriter(const ArrayWriter&) = delete;
  ArrayWriter& operator=(const ArrayWriter&) = delete;

  KOKKOS_FUNCTION ~ArrayWriter() {
    store(waiting_, waiting_bytes_);
#ifdef KEYFOLD_VECTORS
    if (has_streamed_)
      _mm_sfence(); // or else other threads might not see those lines
#endif
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void write(const T* items, std::size_t count) {
    const char* const from = reinterpret_cast<const char*>(items);
    if (streams_)
      write_by_lines(from, count * sizeof(T));
    else
      store(from, count * sizeof(T));
  }

  /// Stops at the edge of a cache line, which is cheaper. Returns how many items it has taken.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION int write_most(const T* items, int count) {
    const auto end = reinterpret_cast<std::uintptr_t>(to_) + waiting_bytes_ + count * sizeof(T);
    count = greater(count - static_cast<int>(end % line / sizeof(T)), 0);
    write(items, count);
    return count;
  }

private:
  KOKKOS_FUNCTION void write_by_lines(const char* from, std::size_t bytes) {
    std::size_t done = lesser<std::size_t>(bytes, -reinterpret_cast<std::uintptr_t>(to_) % line);
    store(from, done);
    if (waiting_bytes_ > 0) {
      done = lesser(bytes, line - waiting_bytes_);
      hold(from, done);
      if (waiting_bytes_ < line)
        return;
      stream(waiting_, line);
      waiting_bytes_ = 0;
    }
    const std::size_t whole = (bytes - done) / line * line;
    stream(from + done, whole);
    done += whole;
    hold(from + done, bytes - done);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const char* from, std::size_t bytes) {
    if (bytes > 0)
      memcpy(to_, from, bytes);
    to_ += bytes;
  }

  KOKKOS_FORCEINLINE_FUNCTION void hold(const char* from, std::size_t bytes) {
    if (bytes > 0)
      memcpy(waiting_ + waiting_bytes_, from, bytes);
    waiting_bytes_ += bytes;
  }

  KOKKOS_FORCEINLINE_FUNCTION void stream(const char* from, std::size_t bytes) {
#ifdef KEYFOLD_VECTORS
    char* const to = std::exchange(to_, to_ + bytes);
    for (std::size_t done = 0; done < bytes; done += sizeof(__m128i))
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
    has_streamed_ |= bytes > 0;
#else
    store(from, bytes);
#endif
  }

  char* to_;
  bool streams_;
  [[maybe_unused]] bool has_streamed_ = false;
  std::size_t waiting_bytes_ = 0;
  char waiting_[line] = {};
};

} // namespace keyfold::detail
