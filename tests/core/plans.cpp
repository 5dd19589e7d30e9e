// What plans hold, and how they are made again.

#include "support/plans.hpp"

#include "support/operators.hpp"

namespace {

namespace kf = keyfold;
using namespace support;
using oracle::Groups;

template <class Key>
void check_updates() {
  kf::Runs<Key> plan;
  for (int trial = 0; trial < trials(40) && !testing::Test::HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Random random(seed_of_trial(trial));
    const Index rows = random.size(2 * most_items);
    const Groups runs = random.runs(rows);
    const auto items = random.keys<Key>(runs);
    const Guarded<Key, 1> keys(random, {rows}, items);
    plan.update(Exec{}, keys.const_view());
    Kokkos::deep_copy(keys.view(), Key{0});

    std::vector<Key> run_keys;
    std::vector<Index> offsets{0};
    for (const oracle::Range run : runs) {
      run_keys.push_back(items[run.begin]);
      offsets.push_back(run.end);
    }
    EXPECT_EQ(plan.rows(), rows);
    EXPECT_TRUE(same(to_vector(plan.keys()), run_keys));
    EXPECT_TRUE(same(to_vector(plan.offsets()), offsets));
  }
}

TEST(Runs, OwnTheirKeysOf8Bits) { check_updates<std::uint8_t>(); }
TEST(Runs, OwnTheirKeysOf32Bits) { check_updates<std::int32_t>(); }
TEST(Runs, OwnTheirKeysOf64Bits) { check_updates<std::int64_t>(); }

TEST(Runs, MayBePlannedAgainFromTheirOwnKeys) {
  auto plan = kf::find_runs(Exec{}, to_view<std::int32_t>({4, 4, 1, 4}));
  plan.update(Exec{}, plan.keys());
  EXPECT_EQ(to_vector(plan.keys()), (std::vector{4, 1, 4}));
  EXPECT_EQ(to_vector(plan.offsets()), (std::vector<Index>{0, 1, 2, 3}));
}

TEST(Segments, AreTheSameFromEveryForm) {
  kf::Segments<> plan;
  for (int trial = 0; trial < trials(20) && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Random random(seed_of_trial(trial));
    Groups segments = random.segments(random.size(most_items), false);
    segments.insert(segments.begin(), {0, segments.empty() ? 0 : segments.front().begin});
    const SegmentForms forms(segments);
    const auto check = [&](const auto&... form) {
      plan.update(Exec{}, form...);
      EXPECT_EQ(plan.size(), std::ssize(segments));
      EXPECT_TRUE(same(to_vector(plan.offsets()), forms.offsets()));
    };
    check(to_view(forms.offsets()));
    check(kf::Starts{to_view(forms.starts), segments.back().end});
    check(kf::Ends{to_view(forms.ends)});
    check(kf::Lengths{to_view(forms.lengths)});
    check(to_view(forms.starts), to_view(forms.lengths));
  }
}

} // namespace
