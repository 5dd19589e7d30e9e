#pragma once

#include "job/samples/held_codes.hpp"
#include "runtime/device.hpp"
#include "runtime/selector.hpp"

namespace keyfold::job {

/// The results of some samples, on the host, and how many values each has that are not missing.
struct SampleResults {
  std::int64_t fractions = 0;
  const std::int64_t* totals = nullptr; ///< Null if none is missing.
  double* quantiles = nullptr;
  std::int64_t* distinct = nullptr;

  SampleResults from(std::int64_t sample) const {
    return {fractions, totals != nullptr ? totals + sample : nullptr,
            quantiles + sample * fractions, distinct + sample};
  }
};

/// Answers for held codes, which may be more than memory holds.
///
/// As many lines are loaded at a time as fit. A line that does not fit is split, as the library
/// splits a long part, but from the store and into it: two passes count the digits, and a third
/// keeps the codes of those that are wanted. For a few quantiles that leaves next to nothing.
class HeldSelection {
public:
  /// `capacity` is how many codes the selector may have present.
  HeldSelection(const Context& context, runtime::Selector& selector, OverflowBuffer& store,
                std::int64_t capacity);

  /// How many codes are best handled at a time.
  std::int64_t batch() const { return batch_; }
  std::int64_t batch_bytes() const { return batch_ * selector_.code_bytes(); }

  void answer(const HeldCodes& codes, const SampleResults& results);

  /// The same for one line whose rows the ranks hold between them. It is split where it lies, and
  /// parts of up to `most_codes` are dealt out. Every rank gets the results. Collective.
  void answer_together(const HeldCodes& line, std::int64_t all_rows, std::int64_t most_codes,
                       const SampleResults& results);

private:
  struct Part {
    runtime::SamplePart part;
    HeldCodes codes;
  };

  void load(const HeldCodes& codes, Range items, std::int64_t lines);
  void answer_part(const Part& whole);
  void share_out(const Part& whole, std::int64_t most_codes, std::vector<Part>& own);
  std::vector<Part> split(const Part& whole, std::int64_t most_codes, bool together);

  const Context& context_;
  runtime::Selector& selector_;
  OverflowBuffer& store_;
  std::int64_t capacity_;
  std::int64_t batch_;
  runtime::HostBuffer loaded_;
  int next_owner_ = 0;
};

} // namespace keyfold::job
