// The half of Reader that reads values. The other half, which opens a source, is in reader.cpp.

#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/detail/base/convert.hpp"
#include "hdf5/detail/reader.hpp"

#include <algorithm>

namespace keyfold::hdf5 {
namespace {

// The box on the dataset's own axes, and on those that an array type adds.
std::pair<Box, Box> split_axes(const Box& box, std::size_t array_axes) {
  const auto cut = static_cast<std::ptrdiff_t>(box.start.size() - array_axes);
  return {
      {{box.start.begin(), box.start.begin() + cut}, {box.count.begin(), box.count.begin() + cut}},
      {{box.start.begin() + cut, box.start.end()}, {box.count.begin() + cut, box.count.end()}}};
}

} // namespace

std::int64_t Reader::read(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                          ReadMemory& work) {
  const auto stored = intersect(box, whole(stored_shape_));
  const std::int64_t total = !stored || stored->count != box.count
                                 ? read_padded(box, as, values, missing, work)
                             : categories_ ? read_categories(box, as, values, missing, work)
                                           : read_stored(box, as, values, missing, work);
  file_.require_intact();
  if (total > 0)
    blank_out(as, values, missing, element_count(box.count));
  return total;
}

// What lies past the stored shape is missing.
std::int64_t Reader::read_padded(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                                 ReadMemory& work) {
  const std::int64_t count = element_count(box.count);
  std::fill_n(missing, count, 1);
  const auto stored = intersect(box, whole(stored_shape_));
  if (!stored)
    return count;
  const std::int64_t some = element_count(stored->count);
  void* const read_values = unpadded_.values(as, some);
  std::uint8_t* const marks = unpadded_.marks(some);
  const std::int64_t total = read(*stored, as, read_values, marks, work);
  const Shape from = strides_of(stored->count, 1), to = strides_of(box.count, 1);
  move_values(as, read_values, from, values, to, stored->count);
  move_values(Scalar::uint8, marks, from, missing, to, stored->count);
  return total + count - some;
}

std::int64_t Reader::read_categories(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                                     ReadMemory& work) {
  const std::int64_t count = element_count(box.count);
  auto* const codes = static_cast<std::int64_t*>(codes_.values(Scalar::int64, count));
  const std::int64_t total = read_stored(box, Scalar::int64, codes, missing, work);
  categories_->look_up(codes, total > 0 ? missing : nullptr, count, as, values);
  return total;
}

std::int64_t Reader::read_stored(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                                 ReadMemory& work) {
  const auto [records, items] = split_axes(box, field_->shape().size());
  if (!field_->is_whole_record())
    storage_->prepare(records, *field_, work);

  // Slabs bound the buffers. Of an array in a record, all is read for any part.
  const std::int64_t excess = element_count(field_->shape()) / element_count(items.count);
  const std::int64_t bytes_each =
      field_->string_format().is_variable() ? 512 : std::max(field_->value_bytes(), characters_);
  // Values that need no work are read in one piece, so that each thread fills one stretch of them.
  const bool as_stored = storage_->reads_in_place() && field_->is_whole_record() &&
                         items.count == field_->shape() && field_->is_native() &&
                         as == decoding_.stored && as != Scalar::string && !decoding_.packed &&
                         !decoding_.marks_missing;
  std::int64_t total = 0;
  for_each_slab(
      box, as_stored ? max_elements : storage_->slab_bytes(work.threads) / bytes_each / excess,
      [&](const Box& slab, std::int64_t before) {
        std::uint8_t* const marks = decoding_.marks_missing ? missing + before : nullptr;
        if (as == Scalar::string)
          total += read_strings(slab, static_cast<std::string*>(values) + before, marks, work);
        else
          total += read_numbers(slab, as, static_cast<std::byte*>(values) + before * size_of(as),
                                marks, work);
      });
  const std::int64_t count = element_count(box.count);
  if (mask_) {
    mask_->read(box, Scalar::boolean, missing, nullptr, work);
    total = std::count(missing, missing + count, 1);
  } else if (description_.can_be_missing && !decoding_.marks_missing) {
    std::fill_n(missing, count, 0);
  }
  return total;
}

// Returns `room` if one was given. Otherwise there is space for the values to become native.
std::byte* Reader::read_packed(const Box& box, std::byte* room, ReadMemory& work) {
  const auto [records, items] = split_axes(box, field_->shape().size());
  const std::int64_t bytes = field_->value_bytes();
  if (room == nullptr)
    room =
        work.packed.reserve(element_count(box.count) * std::max(bytes, size_of(decoding_.stored)));
  if (items.count == field_->shape()) {
    storage_->read(records, *field_, room, work);
    return room;
  }
  Shape all = records.count;
  all.insert(all.end(), field_->shape().begin(), field_->shape().end());
  std::byte* const untrimmed = work.untrimmed.reserve(element_count(all) * bytes);
  storage_->read(records, *field_, untrimmed, work);
  copy_strided(untrimmed + offset_of(items.start, strides_of(field_->shape(), bytes)),
               strides_of(all, bytes), room, strides_of(box.count, bytes), box.count, bytes);
  return room;
}

std::int64_t Reader::read_strings(const Box& box, std::string* values, std::uint8_t* missing,
                                  ReadMemory& work) {
  work.strings.release();
  Box stored = box;
  if (characters_ > 0) {
    stored.start.push_back(0);
    stored.count.push_back(characters_);
  }
  const std::byte* const packed = read_packed(stored, nullptr, work);
  const std::vector<std::string>& fills = decoding_.text_fills;
  std::int64_t total = 0;
  for (std::int64_t i = 0, count = element_count(box.count); i < count; ++i) {
    if (characters_ > 0) {
      const std::string_view padded(reinterpret_cast<const char*>(packed) + i * characters_,
                                    characters_);
      values[i] = padded.substr(0, padded.find_last_not_of('\0') + 1);
    } else {
      values[i] = field_->string_format().text(packed + i * field_->value_bytes());
    }
    if (missing != nullptr) {
      missing[i] = std::find(fills.begin(), fills.end(), values[i]) != fills.end() ? 1 : 0;
      total += missing[i];
    }
  }
  return total;
}

std::int64_t Reader::read_numbers(const Box& box, Scalar as, std::byte* values,
                                  std::uint8_t* missing, ReadMemory& work) {
  const std::int64_t count = element_count(box.count);
  const bool in_place = as == decoding_.stored && field_->keeps_size() && !decoding_.packed;
  std::byte* const stored = read_packed(box, in_place ? values : nullptr, work);
  field_->make_native(stored, count);
  const std::int64_t total =
      missing != nullptr ? decoding_.mark_missing(stored, count, missing) : 0;

  if (decoding_.packed) {
    auto* const unpacked = reinterpret_cast<double*>(
        as == Scalar::float64 ? values : work.unpacked.reserve(count * size_of(Scalar::float64)));
    convert(decoding_.stored, stored, Scalar::float64, unpacked, count);
    decoding_.unpack(unpacked, count);
    if (as != Scalar::float64) {
      for (std::int64_t i = 0; total > 0 && i < count; ++i)
        unpacked[i] = missing[i] != 0 ? 0 : unpacked[i];
      convert(Scalar::float64, unpacked, as, values, count);
    }
  } else if (!in_place) {
    convert(decoding_.stored, stored, as, values, count);
  }
  return total;
}

} // namespace keyfold::hdf5
