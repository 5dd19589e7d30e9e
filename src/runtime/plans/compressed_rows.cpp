// One kernel passes the usual matrix, whose indices ascend within each row. Any other comes to the
// host, which looks for repeats and words the errors.

#include "runtime/plans/compressed_rows.hpp"

#include "runtime/kernels/exec.hpp"
#include "runtime/plans/arrays/convert.hpp"

#include <keyfold/detail/backend/launch.hpp>

#include <algorithm>

namespace keyfold::runtime {

template <class Index>
struct CountDoubtfulRows {
  const std::int64_t* offsets;
  const Index* indices;
  std::int64_t entries;
  std::int64_t columns;
  bool allows_repeats;

  KOKKOS_FUNCTION void operator()(std::int64_t row, std::int64_t& doubtful) const {
    const std::int64_t begin = offsets[row];
    const std::int64_t end = offsets[row + 1];
    bool is_sound = 0 <= begin && begin <= end && end <= entries;
    std::int64_t below = -1;
    for (std::int64_t entry = begin; is_sound && entry < end; ++entry) {
      is_sound = below < indices[entry] && indices[entry] < columns;
      below = allows_repeats ? -1 : indices[entry];
    }
    doubtful += is_sound ? 0 : 1;
  }
};

namespace {

using detail::require;

std::int64_t as_given(std::int64_t number, std::int64_t base) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(number) + base);
}

template <class T>
std::vector<T> items_on_host(const Array& packed) {
  std::vector<T> items(packed.rows());
  if (!items.empty())
    copy_to_host(items.data(), packed.data, items.size() * sizeof(T));
  return items;
}

void check_span(const char* call, const CompressedRows& matrix, std::int64_t base) {
  const auto offset_of = [&](std::int64_t row) {
    std::int64_t offset = 0;
    copy_to_host(&offset, static_cast<const std::int64_t*>(matrix.offsets.data) + row,
                 sizeof offset);
    return as_given(offset, base);
  };
  const std::int64_t first = offset_of(0);
  const std::int64_t last = offset_of(matrix.rows());
  const std::int64_t entries = matrix.indices.rows();
  require(first == base && last == base + entries, call, ": offsets runs from ", first, " to ",
          last, ", but for ", entries, " entries must run from ", base, " to ", base + entries);
}

template <class Index>
void check_on_host(const char* call, const CompressedRows& matrix, std::int64_t base,
                   bool allows_repeats) {
  const auto offsets = items_on_host<std::int64_t>(matrix.offsets);
  if (const auto fall = std::is_sorted_until(offsets.begin(), offsets.end()); fall != offsets.end())
    throw InvalidArgument(detail::concatenate(call, ": offsets holds ", as_given(fall[0], base),
                                              " after ", as_given(fall[-1], base),
                                              ", but may not fall"));
  auto indices = items_on_host<Index>(matrix.indices);
  for (std::int64_t row = 0; row < matrix.rows(); ++row) {
    const auto begin = indices.begin() + offsets[row];
    const auto end = indices.begin() + offsets[row + 1];
    std::sort(begin, end);
    for (auto index = begin; index != end; ++index) {
      require(*index >= 0 && *index < matrix.columns, call, ": indices holds ",
              as_given(*index, base), " in row ", row + base, ", but there are ", matrix.columns,
              " columns, which count from ", base);
      require(allows_repeats || index == begin || index[-1] != *index, call, ": indices holds ",
              *index + base, " twice in row ", row + base, ", which only a sum allows");
    }
  }
}

template <class Index>
void check_rows_of(const char* call, const CompressedRows& matrix, std::int64_t base,
                   bool allows_repeats) {
  std::int64_t doubtful = 0;
  detail::launch_reduce(
      "keyfold::sparse::check", Exec(), matrix.rows(),
      CountDoubtfulRows<Index>{static_cast<const std::int64_t*>(matrix.offsets.data),
                               static_cast<const Index*>(matrix.indices.data),
                               matrix.indices.rows(), matrix.columns, allows_repeats},
      doubtful);
  if (doubtful > 0)
    check_on_host<Index>(call, matrix, base, allows_repeats);
}

} // namespace

CompressedRows CheckedRows::check(const char* call, const CompressedRows& given,
                                  bool allows_repeats) {
  CompressedRows matrix{packed_like(given.offsets, Scalar::int64, offsets_), given.indices,
                        given.columns};
  convert(given.offsets, matrix.offsets, -given.base);
  if (given.base != 0 || given.indices.strides[given.indices.axis] != 1) {
    matrix.indices = packed_like(given.indices, Scalar::int64, indices_);
    convert(given.indices, matrix.indices, -given.base);
  }
  check_span(call, matrix, given.base);
  if (matrix.indices.type == Scalar::int32)
    check_rows_of<std::int32_t>(call, matrix, given.base, allows_repeats);
  else
    check_rows_of<std::int64_t>(call, matrix, given.base, allows_repeats);
  return matrix;
}

} // namespace keyfold::runtime
