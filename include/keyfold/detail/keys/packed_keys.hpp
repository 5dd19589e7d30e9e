#pragma once

// From columns of keys to packed keys, and back.

#include <keyfold/detail/base/key_layout.hpp>
#include <keyfold/detail/keys/codes.hpp>

namespace keyfold::detail {

KOKKOS_FORCEINLINE_FUNCTION KeyWord code_in(KeyWord word, const KeyField& field) {
  return word >> field.shift & field.mask;
}

/// The packed keys of some rows, one after another in the device's memory. Kernels take any *source
/// of keys* that has `words`, `word`, `keeps_all` and `keeps`.
struct PackedKeys {
  const KeyWord* data = nullptr;
  int words = 1;
  const std::uint8_t* left_out = nullptr; ///< not 0 for the rows that are in no group; may be null

  KOKKOS_FORCEINLINE_FUNCTION KeyWord word(std::int64_t row, int index) const {
    return data[row * words + index];
  }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps_all() const { return left_out == nullptr; }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(std::int64_t row) const {
    return keeps_all() || left_out[row] == 0;
  }
};

/// The same where there is one word, which the compiler then knows.
struct OneWordKeys {
  static constexpr int words = 1;
  const KeyWord* data;
  const std::uint8_t* left_out;

  KOKKOS_FORCEINLINE_FUNCTION KeyWord word(std::int64_t row, int /*index*/) const {
    return data[row];
  }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps_all() const { return left_out == nullptr; }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(std::int64_t row) const {
    return keeps_all() || left_out[row] == 0;
  }
};

/// One column of keys as a source, with no packed copy.
template <class Keys>
struct UnpackedKeys {
  static constexpr int words = 1;
  KeyCodes<Keys> codes;

  KOKKOS_FORCEINLINE_FUNCTION KeyWord word(std::int64_t row, int /*index*/) const {
    return codes.load(row);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps_all() const { return codes.dropped.count == 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(std::int64_t row) const {
    return keeps_all() || !codes.dropped.has(codes.load(row));
  }
};

/// Negative, zero or positive, as one key comes before, equals or follows the other.
template <class A, class B>
KOKKOS_FORCEINLINE_FUNCTION int compare_keys(const A& a, std::int64_t row_of_a, const B& b,
                                             std::int64_t row_of_b) {
  for (int index = 0; index < a.words; ++index)
    if (const KeyWord x = a.word(row_of_a, index), y = b.word(row_of_b, index); x != y)
      return x < y ? -1 : 1;
  return 0;
}

template <GroupKey Key>
KeyField add_column(KeyLayout& layout) {
  return layout.add(8 * sizeof(CodeOf<Key>));
}

/// With `OneWord`, a CPU vectorises the loop.
template <bool OneWord>
struct PackCode {
  KeyWord* keys;
  int words;
  KeyField field;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, KeyWord code) const {
    KeyWord& word = keys[OneWord ? row : row * words + field.word];
    const bool begins_word = (field.mask << field.shift >> 63) != 0;
    word = (begins_word ? 0 : word) | code << field.shift;
  }
};

/// Writes a column into its field of packed keys. Columns must come in the order of their fields.
template <class Exec, class Keys>
void pack_column(const Exec& exec, const Keys& column, std::int64_t rows, const KeyField& field,
                 int words, KeyWord* keys) {
  const char* const label = "keyfold::keys::pack";
  const KeyCodes<Keys> codes{column, rows, {}};
  if (words == 1)
    visit_rows(label, exec, 0, rows, codes, PackCode<true>{keys, words, field});
  else
    visit_rows(label, exec, 0, rows, codes, PackCode<false>{keys, words, field});
}

/// One field of packed keys, as a column of unsigned keys.
struct FieldCodes {
  using Item = KeyWord;
  PackedKeys keys;
  KeyField field;
  const std::int64_t* order = nullptr; ///< the key for each row; null if that is the row itself

  KOKKOS_FORCEINLINE_FUNCTION const FieldCodes& at(const Position& /*position*/) const {
    return *this;
  }
  KOKKOS_FORCEINLINE_FUNCTION KeyWord load(std::int64_t row) const {
    return code_in(keys.word(order != nullptr ? order[row] : row, field.word), field);
  }
};

template <class Key, class Out>
struct UnpackCode {
  Out* column;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, KeyWord code) const {
    column[row] = convert<Out>(decode<Key>(static_cast<CodeOf<Key>>(code)));
  }
};

/// Writes the keys of a field that was packed from `Key`s.
template <GroupKey Key, class Exec, class Out>
void unpack_column(const Exec& exec, const FieldCodes& codes, std::int64_t rows, Out* column) {
  visit_rows("keyfold::keys::unpack", exec, 0, rows, codes, UnpackCode<Key, Out>{column});
}

/// The least and the greatest code in a field of at least one key. Waits.
template <class Exec>
CodeRange<KeyWord> find_field_range(const Exec& exec, const PackedKeys& keys, std::int64_t count,
                                    const KeyField& field) {
  return find_range(exec, KeyCodes<FieldCodes>{{keys, field}, count, {}});
}

} // namespace keyfold::detail
