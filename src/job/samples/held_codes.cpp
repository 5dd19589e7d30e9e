#include "job/samples/held_codes.hpp"

#include <cstring>
#include <numeric>

namespace keyfold::job {

Range HeldCodes::bytes_of(const Block& block, Range lines) const {
  const std::int64_t line_bytes = block.rows.size() * code_bytes_;
  return {block.first_byte + lines.begin * line_bytes, block.first_byte + lines.end * line_bytes};
}

bool HeldCodes::is_in_memory() const {
  return std::ranges::all_of(blocks_, [&](const Block& block) {
    return store_->is_in_memory(bytes_of(block, {0, lines_}));
  });
}

void HeldCodes::add(Range block) {
  if (block.size() == 0)
    return;
  const std::int64_t more = block.size() / (lines_ * code_bytes_);
  if (lines_ == 1 && !blocks_.empty() && bytes_of(blocks_.back(), {0, 1}).end == block.begin)
    blocks_.back().rows.end += more;
  else
    blocks_.push_back({block.begin, {rows(), rows() + more}});
}

void HeldCodes::add(const HeldCodes& more) {
  for (const Block& block : more.blocks_)
    add(bytes_of(block, {0, lines_}));
}

HeldCodes HeldCodes::of_lines(Range lines) const {
  HeldCodes some(*store_, code_bytes_, lines.size());
  for (const Block& block : blocks_)
    some.add(bytes_of(block, lines));
  return some;
}

void HeldCodes::copy(Range codes, std::byte* to) const {
  for (std::int64_t next = codes.begin; next < codes.end;) {
    std::byte* const place = to + (next - codes.begin) * code_bytes_;
    const std::int64_t line = next / rows();
    const std::int64_t row = next % rows();
    if (const std::int64_t whole_lines = row == 0 ? (codes.end - next) / rows() : 0;
        whole_lines > 1) {
      copy_lines({line, line + whole_lines}, place);
      next += whole_lines * rows();
    } else {
      const Range some{row, std::min(rows(), row + codes.end - next)};
      copy_rows(line, some, place);
      next += some.size();
    }
  }
}

void HeldCodes::copy_lines(Range lines, std::byte* to) const {
  Bytes room;
  const std::int64_t line_bytes = rows() * code_bytes_;
  for (const Block& block : blocks_) {
    const std::byte* const from = store_->read(bytes_of(block, lines), room).data();
    const std::int64_t bytes = block.rows.size() * code_bytes_;
    for (std::int64_t line = 0; line < lines.size(); ++line)
      std::memcpy(to + line * line_bytes + block.rows.begin * code_bytes_, from + line * bytes,
                  bytes);
  }
}

void HeldCodes::copy_rows(std::int64_t line, Range rows, std::byte* to) const {
  auto block = std::ranges::partition_point(
      blocks_, [&](const Block& own) { return own.rows.end <= rows.begin; });
  for (; block != blocks_.end() && block->rows.begin < rows.end; ++block) {
    const Range both{larger(rows.begin, block->rows.begin), std::min(rows.end, block->rows.end)};
    const std::int64_t first =
        bytes_of(*block, {line, line}).begin + (both.begin - block->rows.begin) * code_bytes_;
    store_->copy({first, first + both.size() * code_bytes_},
                 to + (both.begin - rows.begin) * code_bytes_);
  }
}

HeldCodes HeldCodes::deal(const std::vector<std::int64_t>& going, std::int64_t own_lines, int rank,
                          std::int64_t portion) const {
  const std::int64_t first_kept = std::reduce(going.begin(), going.begin() + rank);
  HeldCodes own = going[rank] > 0 ? of_lines({first_kept, first_kept + going[rank]})
                                  : HeldCodes(*store_, code_bytes_, own_lines);
  std::vector<std::int64_t> codes = going;
  for (std::int64_t& count : codes)
    count *= rows();
  Bytes room;
  const auto read = [&](std::int64_t first, std::int64_t count) {
    room.resize(count * code_bytes_);
    copy({first, first + count}, room.data());
    return std::span<const std::byte>(room);
  };
  for (const Range block : store_->exchange(codes, code_bytes_, portion, read))
    own.add(block);
  return own;
}

} // namespace keyfold::job
