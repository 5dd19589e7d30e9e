#pragma once

#include "job/spill/overflow_buffer.hpp"

namespace keyfold::job {

/// The codes of one group in some lines, which have come in blocks of rows. It only refers to their
/// bytes. Within a block, and to a reader, the lines lie one after another.
class HeldCodes {
public:
  HeldCodes(OverflowBuffer& store, std::int64_t code_bytes, std::int64_t lines)
      : store_(&store), code_bytes_(code_bytes), lines_(lines) {}

  std::int64_t lines() const { return lines_; }
  std::int64_t rows() const { return blocks_.empty() ? 0 : blocks_.back().rows.end; }
  bool is_in_memory() const;

  void append(std::span<const std::byte> block) { add(store_->append(block)); }

  /// A block that the store has already.
  void add(Range block);
  void add(const HeldCodes& more);

  HeldCodes of_lines(Range lines) const;

  void copy(Range codes, std::byte* to) const;

  /// Gives the next `going[r]` lines to each rank r, `portion` bytes at a time. Returns all rows of
  /// the `own_lines` that this rank gets. Collective.
  HeldCodes deal(const std::vector<std::int64_t>& going, std::int64_t own_lines, int rank,
                 std::int64_t portion) const;

private:
  struct Block {
    std::int64_t first_byte;
    Range rows;
  };

  Range bytes_of(const Block& block, Range lines) const;
  void copy_lines(Range lines, std::byte* to) const;
  void copy_rows(std::int64_t line, Range rows, std::byte* to) const;

  OverflowBuffer* store_;
  std::int64_t code_bytes_;
  std::int64_t lines_;
  std::vector<Block> blocks_;
};

} // namespace keyfold::job
