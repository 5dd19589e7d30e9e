#pragma once
// Splits one part that is too long for a team, or for memory, or that lies on several ranks. Its
// codes come in chunks, as often as they are asked for. The host chooses the digits.

#include <keyfold/detail/base/transfer.hpp>
#include <keyfold/detail/selection/answers.hpp>
#include <keyfold/detail/sort/deal.hpp>

#include <numeric>

namespace keyfold::detail {

template <class Exec, class Code>
struct SurveyCodes {
  using value_type = CodeSurvey<Code>;

  const Code* codes;
  Chunks<Exec> chunks;

  KOKKOS_FUNCTION void init(value_type& survey) const { survey = {}; }

  KOKKOS_FUNCTION void operator()(std::int64_t chunk, value_type& survey) const {
    value_type own = survey;
    chunks.visit(chunk, StridedLine<const Code>{codes, 1},
                 [&](std::int64_t /*row*/, Code code) { own.add(code); });
    survey = own;
  }

  KOKKOS_FUNCTION void join(KEYFOLD_JOIN_VOLATILE value_type& a,
                            const KEYFOLD_JOIN_VOLATILE value_type& b) const {
    const value_type both =
        value_type::combine({a.least, a.past, a.highest_codes}, {b.least, b.past, b.highest_codes});
    a.least = both.least;
    a.past = both.past;
    a.highest_codes = both.highest_codes;
  }
};

/// Codes as rows to deal. Their label is their digit, or what a table has for that.
template <class Code>
struct CodesByDigit {
  using Payload = Code;

  const Code* codes;
  CodeDigits<Code> digits;
  const Label* label_of_digit = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const {
    const int digit = digits.of(codes[row]);
    return digit == digits.count ? no_label : label_of_digit ? label_of_digit[digit] : digit;
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool keeps(Label label) { return label != no_label; }
  KOKKOS_FORCEINLINE_FUNCTION Code payload(std::int64_t row) const { return codes[row]; }
};

template <class Exec, class Code>
class LongPartSplit {
public:
  /// Reads the codes twice. `each_chunk(visit)` calls `visit(codes, count)` for those that are
  /// here, on the device. Neighbouring digits that are wanted share a part of up to `most_codes`.
  template <class EachChunk>
  LongPartSplit(const Exec& exec, const Questions& questions, HighestCode highest_code,
                const SamplePart& whole, std::int64_t most_codes, const EachChunk& each_chunk,
                const PartHolders& holders, const Workspace& workspace)
      : exec_(exec), workspace_(workspace) {
    const CodeSurvey<Code> survey = take_survey(each_chunk, holders);
    const SettledSample settled(whole, survey.highest_codes, highest_code);
    if (settled.highest.count > 0)
      constants_.push_back(settled.highest);
    if (settled.ordinary.count == 0)
      return;
    digits_.emplace(survey, int{Level::window});
    choose_digits(questions, settled.ordinary, count_digits(each_chunk, holders), most_codes);
  }

  /// The parts that need no codes to be answered.
  const std::vector<SamplePart>& constants() const { return constants_; }

  /// The others, which have no home yet.
  const std::vector<SamplePart>& parts() const { return parts_; }

  /// Writes the codes of a chunk that belong to those, part after part. Returns where each starts,
  /// and where the last ends.
  std::vector<std::int64_t> deal(const Code* codes, std::int64_t count, Code* dealt) const {
    std::vector<std::int64_t> offsets(parts_.size() + 1);
    if (parts_.empty())
      return offsets;
    auto* const ends = reserve<std::int64_t>(workspace_, Buffer::digits, exec_, 2 * Level::window);
    auto* const labels = reinterpret_cast<Label*>(ends + Level::window);
    upload(exec_, label_of_digit_, labels);
    deal_level(exec_, Level{{codes, *digits_, labels}, count, Label(parts_.size()), 0, 0, ends},
               nullptr, dealt);
    copy_bytes(exec_, offsets.data() + 1, ends, parts_.size() * sizeof *ends, true);
    return offsets;
  }

private:
  using Level = DealLevel<Exec, CodesByDigit<Code>>;

  template <class EachChunk>
  CodeSurvey<Code> take_survey(const EachChunk& each_chunk, const PartHolders& holders) const {
    CodeSurvey<Code> all;
    each_chunk([&](const Code* codes, std::int64_t count) {
      const Chunks<Exec> chunks{0, count};
      CodeSurvey<Code> survey;
      launch_reduce("keyfold::select::survey", exec_, chunks.count(),
                    SurveyCodes<Exec, Code>{codes, chunks}, survey);
      all = all.combine(all, survey);
    });
    std::vector<std::uint64_t> greatest{Code(~all.least), all.past};
    std::vector<std::uint64_t> sums{static_cast<std::uint64_t>(all.highest_codes)};
    holders.keep_greatest(greatest);
    holders.add_up(sums);
    return {Code(~greatest[0]), Code(greatest[1]), static_cast<std::int64_t>(sums[0])};
  }

  template <class EachChunk>
  std::vector<std::uint64_t> count_digits(const EachChunk& each_chunk,
                                          const PartHolders& holders) const {
    std::vector<std::uint64_t> counts(digits_->count);
    auto* const tallies = reserve<std::int64_t>(workspace_, Buffer::digits, exec_, Level::window);
    clear_bytes(exec_, tallies, counts.size() * sizeof *tallies);
    each_chunk([&](const Code* codes, std::int64_t count) {
      tally_bins(exec_, Level{{codes, *digits_}, count, Label(counts.size()), 0, 0, tallies});
    });
    copy_bytes(exec_, counts.data(), tallies, counts.size() * sizeof *tallies, true);
    holders.add_up(counts);
    return counts;
  }

  void choose_digits(const Questions& questions, const SamplePart& whole,
                     const std::vector<std::uint64_t>& counts, std::int64_t most_codes) {
    const std::vector<Fraction> fractions = sort_fractions(questions.fractions);
    const WantedPlaces wanted{fractions.data(), static_cast<int>(fractions.size())};
    label_of_digit_.assign(counts.size(), no_label);
    SamplePart part{whole.sample, whole.total, whole.below};
    for (std::size_t digit = 0; digit < counts.size(); ++digit, part.below += part.count) {
      part.count = static_cast<std::int64_t>(counts[digit]);
      if (part.count == 0 || !(questions.counts_distinct || wanted.reach_into(part)))
        continue;
      if (digits_->are_single_codes()) {
        constants_.push_back({part.sample, part.total, part.below, part.count,
                              digits_->least + digit, SamplePart::Home::constant});
        continue;
      }
      if (!parts_.empty() && parts_.back().below + parts_.back().count == part.below &&
          parts_.back().count + part.count <= most_codes)
        parts_.back().count += part.count;
      else
        parts_.push_back(part);
      label_of_digit_[digit] = static_cast<Label>(parts_.size() - 1);
    }
  }

  Exec exec_;
  Workspace workspace_;
  std::optional<CodeDigits<Code>> digits_;
  std::vector<Label> label_of_digit_;
  std::vector<SamplePart> constants_;
  std::vector<SamplePart> parts_;
};

} // namespace keyfold::detail
