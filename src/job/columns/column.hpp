#pragma once

// Keys, values and weights are all read as columns.

#include "job/columns/block_order.hpp"
#include "job/report/meter.hpp"
#include "runtime/device.hpp"

#include <algorithm>
#include <memory>

namespace keyfold::job {

/// As std::count, in blocks whose sums fit in a byte, so that a vector takes many at a time.
template <class Byte>
std::int64_t count_bytes(const Byte* bytes, std::int64_t size, Byte wanted) {
  constexpr std::int64_t block = 192;
  std::int64_t total = 0;
  for (; size >= block; bytes += block, size -= block) {
    std::uint8_t some = 0;
    for (std::int64_t i = 0; i < block; ++i)
      some += bytes[i] == wanted ? 1 : 0;
    total += some;
  }
  return total + std::count(bytes, bytes + size, wanted);
}

/// Gives any window of some items, and says which of them are missing.
class Column {
public:
  virtual ~Column() = default;

  virtual const Layout& layout() const = 0;
  virtual bool may_be_missing() const = 0;

  /// Writes some rows of a slab as `type`, in the order outer, rows, inner; Scalar::string fills
  /// std::strings. If any may be missing, `missing` gets 1 for those and 0 for the others. Returns
  /// whether any is. The rows must make a box, unless the slab is a single line.
  virtual bool read(const Box& slab, Range rows, Scalar type, void* items,
                    std::uint8_t* missing) = 0;
};

std::unique_ptr<Column> make_source_column(Source source, Layout layout,
                                           std::optional<BlockOrder> order,
                                           std::int64_t band_bytes);

/// The lines of another column, whose items are missing from each line's length on.
class RaggedColumn : public Column {
public:
  /// `lengths` is shaped like the lines, but for axes of extent 1.
  RaggedColumn(std::unique_ptr<Column> whole, Source lengths)
      : whole_(std::move(whole)), source_(std::move(lengths)) {}

  const Layout& layout() const override { return whole_->layout(); }
  bool may_be_missing() const override { return true; }
  bool read(const Box& slab, Range rows, Scalar type, void* items, std::uint8_t* missing) override;

  /// Of a slab's lines. They hold until another slab is asked for.
  const std::vector<std::int64_t>& lengths(const Box& slab);

private:
  std::unique_ptr<Column> whole_;
  Source source_;
  std::optional<Box> slab_;
  std::vector<std::int64_t> lengths_;
};

/// Takes window after window of a column of numbers to the device.
class StagedColumn {
public:
  struct OnDevice {
    const void* numbers = nullptr;
    const std::uint8_t* missing = nullptr; ///< Null if none is.
  };

  StagedColumn(std::unique_ptr<Column> column, Scalar type)
      : column_(std::move(column)),
        type_(type),
        is_one_line_(column_->layout().extents(whole(column_->layout().shape())).lines() == 1) {}

  const Column& column() const { return *column_; }
  Scalar type() const { return type_; }

  /// On the host, beside whatever a GPU is still doing with the window before.
  void read(const Box& slab, Range rows);
  const void* on_host() const { return on_host_; }
  const std::uint8_t* missing_on_host() const { return any_missing_ ? mask_on_host_ : nullptr; }

  /// Starts the copy of what has been read.
  OnDevice upload();

private:
  /// Windows of runs overlap by a row, which is kept so as not to be read and decoded again.
  struct LastRow {
    std::int64_t row;
    bool is_missing;
    std::array<std::byte, 16> number{};
  };

  std::unique_ptr<Column> column_;
  Scalar type_;
  bool is_one_line_;
  std::optional<LastRow> last_;
  runtime::InputBuffer numbers_, missing_;
  const void* on_host_ = nullptr;
  const std::uint8_t* mask_on_host_ = nullptr;
  bool any_missing_ = false;
};

} // namespace keyfold::job
