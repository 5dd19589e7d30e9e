#pragma once

// Keys are read as one of four types: int64, uint64, double or string.

#include "job/context.hpp"
#include "job/numbers.hpp"

#include <keyfold/error.hpp>

#include <algorithm>
#include <cmath>

namespace keyfold::job {

/// Calls `visit` with a value of the type that a source's keys are read as.
template <class Visit>
auto with_key_type(const hdf5::Source& source, Visit visit) {
  const hdf5::Scalar scalar = source.element().scalar;
  if (is_complex(scalar))
    throw Error(source.label() + " holds complex numbers, which cannot be keys");
  if (scalar == hdf5::Scalar::string)
    return visit(std::string());
  if (is_float(scalar))
    return visit(double{});
  return scalar == hdf5::Scalar::uint64 ? visit(std::uint64_t{}) : visit(std::int64_t{});
}

/// The key that the text of `--drop-key` stands for, or nothing if no key can equal it.
template <class Key>
std::optional<Key> parse_key(const std::string& text, const hdf5::Source& source) {
  if constexpr (std::is_same_v<Key, std::string>) {
    return text;
  } else {
    const hdf5::Element& element = source.element();
    for (const hdf5::EnumName& name : element.names)
      if (name.name == text)
        return static_cast<Key>(name.value);
    const auto real = parse_number<double>(text);
    detail::require(real.has_value(), "--drop-key ", text, " is not a key of ", source.label(),
                    ", which holds ", to_string(element.scalar));
    if constexpr (std::is_integral_v<Key>) {
      const bool is_whole = std::abs(*real) < 0x1p53 && std::floor(*real) == *real;
      return parse_number<Key>(is_whole ? std::to_string(std::llround(*real)) : text);
    } else if (element.scalar == hdf5::Scalar::float32) {
      return parse_number<float>(text); // 0.1 means the nearest key, as in numpy
    } else {
      return real;
    }
  }
}

/// Reads a window of keys line by line, and knows which ones are left out.
template <class Key>
class KeyReader {
public:
  KeyReader(const Context& context, const Operand& keys) : context_(context), operand_(keys) {
    for (const std::string& text : context.options.grouping.dropped_keys)
      if (const auto key = parse_key<Key>(text, keys.source); key && !is_nan(*key))
        dropped_.push_back(*key);
    std::sort(dropped_.begin(), dropped_.end());
  }

  void read(const Box& slab, Range rows) {
    const Box box = operand_.layout.window(slab, rows);
    const auto size = static_cast<std::size_t>(hdf5::element_count(box.count));
    keys_.resize(std::max(size, keys_.size()));
    if (operand_.source.description().can_be_missing)
      missing_.resize(keys_.size());
    any_missing_ = context_.read(operand_.source, box, hdf5::scalar_of<Key>(), keys_.data(),
                                 missing_.data()) > 0;
    if (operand_.layout.is_in_order())
      return;
    operand_.layout.find_places(box, places_);
    put_in_order(keys_, spare_keys_);
    if (any_missing_)
      put_in_order(missing_, spare_missing_);
  }

  const Key* keys() const { return keys_.data(); }

  /// Null if no key of the window is missing.
  const std::uint8_t* missing() const { return any_missing_ ? missing_.data() : nullptr; }

  bool may_leave_out() const {
    return any_missing_ || std::is_floating_point_v<Key> || !dropped_.empty();
  }

  bool is_left_out(std::int64_t i) const {
    return (any_missing_ && missing_[i] != 0) || is_nan(keys_[i]) ||
           std::binary_search(dropped_.begin(), dropped_.end(), keys_[i]);
  }

private:
  static bool is_nan([[maybe_unused]] const Key& key) {
    if constexpr (std::is_floating_point_v<Key>)
      return std::isnan(key);
    else
      return false;
  }

  template <class T>
  void put_in_order(std::vector<T>& items, std::vector<T>& spare) const {
    spare.resize(items.size());
    for (std::size_t i = 0; i < places_.size(); ++i)
      spare[i] = std::move(items[places_[i]]);
    items.swap(spare);
  }

  const Context& context_;
  const Operand& operand_;
  std::vector<Key> dropped_;
  std::vector<Key> keys_, spare_keys_;
  std::vector<std::uint8_t> missing_, spare_missing_;
  std::vector<std::int64_t> places_;
  bool any_missing_ = false;
};

} // namespace keyfold::job
