// However the rows are split across ranks, the bits are those of one sequential loop.

#include "mpi/split.hpp"
#include "reproducible/host_fold.hpp"
#include "support/plans.hpp"

namespace {

namespace kf = keyfold;
using namespace support;

const kf::Reproducible sum{kf::Sum{}};

auto sequential(const std::vector<double>& items, const oracle::Groups& groups) {
  return bit_patterns(oracle::reduce(kf::detail::bind<double>(sum), items, {{std::ssize(items)}},
                                     oracle::shared(groups), std::ssize(groups)));
}

TEST(ReproducibleAcrossRanks, RunsAndWholeVectors) {
  const auto comm = world();
  for (int seed = 0; seed < trials(30) && !failed_anywhere(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Index count = random.size(most_items / 4);
    const auto items = mixed_values(random, count, 100);
    const oracle::Groups runs = random.runs(count);
    const auto keys = random.keys<std::int64_t>(runs);
    const oracle::Range rows = split(random, comm, count, runs);
    const auto values = to_view(part(items, rows));

    const auto plan = kf::mpi::find_runs(comm, Exec(), to_view(part(keys, rows)));
    const Kokkos::View<double*> sums("test::sums", plan.size());
    kf::reduce(Exec(), plan, values, sums, sum);
    EXPECT_TRUE(same(bit_patterns(to_vector(sums)),
                     part(sequential(items, runs), starting_in(comm, rows, runs))));

    const Kokkos::View<double*> total("test::total", 1);
    kf::mpi::reduce_many(comm, Exec(), values, total, sum);
    EXPECT_TRUE(same(bit_patterns(to_vector(total)), sequential(items, {{0, count}})));
  }
}

TEST(ReproducibleAcrossRanks, Groups) {
  const auto comm = world();
  for (int seed = 0; seed < trials(15) && !failed_anywhere(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Index count = random.size(most_items / 4);
    const auto items = mixed_values(random, count, 100);
    const auto keys = unsorted_keys(random, count);
    const oracle::Range rows = split(random, comm, count);

    const auto plan = kf::mpi::find_groups(comm, Exec(), to_view(part(keys, rows)));
    const Kokkos::View<double*> sums("test::sums", plan.size());
    kf::reduce(Exec(), plan, to_view(part(items, rows)), sums, sum);
    const auto expected = bit_patterns(sums_by_key(keys, items));
    ASSERT_EQ(plan.global_size(), std::ssize(expected));
    EXPECT_TRUE(same(bit_patterns(to_vector(sums)),
                     part(expected, {plan.first_index(), plan.first_index() + plan.size()})));
  }
}

} // namespace
