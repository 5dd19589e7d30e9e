#pragma once
// One team splits one part: it finds the range of the codes, counts them by digit, and moves those
// of the digits that hold a wanted place into the other array. Each such digit is a new part.

#include <keyfold/detail/backend/launch.hpp>
#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/backend/tuning.hpp>
#include <keyfold/detail/selection/short_parts.hpp>
#include <keyfold/detail/selection/tuning.hpp>

namespace keyfold::detail {

/// Parts go back and forth between two arrays, within the room that their sample has in both.
template <class Code>
struct CodeArrays {
  Code* codes;
  Code* spare;

  KOKKOS_FORCEINLINE_FUNCTION Code* of(const SamplePart& part) const {
    return (part.home == SamplePart::Home::spare ? spare : codes) + part.begin;
  }

  KOKKOS_FORCEINLINE_FUNCTION static SamplePart::Home other_home(const SamplePart& part) {
    return part.home == SamplePart::Home::spare ? SamplePart::Home::codes : SamplePart::Home::spare;
  }

  KOKKOS_FORCEINLINE_FUNCTION Code* beside(const SamplePart& part) const {
    return (part.home == SamplePart::Home::spare ? codes : spare) + part.begin;
  }
};

/// The parts that are yet to be split: the small ones from the front, and the others from the back.
struct PartQueue {
  SamplePart* parts;
  std::int64_t capacity;
  std::int64_t* counts; ///< of the small ones, and of the others

  KOKKOS_FORCEINLINE_FUNCTION void push(const SamplePart& part, bool is_small) const {
    const std::int64_t place = Kokkos::atomic_fetch_add(counts + (is_small ? 0 : 1), 1);
    KEYFOLD_ASSERT(place < capacity);
    parts[is_small ? place : capacity - 1 - place] = part;
  }
};

template <class Exec, class Code, int Threads, int MostDigits>
struct SplitParts {
  static constexpr int threads = Threads;
  static constexpr int most_sorted = selection_tuning<Exec>.max_sorted_codes;
  static constexpr int most_small = selection_tuning<Exec>.max_small_codes;
  using Thread = ThreadLayout<Threads, false>;

  struct Scratch {
    int* starts; ///< for each digit and one more: its codes, then how many lie before it
    int* next;   ///< where the next code of each digit goes
    bool* is_wanted;
    CodeSurvey<Code>* surveys;
    int* sums;

    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : starts(arena.take<int>(MostDigits + 1)),
          next(arena.take<int>(MostDigits + 1)),
          is_wanted(arena.take<bool>(MostDigits + 1)),
          surveys(arena.take<CodeSurvey<Code>>(scan_items<Exec, false>(team_size))),
          sums(arena.take<int>(scan_items<Exec, false>(team_size))) {}
  };

  Answers answers;
  CodeArrays<Code> arrays;
  const SamplePart* parts;
  std::int64_t most_codes; ///< longer parts have been taken care of
  PartQueue later;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const Thread thread(team);
    const SamplePart whole = parts[task];
    if (whole.count > most_codes)
      return;
    CodeSurvey<Code> survey;
    each_code(thread, whole, [&](Code code) { survey.add(code); });
    if constexpr (Threads != 1)
      survey = team_scan(team, thread, survey, survey, scratch.surveys).total;
    const SettledSample settled(whole, survey.highest_codes, answers.highest_code);
    const SamplePart& part = settled.ordinary;

    int distinct = thread.rank() == 0 ? answers.put_constant(settled.highest) : 0;
    if (part.count > 0) {
      const CodeDigits<Code> digits(survey, digits_for(part.count));
      count_digits(team, thread, scratch, whole, digits);
      choose_digits(team, thread, scratch, part, digits);
      if (!digits.are_single_codes())
        move_codes(team, thread, scratch, whole, digits);
      for (int digit = thread.rank(); digit < digits.count; digit += thread.threads())
        if (scratch.is_wanted[digit])
          distinct += hand_on(scratch, part, digits, digit);
    }
    answers.add_distinct(part.sample, distinct);
    team.team_barrier(); // the next task may use the scratch
  }

