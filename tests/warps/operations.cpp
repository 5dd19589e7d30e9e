// The operations of a warp and of a cohort, each against a loop over the lanes.

#include "support/operators.hpp"

#include <keyfold/detail/backend/cohort.hpp>

namespace {

namespace detail = keyfold::detail;
using namespace support;

using Warp = detail::Warp<Exec>;
using Cohort = detail::Cohort<Exec>;

struct ComposeStates : Compose {
  using State = Affine;
};

/// Some lanes are live, and those have a label and a map.
template <int Width>
struct LaneProblem {
  static constexpr int labels = 16;
  using Mask = typename detail::LaneMasks<Width>::Mask;

  Random random;
  std::vector<Affine> maps = draw_values<AffineCase>(random, Width);
  std::vector<std::uint32_t> label;
  std::vector<bool> live;

  explicit LaneProblem(int trial) : random(seed_of_trial(trial)) {
    const Index most = random.between(0, labels - 1);
    const int rarity = random.among({1, 2, 10, 1000});
    for (int lane = 0; lane < Width; ++lane) {
      label.push_back(random.between(0, most));
      live.push_back(!random.one_in(rarity));
    }
  }

  void check(int lane, Mask peers, bool leads, const Affine& folded) const {
    Mask alike = 0;
    Affine all = Compose{}.identity();
    for (int other = 0; other < Width; ++other) {
      if (live[lane] && live[other] && label[other] == label[lane]) {
        alike |= Mask{1} << other;
        all = Compose{}.combine(all, maps[other]);
      }
    }
    EXPECT_EQ(peers, alike) << "lane " << lane;
    EXPECT_EQ(leads, std::countr_zero(alike) == lane) << "lane " << lane;
    EXPECT_TRUE(!leads || folded == all) << "lane " << lane;
  }
};

TEST(Lanes, AreCountedAndFound) {
  Random random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto bits = static_cast<std::uint64_t>(random.between(0, random.size(1 << 30)));
    const Warp::Mask lanes = bits << random.between(0, Warp::width - 1) & Warp::all_lanes;
    ASSERT_EQ(Warp::count_lanes(lanes), std::popcount(lanes));
    ASSERT_EQ(Warp::first_lane(lanes), std::countr_zero(lanes));
    ASSERT_EQ(Warp::bits_above(lanes), std::countl_zero(lanes));
  }
}

TEST(Warps, FoldTheirPeersInOrder) {
  for (int trial = 0; trial < trials(100) && !HasFailure(); ++trial) {
    const LaneProblem<Warp::width> problem(trial);
    fibers::run_team(Warp::width, Warp::width, [&] {
      const Warp warp(fibers::rank());
      const auto peers = Warp::peers<4>(problem.live[warp.lane], problem.label[warp.lane]);
      Affine state = problem.maps[warp.lane];
      warp.fold(ComposeStates{}, peers, state);
      problem.check(warp.lane, peers, warp.leads(peers), state);
    });
  }
}

TEST(Warps, FoldAmongTheLanesThatArePresent) {
  for (int trial = 0; trial < trials(100) && !HasFailure(); ++trial) {
    const LaneProblem<Warp::width> problem(trial);
    fibers::run_team(Warp::width, Warp::width, [&] {
      const Warp warp(Warp::own_lane());
      if (!problem.live[warp.lane])
        return;
      const auto present = Warp::present_lanes();
      const auto peers = Warp::lanes_with(std::uint64_t{problem.label[warp.lane]} << 31, present);
      Affine state = problem.maps[warp.lane];
      warp.fold(ComposeStates{}, peers, state, present);
      problem.check(warp.lane, peers, warp.leads(peers), state);
    });
  }
}

TEST(Cohorts, MeetAndFoldInOrder) {
  for (int trial = 0; trial < trials(100) && !HasFailure(); ++trial) {
    const LaneProblem<Cohort::width> problem(trial);
    std::vector<Cohort::Mask> masks(problem.labels);
    std::vector<Affine> scratch(Cohort::folded_in_scratch);
    fibers::run_team(Cohort::width, Warp::width, [&] {
      const EmulatedTeam<Exec> team{0, Cohort::width};
      const Cohort cohort(team.team_rank());
      const auto peers =
          cohort.meet(team, problem.live[cohort.lane], masks.data(), problem.label[cohort.lane]);
      Affine state = problem.maps[cohort.lane];
      cohort.fold(team, ComposeStates{}, peers, state, scratch.data());
      problem.check(cohort.lane, peers, cohort.leads(peers), state);
    });
  }
}

TEST(Teams, ScanTailsDownEachColumn) {
  using Tail = detail::Tail<Affine>;
  const ComposeStates compose{};
  const detail::JoinTails<ComposeStates> join{compose};
  for (int trial = 0; trial < trials(100) && !HasFailure(); ++trial) {
    SCOPED_TRACE(testing::Message() << "seed " << seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    const int threads = Cohort::width << random.between(0, 2);
    const int column_bits = random.between(0, std::countr_zero(unsigned{Cohort::width}));
    const int rarity = random.among({2, 20, 1000});
    std::vector<Tail> tails;
    for (const Affine& map : draw_values<AffineCase>(random, threads))
      tails.push_back({map, random.one_in(rarity)});
    const auto joined = [&](int column, int end) {
      Tail all = join.identity();
      for (int rank = column; rank < end; rank += 1 << column_bits)
        all = join.combine(all, tails[rank]);
      return std::pair(all.state, all.cut);
    };

    std::vector<Tail> scratch(detail::scan_items<Exec, true>(threads));
    fibers::run_team(threads, Warp::width, [&] {
      const EmulatedTeam<Exec> team{0, threads};
      const detail::ThreadLayout<0, true> thread(team, column_bits);
      const auto [before, total] =
          detail::team_scan(team, thread, join, tails[thread.rank()], scratch.data());
      EXPECT_EQ(std::pair(before.state, before.cut), joined(thread.column(), thread.rank()));
      EXPECT_EQ(std::pair(total.state, total.cut), joined(thread.column(), threads));
    });
  }
}

TEST(EmulatedTeamsDeathTest, EndIfAThreadMissesABarrier) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto body = [] {
    if (fibers::rank() > 0)
      fibers::team_barrier();
  };
  EXPECT_DEATH(fibers::run_team(64, Warp::width, body), "will never come");
}

} // namespace
