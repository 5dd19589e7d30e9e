// What a simulation may count on, as Kokkos Tools sees it.

#include "support/events.hpp"
#include "support/operators.hpp"

#include <gmock/gmock.h>

#include <future>

namespace {

namespace kf = keyfold;
using namespace support;
using testing::Each;
using testing::IsEmpty;
using testing::Not;

/// The calls of a time step, on data of its own.
struct Simulation {
  Exec exec;
  Random random{1};
  Index rows = 4 * most_items;
  Kokkos::View<std::int32_t*> keys = to_view(random.keys<std::int32_t>(random.runs(rows)));
  Kokkos::View<Index*> offsets = to_view<Index>({0, 0, 5, rows / 2});
  Kokkos::View<float*> values = to_view(std::vector<float>(rows, 1));
  Kokkos::View<float*> running{"test::running", values.size()};
  Kokkos::View<float*> sums{"test::sums", values.size()};
  kf::Runs<std::int32_t> runs{};
  kf::Groups<std::int32_t> groups{};
  kf::Segments<> segments{};
  kf::Workspace workspace{};

  Kokkos::View<float*> first(Index count) const {
    return Kokkos::subview(sums, Kokkos::make_pair(Index{0}, count));
  }

  void plan() {
    runs.update(exec, keys);
    groups.update(exec, keys);
    segments.update(exec, offsets);
  }

  void step() const {
    const auto apply = [&](const auto& plan) {
      kf::reduce(exec, plan, values, first(plan.size()), kf::Sum{});
      kf::broadcast(exec, plan, first(plan.size()), running);
    };
    apply(runs);
    apply(groups);
    apply(segments);
    kf::scan(exec, runs, values, running, kf::Sum{});
    kf::scan_by_key(exec, keys, values, running, kf::Sum{}, {}, workspace);
    kf::scan_many(exec, values, running, kf::Sum{}, {}, workspace);
    kf::reduce_many(exec, values, first(1), kf::Sum{}, {}, workspace);
  }
};

Exec new_instance() {
#if KOKKOS_VERSION >= 40200
  return Kokkos::Experimental::partition_space(Exec{}, std::vector{1})[0];
#else
  return {};
#endif
}

TEST(Guest, LabelsAllThatItDoes) {
  Simulation simulation;
  const Events seen = watch([&] {
    simulation.plan();
    simulation.step();
    simulation.runs.offsets();
    kf::reduce_by_key(simulation.exec, simulation.keys, simulation.values, kf::Sum{});
    kf::group_by(simulation.exec, simulation.keys, simulation.values, kf::Sum{});
  });
  const auto ours = testing::StartsWith("keyfold::");
  // Kokkos grows its own scratch memory.
  const auto ours_or_kokkos = testing::AnyOf(ours, testing::StartsWith("Kokkos::"));
  EXPECT_THAT(seen.kernels, testing::AllOf(Not(IsEmpty()), Each(ours)));
  EXPECT_THAT(seen.regions, testing::AllOf(Not(IsEmpty()), Each(ours)));
  EXPECT_THAT(seen.views, testing::AllOf(testing::Contains(ours), Each(ours_or_kokkos)));
}

// Tools cannot see everything: Kokkos 3.4 gives all instances one number and reports no fence. So
// each of the next two tests first commits the fault that it looks for, and is skipped if that goes
// unseen. tests/headers/test_layers.py looks for the same faults in the sources, under every
// Kokkos.

struct DoNothing {
  KOKKOS_FUNCTION void operator()(int /*i*/) const {}
};

/// The instance that tools are told of for a kernel on this one.
std::uint32_t reported_instance(const Exec& exec) {
  const Kokkos::RangePolicy<Exec> once(exec, 0, 1);
  return watch([&] { Kokkos::parallel_for("test::nothing", once, DoNothing{}); }).instances.at(0);
}

bool tools_see_fences() {
  return !watch([] { Kokkos::fence(); }).fences.empty();
}

TEST(Guest, LaunchesOnTheGivenInstanceAlone) {
  Simulation simulation{new_instance()};
  const std::uint32_t given = reported_instance(simulation.exec);
  if (given == reported_instance(Exec{}))
    GTEST_SKIP() << "this Kokkos does not tell tools one instance from another";
  const Events seen = watch([&] {
    simulation.plan();
    simulation.step();
  });
  EXPECT_THAT(seen.instances, testing::AllOf(Not(IsEmpty()), Each(given)));
}

#if defined(KOKKOS_ENABLE_SERIAL) && KOKKOS_VERSION >= 40300
struct LoneThread {
  static constexpr int threads = 1;
};

// Beside a GPU too. Each instance has a mutex, at which host threads would otherwise queue.
TEST(Guest, GivesTeamsTheSerialInstanceOfTheCall) {
  const auto own = Kokkos::Experimental::partition_space(Kokkos::Serial{}, std::vector{1})[0];
  ASSERT_FALSE(own == Kokkos::Serial{});
  EXPECT_TRUE(kf::detail::team_policy<LoneThread>(own, {1, 1, 0}).space() == own);
}
#endif

TEST(Guest, WaitsForNoOtherInstanceAndNeverInALaterStep) {
  if (!tools_see_fences())
    GTEST_SKIP() << "this Kokkos does not tell tools of fences";
  Simulation simulation{new_instance()};
  const Events first = watch([&] {
    simulation.plan();
    simulation.step();
  });
  EXPECT_THAT(first.fences, Each(Not(testing::HasSubstr("Kokkos::fence"))));
  EXPECT_THAT(watch([&] { simulation.step(); }).fences, IsEmpty());
}

TEST(Guest, AllocatesNothingAfterAFirstStep) {
  Simulation simulation;
  simulation.plan();
  simulation.step();
  const Events seen = watch([&] { simulation.step(); });
  EXPECT_THAT(seen.kernels, Not(IsEmpty()));
  EXPECT_THAT(seen.views, IsEmpty());
  EXPECT_THAT(watch([&] { simulation.plan(); }).views, IsEmpty());
}

/// Long scans and reductions, so that those of the two threads overlap even on one core.
TEST(Guest, PlansOnTwoHostThreadsAtOnce) {
  constexpr Index count = 200000;
  const auto plan_often = [](const Exec& exec, const Kokkos::View<int*>& lengths, Index rows) {
    kf::Segments<> segments;
    for (int turn = 0; turn < trials(100); ++turn) {
      segments.update(exec, kf::Lengths{lengths});
      ASSERT_EQ(segments.rows(), rows);
    }
  };
  const auto twos = to_view(std::vector<int>(count, 2));
  const auto threes = to_view(std::vector<int>(count, 3));
  auto other = std::async(std::launch::async, plan_often, new_instance(), threes, 3 * count);
  plan_often(new_instance(), twos, 2 * count);
  other.get();
}

TEST(Guest, ServesTwoHostThreadsAtOnce) {
  Simulation alone;
  alone.plan();
  alone.step();
  const auto expected = to_vector(alone.running);

  std::array<Simulation, 2> simulations{Simulation{new_instance()}, Simulation{new_instance()}};
  const auto run = [](Simulation* simulation) {
    for (int step = 0; step < trials(10); ++step) {
      simulation->plan();
      simulation->step();
    }
    simulation->exec.fence();
  };
  auto other = std::async(std::launch::async, run, &simulations[1]);
  run(simulations.data());
  other.get();
  for (const Simulation& simulation : simulations)
    EXPECT_TRUE(same(to_vector(simulation.running), expected));
}

} // namespace