  /// Enough to leave a few codes in each.
  KOKKOS_FORCEINLINE_FUNCTION static int digits_for(std::int64_t count) {
    return lesser(1 << (31 - leading_zeros(static_cast<std::uint32_t>(count / 2) | 16)),
                  int{MostDigits});
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_code(const Thread& thread, const SamplePart& part,
                                             Visit visit) const {
    constexpr int ahead = Threads == 1 ? 1 : 8;
    const Code* const codes = arrays.of(part);
    const auto count = static_cast<int>(part.count);
    for (int first = thread.rank(); first < count; first += ahead * thread.threads()) {
      Code loaded[ahead];
      KEYFOLD_UNROLL(ahead)
      for (int i = 0; i < ahead; ++i)
        if (i == 0 || first + i * thread.threads() < count)
          loaded[i] = codes[first + i * thread.threads()];
      KEYFOLD_UNROLL(ahead)
      for (int i = 0; i < ahead; ++i)
        if (i == 0 || first + i * thread.threads() < count)
          visit(loaded[i]);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void count_digits(const Team& team, const Thread& thread,
                                                const Scratch& scratch, const SamplePart& part,
                                                const CodeDigits<Code> digits) const {
    int* const counts = scratch.starts;
    for (int digit = thread.rank(); digit <= digits.count; digit += thread.threads())
      counts[digit] = 0;
    Warp<Exec>::team_barrier(team); // the counts are cleared
    each_code(thread, part,
              [=](Code code) { count_in_team<Exec, Threads>(counts[digits.of(code)]); });
    Warp<Exec>::team_barrier(team); // all codes are counted
    sum_counts_in_scratch(team, thread, counts, digits.count + 1, scratch.sums);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void choose_digits(const Team& team, const Thread& thread,
                                                 const Scratch& scratch, const SamplePart& part,
                                                 const CodeDigits<Code> digits) const {
    const int* const starts = scratch.starts;
    for (int digit = thread.rank(); digit <= digits.count; digit += thread.threads())
      scratch.is_wanted[digit] = false;
    for (int digit = thread.rank(); answers.counts_distinct && digit < digits.count;
         digit += thread.threads()) {
      scratch.is_wanted[digit] = starts[digit] < starts[digit + 1];
      scratch.next[digit] = starts[digit];
    }
    Warp<Exec>::team_barrier(team); // no digit is wanted yet, or all are
    const auto choose = [&](int /*slot*/, std::int64_t place) {
      int digit = 0;
      for (int past = digits.count; past - digit > 1;) {
        const int middle = (digit + past) / 2;
        (starts[middle] <= place ? digit : past) = middle;
      }
      scratch.is_wanted[digit] = true; // Threads that choose one digit write the same.
      scratch.next[digit] = starts[digit];
    };
    answers.wanted.each(part, choose, thread.rank(), thread.threads());
    Warp<Exec>::team_barrier(team); // all are chosen
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void move_codes(const Team& team, const Thread& thread,
                                              const Scratch& scratch, const SamplePart& part,
                                              const CodeDigits<Code> digits) const {
    Code* const to = arrays.beside(part);
    int* const next = scratch.next;
    const bool* const is_wanted = scratch.is_wanted;
    each_code(thread, part, [=](Code code) {
      if (const int digit = digits.of(code); is_wanted[digit])
        to[count_in_team<Exec, Threads>(next[digit])] = code;
    });
    Warp<Exec>::team_barrier(team); // the codes have moved
  }

  /// Answers for a digit's codes, or queues them. Returns how many distinct values it has found.
  KOKKOS_FORCEINLINE_FUNCTION int hand_on(const Scratch& scratch, const SamplePart& whole,
                                          const CodeDigits<Code>& digits, int digit) const {
    const int start = scratch.starts[digit];
    SamplePart part{whole.sample,        whole.total,
                    whole.below + start, scratch.starts[digit + 1] - start,
                    whole.begin + start, arrays.other_home(whole)};
    if (digits.are_single_codes()) {
      part.begin = digits.least + digit;
      return answers.put_constant(part);
    }
    if (part.count <= most_sorted)
      return answer_short_part<most_sorted>(answers, part, arrays.of(part));
    later.push(part, part.count <= most_small);
    return 0;
  }
};

} // namespace keyfold::detail
