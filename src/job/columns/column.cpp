#include "job/columns/column.hpp"

#include "job/columns/band.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

class SourceColumn : public Column {
public:
  SourceColumn(Source source, Layout layout, std::optional<BlockOrder> order,
               std::int64_t band_bytes)
      : source_(std::move(source)), layout_(std::move(layout)), order_(std::move(order)) {
    if (band_bytes > 0)
      band_.emplace(source_, layout_, band_bytes);
  }

  const Layout& layout() const override { return layout_; }
  bool may_be_missing() const override { return source_.description().can_be_missing; }

  bool read(const Box& slab, Range rows, Scalar type, void* items, std::uint8_t* missing) override {
    const std::int64_t item_bytes = hdf5::memory_bytes(type);
    const runtime::WindowShape window = layout_.extents(slab).with_rows(rows.size());
    bool any_missing = false;
    for (std::int64_t row = rows.begin; row < rows.end;) {
      const Box box = order_ ? order_->next_box(layout_, slab, {row, rows.end})
                             : layout_.window(slab, {row, row + layout_.fit(row, rows.end - row)});
      const std::int64_t box_rows = layout_.extents(box).rows;
      const std::int64_t done = (row - rows.begin) * window.inner;
      std::byte* const to = static_cast<std::byte*>(items) + done * item_bytes;
      std::uint8_t* const marks = may_be_missing() ? missing + done : nullptr;
      any_missing |= window.outer == 1 || box_rows == window.rows
                         ? read_part(box, type, to, marks)
                         : read_into_window(box, window, type, to, marks);
      row += box_rows;
    }
    return any_missing;
  }

private:
  // A box of numbers with only some of a window's rows has a stretch for each outer index.
  bool read_into_window(const Box& box, const runtime::WindowShape& window, Scalar type,
                        std::byte* items, std::uint8_t* missing) {
    const std::int64_t stretch = layout_.extents(box).rows * window.inner;
    const std::int64_t stride = window.rows * window.inner;
    const std::int64_t bytes = size_of(type);
    part_.resize(window.outer * stretch * bytes);
    part_missing_.resize(missing != nullptr ? window.outer * stretch : 0);
    const bool any_missing =
        read_part(box, type, part_.data(), missing != nullptr ? part_missing_.data() : nullptr);
    for (std::int64_t i = 0; i < window.outer; ++i) {
      std::copy_n(part_.data() + i * stretch * bytes, stretch * bytes, items + i * stride * bytes);
      if (missing != nullptr)
        std::copy_n(part_missing_.data() + i * stretch, stretch, missing + i * stride);
    }
    return any_missing;
  }

  bool read_part(const Box& box, Scalar type, void* items, std::uint8_t* missing) {
    if (layout_.is_in_order())
      return read_in_file_order(box, type, items, missing);

    const std::int64_t count = hdf5::element_count(box.count);
    const bool is_text = type == Scalar::string;
    strings_.resize(is_text ? count : 0);
    numbers_.resize(count * size_of(type));
    missing_.resize(missing != nullptr ? count : 0);
    const bool any_missing = read_in_file_order(
        box, type, is_text ? static_cast<void*>(strings_.data()) : numbers_.data(),
        missing != nullptr ? missing_.data() : nullptr);

    const std::vector<std::int64_t>& places = transposer_.places(layout_, box);
    for (std::size_t i = 0; i < strings_.size(); ++i)
      static_cast<std::string*>(items)[i] = std::move(strings_[places[i]]);
    if (!is_text)
      Transposer::from_file_order(places, numbers_.data(), items, size_of(type));
    if (missing != nullptr)
      Transposer::from_file_order(places, missing_.data(), missing, 1);
    return any_missing;
  }

  bool read_in_file_order(const Box& box, Scalar type, void* items, std::uint8_t* missing) {
    return band_ ? band_->read(box, type, items, missing) : source_.read(box, type, items, missing);
  }

  Source source_;
  Layout layout_;
  std::optional<BlockOrder> order_;
  std::optional<Band> band_;
  Bytes part_;
  std::vector<std::uint8_t> part_missing_;
  // In the file's order of axes, if that is another.
  Transposer transposer_;
  Bytes numbers_;
  std::vector<std::string> strings_;
  std::vector<std::uint8_t> missing_;
};

} // namespace

