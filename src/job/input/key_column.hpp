#pragma once

#include "job/columns/column.hpp"
#include "job/problem/problem.hpp"
#include "runtime/keys.hpp"

namespace keyfold::job {

/// One --by or --runs: from its column to its fields of packed keys, and back.
class KeyColumn {
public:
  virtual ~KeyColumn() = default;

  /// The type of its keys in the output.
  const hdf5::Element& element() const { return element_; }

  /// From now on `decode` gives short stand-ins for the few long strings, if it can, and `element`
  /// is as wide as those. Returns the long strings, which those expect end to end.
  virtual std::span<const std::string> use_stand_ins() { return {}; }

  /// Reads the rows' keys, and starts their copy to the device.
  virtual void read(const Box& slab, Range rows) = 0;

  /// The words of the key up to its own last. Those of runs of strings change with each window.
  virtual int end_word() const = 0;

  virtual void pack(runtime::KeyWindow& window) = 0;

  /// For each --drop-key, 1 if it has matched a row so far and otherwise 0. Only for a key of
  /// several columns.
  virtual std::vector<std::int64_t> matched_drops() const = 0;

  struct Decoded {
    Scalar type;
    const void* keys; ///< On the host, until the next call.
  };

  /// `order`, if given, lists `count` of the rows, on the device.
  virtual Decoded decode(const runtime::KeyRows& packed, std::int64_t count,
                         const std::int64_t* order) = 0;

protected:
  hdf5::Element element_;
};

/// Adds the column's fields to `layout`. Collective.
std::unique_ptr<KeyColumn> make_key_column(const Options& options, const KeyOptions& own,
                                           const Source& source, std::unique_ptr<Column> column,
                                           const WindowSize& window_size, Meter& meter,
                                           runtime::KeyLayout& layout);

} // namespace keyfold::job
