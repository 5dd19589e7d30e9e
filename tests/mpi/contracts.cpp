// What collective calls promise besides their results.

#include "mpi/split.hpp"
#include "mpi/traffic.hpp"

#include <gmock/gmock.h>

namespace {

namespace kf = keyfold;
using namespace support;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Maps = Kokkos::View<Affine*>;

auto equal_keys(Index count) { return to_view(std::vector<std::int64_t>(count, 7)); }
bool is_last(const kf::mpi::Communicator& comm) { return comm.rank() + 1 == comm.size(); }

TEST(AcrossRanks, OneRunBelongsToTheFirstRankThatHasRows) {
  const auto comm = world();
  const int owner = comm.size() / 2;
  const Index rows = comm.rank() < owner ? 0 : 10;
  const auto [keys, maps] =
      kf::mpi::reduce_by_key(comm, Exec{}, equal_keys(rows), shifts(rows), Compose{});
  const std::size_t owned = comm.rank() == owner ? 1 : 0;
  EXPECT_EQ(to_vector(keys), std::vector<std::int64_t>(owned, 7));
  EXPECT_EQ(to_vector(maps), std::vector<Affine>(owned, {1, 10U * (comm.size() - owner)}));
}

TEST(AcrossRanks, CallsWithNoPlanUseTheGivenWorkspace) {
  const auto comm = world();
  const kf::Workspace of_runs;
  const kf::Workspace of_groups;
  kf::mpi::reduce_by_key(comm, Exec{}, equal_keys(3), shifts(3), Compose{}, {}, of_runs);
  kf::mpi::group_by(comm, Exec{}, equal_keys(3), shifts(3), Compose{}, {}, of_groups);
  EXPECT_GT(of_runs.bytes(), 0U);
  EXPECT_GT(of_groups.bytes(), 0U);
}

TEST(AcrossRanks, ARunThatSpansRanksAccumulatesOnce) {
  const auto comm = world();
  const auto runs = kf::mpi::find_runs(comm, Exec{}, equal_keys(3));
  const Maps out = to_view(std::vector<Affine>(runs.size(), {5, 100}));
  kf::reduce(Exec{}, runs, shifts(3), out, Compose{}, {.accumulate = true});
  EXPECT_EQ(to_vector(out), std::vector<Affine>(runs.size(), {5, 100 + 3U * comm.size()}));
}

TEST(AcrossRanks, WeightsStayWithTheirValues) {
  const auto comm = world();
  const double ranks = comm.size();
  const double own = comm.rank() + 1;
  const auto runs = kf::mpi::find_runs(comm, Exec{}, equal_keys(2));
  const Kokkos::View<double*> mean("test::mean", runs.size());
  kf::reduce(Exec{}, runs, kf::weighted(to_view<double>({own, 99}), to_view<double>({own, 0})),
             mean, kf::Mean{});
  // The sum of the squares of 1 to n, over the sum of those numbers.
  EXPECT_EQ(to_vector(mean), std::vector<double>(comm.rank() == 0 ? 1 : 0, (2 * ranks + 1) / 3));
}

struct WithinOne {
  KOKKOS_FUNCTION bool operator()(std::int64_t a, std::int64_t b) const { return b - a == 1; }
};

TEST(AcrossRanks, AUsersEqualityJoinsRanksToo) {
  const auto comm = world();
  const std::int64_t first = 2 * comm.rank();
  const auto runs =
      kf::mpi::find_runs(comm, Exec{}, to_view(std::vector{first, first + 1}), WithinOne{});
  EXPECT_EQ(runs.global_size(), 1);
}

TEST(AcrossRanks, TrafficDoesNotGrowWithTheRows) {
  const auto comm = world();
  const auto traffic_of = [&](Index rows) {
    const Traffic before = traffic();
    std::vector<std::int64_t> keys(rows, 0); // one run crosses each edge between ranks
    std::iota(keys.begin(), keys.end() - 1, 0);
    const auto runs = kf::mpi::find_runs(comm, Exec{}, to_view(keys));
    const Maps values = shifts(rows);
    const Maps out = shifts(runs.size());
    kf::reduce(Exec{}, runs, values, out, Compose{});
    kf::scan(Exec{}, runs, values, values, Compose{});
    kf::broadcast(Exec{}, runs, out, values);
    kf::mpi::reduce_many(comm, Exec{}, values, shifts(1), Compose{});
    return traffic().since(before);
  };
  const Traffic few = traffic_of(10);
  const Traffic many = traffic_of(100000);
  EXPECT_GT(few.bytes, 0);
  EXPECT_EQ(many.bytes, few.bytes);
  EXPECT_EQ(many.messages, few.messages);
}

TEST(AcrossRanks, OnlyTheGivenCommunicatorIsUsed) {
  const auto all = world();
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, all.rank() % 2, 0, &half);
  const kf::mpi::Communicator comm(half);
  MPI_Comm_free(&half);
  const Maps total = shifts(1);
  for (int call = 0; call <= all.rank() % 2; ++call) // so that the halves are out of step
    kf::mpi::reduce_many(comm, Exec{}, shifts(4), total, Compose{});
  EXPECT_EQ(to_vector(total)[0].shift, 4U * comm.size());
}

