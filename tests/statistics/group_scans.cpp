// Scans over unsorted keys against the oracle.

#include "support/group_scans.hpp"

namespace {

namespace kf = keyfold;
using namespace support;

template <class Case, int Rank>
void group_scans_match_the_oracle() {
  for (int trial = 0; trial < trials(80) && !testing::Test::HasFailure(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    const oracle::Grid grid = random.grid(Rank, most_items);
    const auto items = draw_values<Case>(random, grid.items());
    const UnsortedKeys<Index> keys(random, grid.length());
    const Guarded<typename Case::Value, Rank> values(random, grid.extents, items);
    Guarded<typename Case::Result, Rank> out(random, grid.extents);
    if constexpr (std::is_same_v<typename Case::Value, typename Case::Result>)
      if (random.one_in(3))
        out = values;
    const bool exclusive = random.one_in(2);
    kf::scan(Exec{}, kf::find_groups(Exec{}, to_view(keys.items), keys.options),
             values.const_view(), out.view(), Case::op(),
             {.axis = grid.axis, .exclusive = exclusive});
    EXPECT_TRUE(same(out.items(),
                     oracle::scan(bound_op<Case>(), items, grid,
                                  oracle::Members<Index>(keys.items, keys.options), exclusive)));
  }
}

TEST(GroupScan, KeepsTheOrderOfRows) { group_scans_match_the_oracle<AffineCase, 1>(); }
TEST(GroupScan, TellsOperatorsTheRowsOfTheInput) { group_scans_match_the_oracle<ArgMaxCase, 3>(); }

} // namespace
