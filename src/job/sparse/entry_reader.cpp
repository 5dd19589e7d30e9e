#include "job/sparse/entry_reader.hpp"

namespace keyfold::job {
namespace {

using detail::concatenate;

StagedColumn stage(const Source& vector, Scalar type) {
  return {make_source_column(vector, one_line(vector.shape()), std::nullopt, 0), type};
}

const char* name_of_axis(int axis) { return axis == 0 ? "row" : "column"; }

} // namespace

EntryReader::EntryReader(const SparseMatrix& matrix, std::int64_t window, bool allows_repeats)
    : matrix_(matrix),
      window_(window),
      allows_repeats_(allows_repeats),
      values_(stage(matrix.datasets().values, type_to_read(matrix.scalar()))),
      indices_(stage(matrix.datasets().indices,
                     type_to_read(matrix.datasets().indices.element().scalar) == Scalar::int32
                         ? Scalar::int32
                         : Scalar::int64)) {}

void EntryReader::read_offsets(const SparseMatrix::Part& part, Range lines) {
  runtime::wait(); // for the kernels that read the offsets before
  const Source& source = matrix_.datasets().offsets;
  offsets_.resize(lines.size() + 1);
  source.read({{part.offsets.begin + lines.begin}, {lines.size() + 1}}, Scalar::int64,
              offsets_.data(), nullptr);
  const auto refuse = [&](std::int64_t item, const std::string& fault) {
    throw Error(concatenate(source.label(part.offsets.begin), ": item ", lines.begin + item, " is ",
                            offsets_[item], fault));
  };
  if (offsets_.front() < 0 || (lines.begin == 0 && offsets_.front() != 0))
    refuse(0, ", but offsets start at 0");
  if (const auto fall = std::ranges::is_sorted_until(offsets_); fall != offsets_.end())
    refuse(fall - offsets_.begin(), ", but offsets may not fall");
  if (offsets_.back() > part.entries.size())
    refuse(lines.size(), concatenate(", but there are only ", part.entries.size(), " entries"));
}

void EntryReader::read(const SparseMatrix::Part& part, Range lines, const Visit& visit) {
  const Box all = whole(matrix_.datasets().values.shape());
  checked_until_ = 0;
  for (Range some{lines.begin, lines.begin}; some.end < lines.end;) {
    some = {some.end, std::min(lines.end, some.end + window_)};
    read_offsets(part, some);
    const auto* const offsets = static_cast<const std::int64_t*>(
        offsets_on_device_.upload(offsets_.data(), 8 * offsets_.size()));
    for (Range entries{offsets_.front(), offsets_.front()}; entries.end < offsets_.back();) {
      entries = {entries.end, std::min(offsets_.back(), entries.end + window_)};
      const Range joined{part.entries.begin + entries.begin, part.entries.begin + entries.end};
      indices_.read(all, joined);
      if (indices_.type() == Scalar::int32)
        check_indices<std::int32_t>(part, some.begin, entries);
      else
        check_indices<std::int64_t>(part, some.begin, entries);
      values_.read(all, joined);
      const runtime::WindowShape shape{1, entries.size(), 1};
      const runtime::Array indices = row_major(indices_.upload().numbers, indices_.type(), shape);
      const auto [numbers, missing] = values_.upload();
      visit({offsets,
             some.size(),
             some.begin,
             entries.begin,
             indices,
             {row_major(numbers, values_.type(), shape), missing}});
    }
  }
}

template <class Index>
void EntryReader::check_indices(const SparseMatrix::Part& part, std::int64_t first_line,
                                Range entries) {
  const Source& source = matrix_.datasets().indices;
  const std::span indices(static_cast<const Index*>(indices_.on_host()), entries.size());
  const int minor = 1 - matrix_.major_axis();
  Index least = 0;
  Index greatest = 0;
  for (const Index index : indices) {
    least = std::min(least, index);
    greatest = std::max(greatest, index);
  }
  if (least < 0 || greatest >= part.box.count[minor] || indices_.missing_on_host() != nullptr)
    throw Error(concatenate(
        source.label(part.entries.begin), " holds ",
        indices_.missing_on_host() != nullptr ? "a missing value"
                                              : std::to_string(least < 0 ? least : greatest),
        ", but the matrix has ", part.box.count[minor], " ", name_of_axis(minor), "s"));
  if (allows_repeats_)
    return;

  // Indices that ascend cannot repeat, and most files have no others.
  std::vector<std::int64_t> of_line;
  auto line = std::ranges::upper_bound(offsets_, entries.begin) - 1;
  for (; *line < entries.end; ++line) {
    const Range here{larger(line[0], entries.begin) - entries.begin,
                     std::min(line[1], entries.end) - entries.begin};
    int falls = line[0] < entries.begin && indices.front() <= last_index_ ? 1 : 0;
    for (std::int64_t i = here.begin + 1; i < here.end; ++i)
      falls |= indices[i] <= indices[i - 1] ? 1 : 0;
    if (falls == 0 || line[1] <= checked_until_)
      continue;
    checked_until_ = line[1];
    of_line.assign(indices.begin() + here.begin, indices.begin() + here.end);
    of_line.resize(line[1] - line[0]);
    if (here.size() < std::ssize(of_line))
      source.read({{part.entries.begin + line[0]}, {std::ssize(of_line)}}, Scalar::int64,
                  of_line.data(), nullptr);
    refuse_repeats(part, first_line + (line - offsets_.begin()), of_line);
  }
  last_index_ = indices.back();
}

// A flag for each index tells most lines apart from those that need a sort.
void EntryReader::refuse_repeats(const SparseMatrix::Part& part, std::int64_t line,
                                 std::vector<std::int64_t>& indices) {
  constexpr std::uint64_t flags = 1 << 24;
  is_seen_.resize(flags);
  bool may_repeat = false;
  for (const std::uint64_t index : indices) {
    may_repeat |= is_seen_[index % flags];
    is_seen_[index % flags] = true;
  }
  for (const std::uint64_t index : indices)
    is_seen_[index % flags] = false;
  if (!may_repeat)
    return;
  std::ranges::sort(indices);
  if (const auto twice = std::ranges::adjacent_find(indices); twice != indices.end())
    throw Error(concatenate(matrix_.datasets().indices.label(part.entries.begin), " holds ",
                            name_of_axis(1 - matrix_.major_axis()), " ", *twice, " twice in ",
                            name_of_axis(matrix_.major_axis()), " ", line,
                            ", which only --op sum can take; scipy's sum_duplicates() mends that"));
}

} // namespace keyfold::job
