// What a compiler cannot vectorise by itself, written once for the `Vectors` of any instruction
// set. It is part of each one's namespace; see vectors.hpp.

/// A running sum that takes a word of rows at a time, and starts again after each end.
template <class State>
class VectorSum {
  using Sums = Vectors<State>;
  using Vector = typename Sums::Vector;

public:
  KOKKOS_FORCEINLINE_FUNCTION explicit VectorSum(State earlier)
      : carry_(Vector{} + static_cast<typename Sums::Lane>(earlier)) {}

  /// Stages the sum of each piece that ends in a word, and returns the end of those.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION State* reduce(const Value* values, FlagWord ends, State* staged) {
    carry_ = Sums::sweep(values, ends, carry_, [&](int row, Vector inclusive, auto /*other*/) {
      staged = Sums::append(inclusive, ends >> row, staged);
    });
    return staged;
  }

  template <bool Exclusive, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void scan(const Value* values, FlagWord ends, State* sums) {
    carry_ = Sums::sweep(values, ends, carry_, [&](int row, Vector inclusive, auto exclusive) {
      const Vector chosen = Exclusive ? exclusive() : inclusive;
      memcpy(sums + row, &chosen, sizeof chosen);
    });
  }

  /// Takes a word in which nothing ends, for far less. `settle` must come before any other call.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Value* values) {
    Vector sum = Sums::load(values);
    for (int row = Sums::lanes; row < word_rows; row += Sums::lanes)
      sum += Sums::load(values + row);
    spread_ += sum;
  }
  KOKKOS_FORCEINLINE_FUNCTION void settle() {
    carry_ += Sums::total(spread_);
    spread_ = Vector{};
  }

  /// Of the rows since the last end.
  KOKKOS_FORCEINLINE_FUNCTION State tail() const { return static_cast<State>(carry_[0]); }

private:
  Vector carry_;    ///< the same in all lanes
  Vector spread_{}; ///< further rows since the last end, whose lanes are yet to be added up
};

struct Loops {
  static constexpr int vector_bytes = sizeof(Vectors<double>::Vector);

