#pragma once
// Exact quantiles and counts of distinct values, by a radix sort that skips what is not wanted.
//
// Values become codes that sort as they do, and those of each sample are laid side by side. A
// sample is then split by the leading bits in which its codes differ. The counts tell which places
// of the sorted order each digit holds, so only the digits with a wanted place go on, as new parts.
// All quantiles share each split, and distinct values want every place. A part is answered once it
// is short enough to sort, or has one code. Nothing rounds, so no result depends on how it is
// split.
//
// A short part takes one thread (short_parts.hpp), most take one team (split_parts.hpp), and the
// longest take all teams (long_parts.hpp). Each launch splits all parts of one generation.

#include <keyfold/detail/selection/long_parts.hpp>
#include <keyfold/detail/selection/split_parts.hpp>

namespace keyfold::detail {

/// Codes that lie line after line, in which each group has a range of rows.
struct Samples {
  const std::int64_t* starts = nullptr; ///< null: one group has all rows
  const std::int64_t* ends = nullptr;
  std::int64_t groups = 1;
  std::int64_t rows = 0;
  std::int64_t lines = 1;
  /// How many values of each sample are not missing; null if all. The others have the highest code.
  const std::int64_t* totals = nullptr;

  /// They are numbered with the lines of a group side by side.
  std::int64_t count() const { return groups * lines; }

  KOKKOS_FORCEINLINE_FUNCTION SamplePart operator[](std::int64_t sample) const {
    const std::int64_t group = lines == 1 ? sample : sample / lines;
    const std::int64_t start = starts != nullptr ? starts[group] : 0;
    const std::int64_t length = (starts != nullptr ? ends[group] : rows) - start;
    return {sample, totals != nullptr ? totals[sample] : length, 0, length,
            static_cast<std::uint64_t>((sample - group * lines) * rows + start)};
  }
};

/// Answers the parts that one thread can, and queues the others.
template <class Code>
struct AdmitParts {
  Answers answers;
  CodeArrays<Code> arrays;
  Samples samples;
  const SamplePart* listed; ///< in place of the samples, unless it is null
  std::int64_t most_small;
  PartQueue queue;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const SamplePart part = listed != nullptr ? listed[i] : samples[i];
    if (part.home == SamplePart::Home::constant || part.count == 0)
      answers.add_distinct(part.sample, answers.put_constant(part));
    else if (part.count <= most_short_codes)
      answers.add_distinct(part.sample,
                           answer_short_part<most_short_codes>(answers, part, arrays.of(part)));
    else
      queue.push(part, part.count <= most_small);
  }
};

/// One set of answers, on the device, and the ways to fill it. All calls wait.
template <class Exec, class Code>
class Selection {
public:
  Selection(const Exec& exec, const Questions& questions, HighestCode highest_code,
            std::int64_t samples, const Workspace& workspace)
      : exec_(exec), questions_(questions), workspace_(workspace) {
    const std::vector<Fraction> fractions = sort_fractions(questions.fractions);
    answers_ = {{nullptr, static_cast<int>(fractions.size())},
                questions.counts_distinct,
                highest_code,
                nullptr,
                samples};
    const std::int64_t words = answers_.size() + 2;
    answers_.words =
        reserve<std::uint64_t>(workspace, Buffer::answers, exec, words + 2 * std::ssize(fractions));
    clear_bytes(exec, answers_.words, words * sizeof(std::uint64_t));
    queued_ = reinterpret_cast<std::int64_t*>(answers_.words + answers_.size());
    answers_.wanted.fractions = reinterpret_cast<const Fraction*>(answers_.words + words);
    upload(exec, fractions, const_cast<Fraction*>(answers_.wanted.fractions));
  }

  const Answers& answers() const { return answers_; }

  /// Both leave the arrays in disorder.
  void answer(const Samples& samples, const CodeArrays<Code>& arrays) {
    const std::int64_t codes = samples.rows * samples.lines;
    run(admit(samples, nullptr, samples.count(), codes, arrays), codes, arrays);
  }

  void answer(const std::vector<SamplePart>& parts, const CodeArrays<Code>& arrays) {
    std::int64_t codes = 0;
    for (const SamplePart& part : parts)
      codes += part.home != SamplePart::Home::constant ? part.count : 0;
    run(admit(parts, codes, arrays), codes, arrays);
  }

  template <class EachChunk>
  LongPartSplit<Exec, Code> split(const SamplePart& part, std::int64_t most_codes,
                                  const EachChunk& each_chunk,
                                  const PartHolders& holders = {}) const {
    return {exec_,   questions_, answers_.highest_code, part, most_codes, each_chunk,
            holders, workspace_};
  }

