// Top, Bottom and their indices against a stable sort of each group.

#include "support/plans.hpp"
#include "support/samples.hpp"

namespace {

namespace kf = keyfold;
using namespace support;

template <class View>
auto flattened(const View& lists) {
  std::vector<std::remove_extent_t<decltype(View::value_type::items)>> items;
  for (const auto& list : to_vector(lists))
    items.insert(items.end(), std::begin(list.items), std::end(list.items));
  return items;
}

/// The `count` best rows of each group, and their values.
template <class Value, class Beats>
auto best_of(const std::vector<Value>& values, const oracle::RowLists& groups, std::size_t count,
             Value none, Beats beats) {
  std::pair<std::vector<Index>, std::vector<Value>> best;
  for (std::vector<Index> rows : groups) {
    std::erase_if(rows, [&](Index row) { return std::isnan(values[row]); });
    std::ranges::stable_sort(rows, beats, [&](Index row) { return values[row]; });
    rows.resize(count, -1);
    for (const Index row : rows) {
      best.first.push_back(row);
      best.second.push_back(row < 0 ? none : values[row]);
    }
  }
  return best;
}

TEST(Best, TopAndItsRowsFuseOverGroups) {
  for (int trial = 0; trial < trials(60) && !HasFailure(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    const auto values = draw_hard_values<double>(random, random.size(most_items));
    const UnsortedKeys<Index> keys(random, std::ssize(values));
    const auto plan = kf::find_groups(Exec{}, to_view(keys.items), keys.options);
    const Kokkos::View<kf::Ranking<double, 3>*> top("top", plan.size());
    const Kokkos::View<kf::Ranking<Index, 3>*> rows("rows", plan.size());
    kf::reduce(Exec{}, plan, to_view(values), std::tuple{top, rows},
               kf::Fused{kf::Top<3>{}, kf::ArgTop<3>{}});
    const auto expected =
        best_of(values, oracle::rows_of(oracle::Members<Index>(keys.items, keys.options)), 3,
                -double{INFINITY}, std::greater{});
    EXPECT_TRUE(same(flattened(rows), expected.first));
    EXPECT_TRUE(same(flattened(top), expected.second));
  }
}

TEST(Best, BottomOfAdjacentRows) {
  for (int trial = 0; trial < trials(60) && !HasFailure(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    const auto values = draw_hard_values<std::int16_t>(random, random.size(most_items));
    with_random_plan(
        random, std::ssize(values), [&](const auto& plan, const oracle::Groups& groups) {
          const Kokkos::View<kf::Ranking<std::int16_t, 20>*> least("least", plan.size());
          kf::reduce(Exec{}, plan, to_view(values), least, kf::Reproducible{kf::Bottom<20>{}});
          EXPECT_TRUE(same(flattened(least), best_of<std::int16_t>(values, oracle::rows_of(groups),
                                                                   20, INT16_MAX, std::less{})
                                                 .second));
        });
  }
}

TEST(Best, ComplexNumbersCompareByMagnitude) {
  using Z = Kokkos::complex<double>;
  const auto op = kf::detail::bind<Z>(kf::ArgBottom<3>{});
  auto state = op.identity();
  for (Index row = 0; const Z z : {Z(0, 5), Z(NAN, 0), Z(3, 4), Z(0, -1), Z(6, 0)})
    state = op.combine(state, op.lift(z, row++));
  const auto rows = op.finish(state);
  EXPECT_EQ((std::array{rows[0], rows[1], rows[2]}), (std::array<Index, 3>{3, 0, 2}));
}

} // namespace