  /// Flags the keys that differ from the next, in so many words of rows. Returns how many do.
  template <class Key, class Equal>
  static int flag_changes(const Key* keys, const Equal& equal, int words, ReadAhead<Key> read_ahead,
                          FlagWord* ends) {
    int changes = 0;
    for (int word = 0; word < words; ++word, keys += word_rows) {
      read_ahead(keys);
      unsigned char differs[word_rows];
      for (int row = 0; row < word_rows; ++row)
        differs[row] = equal(keys[row], keys[row + 1]) ? 0 : 1;
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(differs));
      ends[word] = _mm256_movemask_epi8(_mm256_slli_epi64(bytes, 7));
      changes += count_set(ends[word]);
    }
    return changes;
  }

  /// Copies the flagged items of so many words of rows, and returns the end of the copies.
  template <class T>
  static T* append_flagged(const T* items, const FlagWord* flags, int words,
                           ReadAhead<T> read_ahead, T* out) {
    for (int word = 0; word < words; ++word, items += word_rows) {
      read_ahead(items);
      const FlagWord own = flags[word];
      for (int row = 0; row < word_rows; row += Vectors<T>::lanes)
        out = Vectors<T>::append(Vectors<T>::load(items + row), own >> row, out);
    }
    return out;
  }

  /// Stages the sum of each piece that ends in a tile of whole words, and then that of its tail.
  template <class Tile, class State>
  static void sum_pieces(const Tile& tile, State* staged) {
    const auto* const values = tile.values;
    const auto read_ahead = tile.read_ahead;
    const int rows = tile.rows;
    // Between pieces of one length the branches are foreseen, so each is worth a loop of its own.
    if (tile.is_regular && tile.pieces * CoreTuning::min_regular_rows <= rows &&
        tile.pieces * CoreTuning::max_regular_rows >= rows) {
      int asked = 0;
      tile.for_each_piece([&](int begin, int end) {
        for (; asked < end; asked += word_rows)
          read_ahead(values + asked);
        *staged++ = sum_of_rows<State>(values, begin, end, rows);
      });
      return;
    }
    VectorSum<State> sum(0);
    if (tile.pieces * word_rows >= rows) { // too many to guess which words have none
      for (int row = 0; row < rows; row += word_rows) {
        read_ahead(values + row);
        staged = sum.reduce(values + row, tile.ends[row / word_rows], staged);
      }
    } else {
      for (int row = 0; row < rows; row += word_rows) {
        read_ahead(values + row);
        if (const FlagWord ends = tile.ends[row / word_rows]; ends == 0) {
          sum.add(values + row);
        } else {
          sum.settle();
          staged = sum.reduce(values + row, ends, staged);
        }
      }
      sum.settle();
    }
    *staged = sum.tail();
  }

  /// Writes the running sums of a tile's first `rows`, which are whole words, and returns the sum
  /// since the last end. It calls `done_before(row)` as it goes.
  template <bool Exclusive, class Tile, class State, class Progress>
  static State scan_words(const Tile& tile, int rows, State state, State* sums,
                          Progress done_before) {
    const auto* const values = tile.values;
    const auto read_ahead = tile.read_ahead;
    VectorSum<State> sum(state);
    for (int row = 0; row < rows; row += word_rows) {
      read_ahead(values + row);
      sum.template scan<Exclusive>(values + row, tile.ends[row / word_rows], sums + row);
      done_before(row);
    }
    return sum.tail();
  }

  /// Calls `add(sums, x)` for the values times `scale`, as vectors of doubles of which the last is
  /// filled up with zeros, and adds up the lanes. Returns the high word of the largest magnitude.
  template <int K, class Value, class Add>
  static std::int32_t sum_scaled(std::uint64_t (&sums)[K], const Value* values, int count,
                                 double scale, ReadAhead<Value> read_ahead, const Add& add) {
    using Doubles = Vectors<double>;
    using Digits = VectorOf<std::uint64_t, vector_bytes>;
    using Words = VectorOf<std::uint32_t, vector_bytes>;
    typename Digits::Vector digits[K] = {};
    typename Words::Vector largest{};
    const auto take = [&](typename Doubles::Vector x) {
      const auto magnitudes = reinterpret_cast<typename Digits::Vector>(x) & 0x7fffffff00000000U;
      largest = Words::larger(largest, reinterpret_cast<typename Words::Vector>(magnitudes));
      add(digits, x * scale);
    };
    int row = 0;
    for (; row + word_rows <= count; row += word_rows) {
      read_ahead(values + row);
      for (int offset = 0; offset < word_rows; offset += Doubles::lanes)
        take(Doubles::load(values + row + offset));
    }
    read_ahead(values + row);
    for (; row < count; row += Doubles::lanes)
      take(Doubles::load_first(values + row, count - row));
    for (int k = 0; k < K; ++k)
      sums[k] = Digits::total(digits[k])[0];
    return static_cast<std::int32_t>(Words::greatest(largest)[0]);
  }

private:
  /// The sum of the rows from `begin` to `end`. It may read any of the first `rows`.
  template <class State, class Value>
  KOKKOS_FORCEINLINE_FUNCTION static State sum_of_rows(const Value* values, int begin, int end,
                                                       int rows) {
    using Sums = Vectors<State>;
    typename Sums::Vector sums{};
    for (; begin + Sums::lanes <= end; begin += Sums::lanes)
      sums += Sums::load(values + begin);
    if (begin < end) {
      const int first = lesser(begin, rows - Sums::lanes);
      sums +=
          Sums::between(Sums::load(values + first), begin - first, end - first, Sums::each_lane);
    }
    return static_cast<State>(Sums::total(sums)[0]);
  }
};