TEST(AcrossRanks, ACommunicatorThatAnotherThreadIsUsingIsRefused) {
  const auto comm = world();
  const Maps total = shifts(1);
  const auto call = [&] { kf::mpi::reduce_many(comm, Exec{}, shifts(4), total, Compose{}); };
  {
    const auto held_as_by_another_thread = kf::mpi::detail::handle_of(comm);
    EXPECT_THAT(call, ThrowsMessage<kf::Error>(HasSubstr("a Communicator of its own")));
  }
  call();
  EXPECT_EQ(to_vector(total)[0].shift, 4U * comm.size());
}

TEST(EveryRankThrows, WhenOneHasTooFewValues) {
  const auto comm = world();
  const auto runs = kf::mpi::find_runs(comm, Exec{}, equal_keys(5));
  const Maps values = shifts(is_last(comm) ? 4 : 5);
  const auto refused =
      ThrowsMessage<kf::InvalidArgument>(HasSubstr("keys has 5 rows, but values has 4"));
  EXPECT_THAT([&] { kf::reduce(Exec{}, runs, values, shifts(runs.size()), Compose{}); }, refused);
  EXPECT_THAT([&] { kf::scan(Exec{}, runs, values, values, Compose{}); }, refused);
  EXPECT_THAT([&] { kf::mpi::scan_by_key(comm, Exec{}, equal_keys(5), values, values, Compose{}); },
              refused);
}

TEST(EveryRankThrows, WhenTheirShapesDiffer) {
  const auto comm = world();
  if (comm.size() == 1)
    GTEST_SKIP() << "it takes two to differ";
  const Kokkos::View<Affine**> values("test::values", 5, is_last(comm) ? 2 : 3);
  EXPECT_THAT(
      [&] { kf::mpi::reduce_many(comm, Exec{}, values, shifts(values.extent(1)), Compose{}); },
      ThrowsMessage<kf::InvalidArgument>(
          testing::AllOf(HasSubstr("(any, 3)"), HasSubstr("(any, 2)"))));
}

TEST(EveryRankThrows, WhenTheyDropDifferentKeys) {
  const auto comm = world();
  if (comm.size() == 1)
    GTEST_SKIP() << "it takes two to differ";
  const kf::GroupOptions<std::int64_t> options{.drop = {is_last(comm) ? 7 : -1}};
  EXPECT_THAT([&] { kf::mpi::find_groups(comm, Exec{}, equal_keys(3), options); },
              ThrowsMessage<kf::InvalidArgument>(HasSubstr("dropping 7")));
}

TEST(EveryRankThrows, WhenOffsetsFallBetweenRanks) {
  const auto comm = world();
  std::vector<std::int64_t> offsets{10 * (comm.rank() + 1)};
  if (is_last(comm))
    offsets.push_back(5);
  EXPECT_THAT([&] { kf::mpi::make_segments(comm, Exec{}, to_view(offsets)); },
              ThrowsMessage<kf::InvalidArgument>(HasSubstr("ends before that, at 5")));
}

TEST(EveryRankThrows, WhenSegmentsPassTheEnd) {
  const auto comm = world();
  const auto lengths = to_view(std::vector<std::int32_t>{is_last(comm) ? 4 : 3});
  const auto segments = kf::mpi::make_segments(comm, Exec{}, kf::Lengths{lengths});
  EXPECT_THAT([&] { kf::reduce(Exec{}, segments, shifts(3), shifts(1), Compose{}); },
              ThrowsMessage<kf::InvalidArgument>(HasSubstr("rows on all ranks")));
}

} // namespace
