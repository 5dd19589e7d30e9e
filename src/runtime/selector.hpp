#pragma once
// Quantiles and distinct counts for a client that keeps the codes of the values itself.

#include "runtime/operators.hpp"

#include <keyfold/detail/base/selection.hpp>

#include <memory>
#include <span>

namespace keyfold::runtime {

using detail::PartHolders;
using detail::Questions;
using detail::SamplePart;

/// The type whose codes stand for real numbers of another: float32, float64, int32, int64 or
/// uint64.
Scalar selected_type(Scalar type, const NanPolicy& nan);

/// Some groups' ranges of rows, on the host.
struct RowRanges {
  std::span<const std::int64_t> starts;
  std::span<const std::int64_t> ends;
};

/// It works on one array of codes at a time, its *present* codes, which lie on the device. The
/// lines of those lie one after another. All calls wait.
class Selector {
public:
  static std::unique_ptr<Selector> make(Scalar type, const NanPolicy& nan,
                                        const Questions& questions);
  virtual ~Selector() = default;

  virtual std::int64_t code_bytes() const = 0;

  // Ways to replace the present codes.

  /// With those of some rows of the values. A missing value has a code too.
  virtual void encode(const Values& values, std::int64_t first, std::int64_t rows) = 0;
  /// With codes on the host that lie row after row.
  virtual void load_rows(const void* codes, std::int64_t rows, std::int64_t lines) = 0;
  /// With codes on the host that lie line after line, which it may disorder.
  virtual void load_lines(void* codes, std::int64_t rows, std::int64_t lines) = 0;

  /// The present codes on the host, until the next call.
  virtual std::span<const std::byte> download() = 0;

  /// Answers for each group and line of the present codes. `totals` has how many values of each are
  /// not missing, with the lines of a group side by side, or is null if none is.
  virtual void answer(const RowRanges& groups, const std::int64_t* totals) = 0;

  // The same for one long sample, part by part.

  virtual void begin_sample() = 0;
  /// For a part that is constant, or else is the present codes.
  virtual void answer_part(const SamplePart& part) = 0;
  /// Joins the answers that the holders have given for their parts.
  virtual void join_answers(const PartHolders& holders) = 0;

  /// See detail::LongPartSplit. `each_chunk(visit)` makes each chunk present, and calls `visit`.
  struct Split {
    std::vector<SamplePart> constants;
    std::vector<SamplePart> parts;
    /// Replaces the present codes by those of the parts. Returns their offsets.
    std::function<std::vector<std::int64_t>()> deal;
  };
  using EachChunk = std::function<void(const std::function<void()>& visit)>;
  virtual Split split(const SamplePart& part, std::int64_t most_codes, const EachChunk& each_chunk,
                      const PartHolders& holders) = 0;

  /// Writes the latest answers' results to the host, sample after sample.
  virtual void finish(double* quantiles, std::int64_t* distinct) = 0;

  // Rows whose groups are in no order are heaped up, and then sorted by group.

  /// Forgets the heap, and makes room for so many rows.
  virtual void begin_heap(std::int64_t most_rows, std::int64_t lines) = 0;
  /// The labels are on the device. A row whose label is no group's is left out.
  virtual void heap_up(const Values& values, const std::uint32_t* labels) = 0;
  /// Empties the heap into the present codes, which then lie row after row, and group after group
  /// as `order` on the device lists their labels. Returns the groups' offsets, until the next call.
  virtual std::span<const std::int64_t> sort_heap(const std::int64_t* order,
                                                  std::int64_t groups) = 0;
  /// The most bytes that a row of the heap takes, until it has been sorted.
  std::int64_t heap_row_bytes(std::int64_t lines) const {
    return 12 + (lines > 1 ? 16 + 2 * lines * code_bytes() : 3 * code_bytes());
  }

  /// Gives back all memory.
  virtual void release() = 0;
};

} // namespace keyfold::runtime
