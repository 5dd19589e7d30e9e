#pragma once

// A key's *code* is an unsigned integer that sorts as the key does.

#include <keyfold/detail/arguments/lines.hpp>
#include <keyfold/detail/base/transfer.hpp>
#include <keyfold/detail/keys/chunks.hpp>
#include <keyfold/workspace.hpp>

#include <algorithm>
#include <vector>

namespace keyfold::detail {

template <class T>
concept GroupKey = sizeof(T) <= 8 && (std::is_integral_v<T> || Floating<T>);

template <class Key>
using CodeOf = std::conditional_t<sizeof(Key) <= 4, std::uint32_t, std::uint64_t>;

template <class Code>
inline constexpr Code sign_bit = Code{1} << (8 * sizeof(Code) - 1);

/// -0 has the code of 0, and every NaN the highest.
template <GroupKey Key>
KOKKOS_FORCEINLINE_FUNCTION CodeOf<Key> encode(Key key) {
  using Code = CodeOf<Key>;
  if constexpr (Floating<Key>) {
    const auto number = convert<Arithmetic<Key>>(key);
    const auto bits = bit_cast<Code>(number);
    return is_nan(number) ? ~Code{0} : bits > sign_bit<Code> ? ~bits : bits | sign_bit<Code>;
  } else {
    return convert<Code>(key) ^ (std::is_signed_v<Key> ? sign_bit<Code> : 0);
  }
}

template <GroupKey Key>
KOKKOS_FORCEINLINE_FUNCTION Key decode(CodeOf<Key> code) {
  using Code = CodeOf<Key>;
  if constexpr (Floating<Key>)
    return convert<Key>(
        bit_cast<Arithmetic<Key>>(code >= sign_bit<Code> ? code ^ sign_bit<Code> : ~code));
  else
    return static_cast<Key>(code ^ (std::is_signed_v<Key> ? sign_bit<Code> : 0));
}

/// The codes that are in no group. The usual single one needs no memory. Several are a hash set
/// with linear probing, so sparse that most searches end at once. Its empty cells hold `first`.
template <class Code>
struct DroppedCodes {
  std::int64_t count = 0;
  Code first = 0;
  const Code* cells = nullptr;
  std::uint32_t homes = 0; ///< The cells at which a search may start. An empty one ends the array.

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t home_of(Code code) const {
    return static_cast<std::uint32_t>(hash(code) * std::uint64_t{homes} >> 32);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is(Code code) const { return (count == 1) & (code == first); }
  KOKKOS_FORCEINLINE_FUNCTION bool has(Code code) const {
    if (count <= 1)
      return is(code);
    const Code* cell = cells + home_of(code);
    while ((*cell != code) & (*cell != first))
      ++cell;
    return *cell == code;
  }
};

/// A copy in the work space. Waits.
template <class Exec, class Code>
const Code* upload_dropped(const Exec& exec, const std::vector<Code>& codes,
                           const Workspace& workspace) {
  Code* const all = reserve<Code>(workspace, Buffer::dropped, exec, std::ssize(codes));
  upload(exec, codes, all);
  return all;
}

template <class Exec, class Key>
DroppedCodes<CodeOf<Key>> list_dropped(const Exec& exec, const std::vector<Key>& keys,
                                       const Workspace& workspace) {
  using Code = CodeOf<Key>;
  std::vector<Code> codes(Floating<Key> ? 1 : 0, ~Code{0});
  for (const Key key : keys)
    codes.push_back(encode(key));
  if (codes.size() <= 1)
    return {std::ssize(codes), codes.empty() ? 0 : codes[0]};

  // Short lists get more room, which they have in the cache.
  const auto count = std::ssize(codes);
  const auto homes = greater(2 * count, lesser<std::int64_t>(32 * count, 1 << 15));
  DroppedCodes<Code> dropped{count, codes[0], nullptr,
                             static_cast<std::uint32_t>(lesser<std::int64_t>(homes, UINT32_MAX))};
  std::vector<Code> cells(dropped.homes + count, dropped.first);
  for (const Code code : codes)
    *std::find_if(cells.begin() + dropped.home_of(code), cells.end(),
                  [&](Code held) { return held == code || held == dropped.first; }) = code;
  dropped.cells = upload_dropped(exec, cells, workspace);
  return dropped;
}

/// A vector of keys, read as codes.
template <class Keys>
struct KeyCodes {
  using Key = typename Keys::Item;
  using Code = CodeOf<Key>;

  Keys keys;
  std::int64_t rows;
  DroppedCodes<Code> dropped;

  KOKKOS_FORCEINLINE_FUNCTION Code load(std::int64_t row) const {
    return encode<Key>(keys.at({}).load(row));
  }
};

/// The least and the greatest code that is not dropped.
template <class Code>
struct CodeRange {
  Code least;
  Code greatest;

  bool empty() const { return least > greatest; }
};

template <class Exec, class Keys>
struct FindRange {
  using Code = typename KeyCodes<Keys>::Code;
  KeyCodes<Keys> codes;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk, Kokkos::MinMaxScalar<Code>& range) const {
    Code least = range.min_val;
    Code greatest = range.max_val;
    const auto widen = [&](Code code, bool is_dropped) {
      const Code mask = Code{0} - is_dropped;
      least = lesser<Code>(least, code | mask);
      greatest = greater<Code>(greatest, code & ~mask);
    };
    const Chunks<Exec> chunks{0, codes.rows};
    const DroppedCodes<Code> dropped = codes.dropped;
    // Loops of their own, with no masks for a CPU that lacks vectors, and no search to prevent
    // them.
    if (is_cpu<Exec> && dropped.count == 0)
      chunks.visit(chunk, codes, [&](std::int64_t, Code code) { widen(code, false); });
    else if (dropped.count <= 1)
      chunks.visit(chunk, codes, [&](std::int64_t, Code code) { widen(code, dropped.is(code)); });
    else
      chunks.visit(chunk, codes, [&](std::int64_t, Code code) { widen(code, dropped.has(code)); });
    range.min_val = least;
    range.max_val = greatest;
  }
};

/// The range of the codes that are not dropped, which is empty if all are. Waits.
template <class Exec, class Keys>
auto find_range(const Exec& exec, const KeyCodes<Keys>& codes) {
  using Code = typename KeyCodes<Keys>::Code;
  Kokkos::MinMaxScalar<Code> range;
  launch_reduce("keyfold::groups::range", exec, Chunks<Exec>{0, codes.rows}.count(),
                FindRange<Exec, Keys>{codes}, Kokkos::MinMax<Code>(range));
  return CodeRange<Code>{range.min_val, range.max_val};
}

template <class Code, class Offset>
struct WriteOffsets {
  DroppedCodes<Code> dropped;
  Code least;
  Offset none;
  Offset* offsets;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Code code) const {
    offsets[row] = dropped.has(code) ? none : static_cast<Offset>(code - least);
  }
};

/// Writes how far each row's code lies above the least, or `none` if it is dropped.
template <class Exec, class Keys, class Code, class Offset>
void write_offsets(const Exec& exec, const KeyCodes<Keys>& codes, Code least, Offset none,
                   Offset* offsets) {
  visit_rows("keyfold::groups::encode", exec, 0, codes.rows, codes,
             WriteOffsets<Code, Offset>{codes.dropped, least, none, offsets});
}

} // namespace keyfold::detail