  /// Splits a part until none is longer than `most_codes`, and adds those to `parts`. Of its codes,
  /// `held` are in the arrays here. The same number for each of the new parts goes to `held_codes`.
  // NOLINTNEXTLINE(misc-no-recursion): each split takes some bits off the range of the codes
  void shorten(const SamplePart& whole, std::int64_t held, std::int64_t most_codes,
               const CodeArrays<Code>& arrays, const PartHolders& holders,
               std::vector<SamplePart>& parts, std::vector<std::int64_t>& held_codes) const {
    if (whole.count <= most_codes) {
      parts.push_back(whole);
      held_codes.push_back(held);
      return;
    }
    const auto digits = split(
        whole, most_codes / 8, [&](auto visit) { visit(arrays.of(whole), held); }, holders);
    parts.insert(parts.end(), digits.constants().begin(), digits.constants().end());
    held_codes.resize(parts.size());
    const auto offsets = digits.deal(arrays.of(whole), held, arrays.beside(whole));
    for (std::size_t i = 0; i < digits.parts().size(); ++i) {
      SamplePart part = digits.parts()[i];
      part.begin = whole.begin + offsets[i];
      part.home = arrays.other_home(whole);
      shorten(part, offsets[i + 1] - offsets[i], most_codes, arrays, holders, parts, held_codes);
    }
  }

private:
  static constexpr SelectionTuning tuned = selection_tuning<Exec>;

  /// A queue, once it has been filled.
  struct Generation {
    const SamplePart* small_parts;
    std::int64_t small_count;
    const SamplePart* large_parts;
    std::int64_t large_count;
  };

  PartQueue open_queue(Buffer buffer, std::int64_t capacity) const {
    clear_bytes(exec_, queued_, 2 * sizeof *queued_);
    return {reserve<SamplePart>(workspace_, buffer, exec_, capacity), capacity, queued_};
  }

  Generation close_queue(const PartQueue& queue) const {
    std::int64_t counts[2];
    copy_bytes(exec_, counts, queued_, sizeof counts, true);
    return {queue.parts, counts[0], queue.parts + queue.capacity - counts[1], counts[1]};
  }

  Generation admit(const Samples& samples, const SamplePart* listed, std::int64_t count,
                   std::int64_t codes, const CodeArrays<Code>& arrays) const {
    const PartQueue queue = open_queue(Buffer::parts, lesser(count, codes / most_short_codes));
    launch_range("keyfold::select::admit", exec_, count,
                 AdmitParts<Code>{answers_, arrays, samples, listed, tuned.max_small_codes, queue});
    return close_queue(queue);
  }

  Generation admit(const std::vector<SamplePart>& parts, std::int64_t codes,
                   const CodeArrays<Code>& arrays) const {
    auto* const listed =
        reserve<SamplePart>(workspace_, Buffer::later_parts, exec_, std::ssize(parts));
    upload(exec_, parts, listed);
    return admit({}, listed, std::ssize(parts), codes, arrays);
  }

  void run(const Generation& first, std::int64_t codes, const CodeArrays<Code>& arrays) const {
    constexpr std::int64_t most_counted = 1 << 30; // a team counts in an `int`
    const int share = tuned.long_share > 0      ? tuned.long_share
                      : exec_.concurrency() > 1 ? 2 * exec_.concurrency()
                                                : 1;
    const auto most = std::clamp<std::int64_t>(codes / share, tuned.min_long_codes, most_counted);
    std::vector<SamplePart> large(codes > most ? first.large_count : 0);
    download(exec_, first.large_parts, large);
    split_by_teams(first, codes, most, arrays);

    std::vector<SamplePart> shorter;
    std::vector<std::int64_t> held;
    for (const SamplePart& part : large)
      if (part.count > most)
        shorten(part, part.count, greater<std::int64_t>(most / 4, tuned.min_long_codes), arrays, {},
                shorter, held);
    if (!shorter.empty())
      split_by_teams(admit(shorter, codes, arrays), codes, most, arrays);
  }

  /// The first generation lies in Buffer::parts.
  void split_by_teams(Generation now, std::int64_t codes, std::int64_t most_codes,
                      const CodeArrays<Code>& arrays) const {
    using Small = SplitParts<Exec, Code, tuned.small_team_size, tuned.small_team_digits>;
    using Large = SplitParts<Exec, Code, tuned.large_team_size, tuned.large_team_digits>;
    const std::int64_t most_children =
        answers_.counts_distinct ? tuned.large_team_digits : 2 * answers_.wanted.count;
    for (bool is_odd = true; now.small_count + now.large_count > 0; is_odd = !is_odd) {
      const PartQueue later = open_queue(is_odd ? Buffer::later_parts : Buffer::parts,
                                         lesser((now.small_count + now.large_count) * most_children,
                                                codes / tuned.max_sorted_codes));
      launch_teams("keyfold::select::split", exec_, now.large_count,
                   Large{answers_, arrays, now.large_parts, most_codes, later});
      launch_teams("keyfold::select::split", exec_, now.small_count,
                   Small{answers_, arrays, now.small_parts, most_codes, later});
      now = close_queue(later);
    }
  }

  Exec exec_;
  Questions questions_;
  Workspace workspace_;
  Answers answers_;
  std::int64_t* queued_;
};

} // namespace keyfold::detail