std::unique_ptr<Column> make_source_column(Source source, Layout layout,
                                           std::optional<BlockOrder> order,
                                           std::int64_t band_bytes) {
  return std::make_unique<SourceColumn>(std::move(source), std::move(layout), std::move(order),
                                        band_bytes);
}

bool RaggedColumn::read(const Box& slab, Range rows, Scalar type, void* items,
                        std::uint8_t* missing) {
  const runtime::WindowShape shape = layout().extents(slab).with_rows(rows.size());
  bool any_missing = whole_->read(slab, rows, type, items, missing);
  if (!whole_->may_be_missing())
    std::fill_n(missing, shape.size(), 0);
  const std::vector<std::int64_t>& ends = lengths(slab);
  for (std::int64_t line = 0; line < shape.lines(); ++line) {
    std::uint8_t* const first =
        missing + line / shape.inner * shape.rows * shape.inner + line % shape.inner;
    for (std::int64_t row = larger(ends[line], rows.begin); row < rows.end; ++row)
      first[(row - rows.begin) * shape.inner] = 1;
    any_missing |= ends[line] < rows.end;
  }
  return any_missing;
}

const std::vector<std::int64_t>& RaggedColumn::lengths(const Box& slab) {
  if (slab_ && slab_->start == slab.start && slab_->count == slab.count)
    return lengths_;
  const Shape all_lines = layout().results(whole(layout().shape()), std::nullopt).count;
  const Box lines = layout().results(slab, std::nullopt);
  Box box = whole(source_.shape());
  for (std::size_t from = 0, to = 0; from < all_lines.size(); ++from) {
    if (all_lines[from] == 1)
      continue;
    while (source_.shape()[to] == 1)
      ++to;
    box.start[to] = lines.start[from];
    box.count[to++] = lines.count[from];
  }

  lengths_.resize(hdf5::element_count(box.count));
  const bool is_huge = source_.element().scalar == Scalar::uint64;
  source_.read(box, is_huge ? Scalar::uint64 : Scalar::int64, lengths_.data(), nullptr);
  for (std::int64_t& length : lengths_) {
    if (length < 0 && !is_huge)
      throw Error(source_.label() + " holds the negative length " + std::to_string(length));
    length = length < 0 ? hdf5::max_elements : length;
  }
  slab_ = slab;
  return lengths_;
}

void StagedColumn::read(const Box& slab, Range rows) {
  const std::int64_t count = column_->layout().extents(slab).lines() * rows.size();
  std::byte* const numbers = numbers_.next(count * size_of(type_));
  auto* const missing =
      reinterpret_cast<std::uint8_t*>(missing_.next(column_->may_be_missing() ? count : 0));
  on_host_ = numbers;
  mask_on_host_ = missing;
  any_missing_ = false;
  if (count == 0)
    return;

  const std::int64_t item_bytes = size_of(type_);
  const bool is_masked = column_->may_be_missing();
  const std::int64_t known = last_ && last_->row == rows.begin ? 1 : 0;
  if (known > 0) {
    std::copy_n(last_->number.begin(), item_bytes, numbers);
    any_missing_ = last_->is_missing;
    if (is_masked)
      missing[0] = any_missing_ ? 1 : 0;
  }
  any_missing_ |=
      column_->read(slab, {rows.begin + known, rows.end}, type_, numbers + known * item_bytes,
                    is_masked ? missing + known : nullptr);

  if (is_one_line_) {
    last_ = LastRow{rows.end - 1, is_masked && missing[count - 1] != 0};
    std::copy_n(numbers + (count - 1) * item_bytes, item_bytes, last_->number.begin());
  }
}

StagedColumn::OnDevice StagedColumn::upload() {
  // The mask first, since each upload waits for the one before.
  const void* const missing = any_missing_ ? missing_.upload() : nullptr;
  return {numbers_.upload(), static_cast<const std::uint8_t*>(missing)};
}

} // namespace keyfold::job
