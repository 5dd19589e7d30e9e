#pragma once

// Makes the CPU a GPU whose warps have KEYFOLD_TEST_LANES lanes, with that GPU's own teams and
// tiles. The compiler includes this before each source of a program.

#include "warps/fibers.hpp"

#include <keyfold/detail/backend/launch.hpp>
#include <keyfold/detail/keys/tuning.hpp>
#include <keyfold/detail/selection/tuning.hpp>

#include <stdexcept>
#include <vector>

namespace support {

inline constexpr int emulated_lanes = KEYFOLD_TEST_LANES;

template <class Exec>
struct EmulatedTeam {
  using execution_space = Exec;

  int team;
  int threads;

  int league_rank() const { return team; }
  int team_rank() const { return fibers::rank(); }
  int team_size() const { return threads; }
  void team_barrier() const { fibers::team_barrier(); }
};

/// Teams of fibers, whose warps are as in plain Kokkos.
template <int Width>
struct EmulatedTeams : keyfold::detail::PortableBackend<Width> {
  static constexpr bool launches_teams = true;

  template <class Exec, class Functor>
  static void launch_teams(const char* label, const Exec& exec,
                           const keyfold::detail::League& league, const Functor& functor) {
    // All GPUs have 48 KiB, of which Kokkos takes a little for each thread.
    if (league.scratch_bytes + 8 * (league.threads + 2) > 48 << 10)
      throw std::length_error(std::string(label) + " needs more scratch than a GPU has");
    keyfold::detail::launch_range(label, exec, league.teams, [&](std::int64_t team) {
      std::vector<char> scratch(league.scratch_bytes, '\xa5');
      fibers::run_team(league.threads, Width, [&] {
        functor.run(EmulatedTeam<Exec>{static_cast<int>(team), league.threads}, scratch.data());
      });
    });
  }
};

template <int Width>
struct EmulatedWarps : EmulatedTeams<Width> {
  using Mask = typename EmulatedTeams<Width>::Mask;
  using EmulatedTeams<Width>::all_lanes;

  /// As with the back ends that have these widths.
  static constexpr bool knows_present_lanes = Width >= 32;

  [[gnu::noinline]] static Mask ballot(bool vote, Mask among = all_lanes) {
    const fibers::Words& votes = fibers::gather(vote ? 1 : 0, among);
    Mask lanes = 0;
    for (int lane = 0; lane < Width; ++lane)
      lanes |= Mask{votes[lane] == 1} << lane;
    return lanes;
  }

  template <class T>
  static T shuffle(const T& item, int source, Mask among = all_lanes) {
    return keyfold::detail::shuffle_by_words(item, [&](int word) {
      return static_cast<int>(fibers::gather(word, among)[source & (Width - 1)]);
    });
  }

  static void barrier() { fibers::gather(0, all_lanes); }

  static int own_lane() { return fibers::rank() % Width; }
  static Mask present_lanes() { return static_cast<Mask>(fibers::present_lanes()); }
  static Mask lanes_with(std::uint64_t word, Mask among) {
    return keyfold::detail::match_by_ballots<EmulatedWarps>(word, among);
  }
};

} // namespace support

namespace keyfold::detail {

template <class Exec>
concept Emulated = is_cpu<Exec>;

template <Emulated Exec>
struct Backend<Exec> : std::conditional_t<support::emulated_lanes == 1, support::EmulatedTeams<1>,
                                          support::EmulatedWarps<support::emulated_lanes>> {};

// Only the sizes of input at which one method gives way to another are lowered, so that small
// problems reach them all.

template <Emulated Exec>
inline constexpr Tuning tuning<Exec> = [] {
  Tuning tuned = gpu_tuning(support::emulated_lanes);
  tuned.target_teams = tuned.min_teams = 7;
  tuned.max_self_join_teams = 4;
  tuned.max_single_launch_values = 1024;
  tuned.min_rows_for_search = 0;
  return tuned;
}();

template <Emulated Exec>
inline constexpr GroupTuning group_tuning<Exec> = [] {
  GroupTuning tuned = gpu_group_tuning(support::emulated_lanes);
  tuned.max_counted_codes = 200;
  tuned.target_sort_spans = tuned.target_partition_spans = 3;
  tuned.target_table_spans = tuned.min_table_spans = 5;
  tuned.min_shared_table_bytes = 8192;
  tuned.min_queued_values = 0;
  tuned.max_unpartitioned_bytes = 32768;
  tuned.target_part_bytes = 4096;
  return tuned;
}();

template <Emulated Exec>
inline constexpr SelectionTuning selection_tuning<Exec> = [] {
  SelectionTuning tuned = gpu_selection_tuning(support::emulated_lanes);
  tuned.max_small_codes = 1000;
  tuned.min_long_codes = 8000;
  return tuned;
}();

} // namespace keyfold::detail
