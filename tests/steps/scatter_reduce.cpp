#include "steps/dense.hpp"
#include "support/events.hpp"

#include <gmock/gmock.h>

namespace {

namespace kf = keyfold;
using namespace support;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class Case, int Rank, class Key>
void scatters_as_the_oracle() {
  using Result = typename Case::Result;
  const kf::Workspace workspace;
  for_each_seed(60, [&](Random& random) {
    const oracle::Grid grid = random.grid(Rank, most_items);
    const auto items = draw_values<Case>(random, grid.items());
    const DenseKeys<Key> dense(random, grid.length(), most_range / std::max<Index>(grid.lines(), 1),
                               random.one_in(3));
    const Guarded<Key, 1> keys(random, {grid.length()}, dense.items);
    const Guarded<typename Case::Value, Rank> values(random, grid.extents, items);
    const oracle::Grid reduced = grid.with_length(dense.range);
    const kf::ScatterOptions options{
        .axis = grid.axis - (random.one_in(2) ? Rank : 0),
        .accumulate = decltype(bound_op<Case>())::resumable && random.one_in(3),
        .outside = dense.strays.empty() ? kf::Outside::error : kf::Outside::drop};
    std::vector<Result> held(reduced.items());
    std::ranges::generate(held, [&] { return static_cast<Result>(Case::draw(random)); });

    const Guarded<Result, Rank> out(random, reduced.extents, held);
    kf::scatter_reduce(Exec{}, keys.const_view(), values.const_view(), out.view(), Case::op(),
                       options, workspace);
    held.resize(options.accumulate ? held.size() : 0);
    ASSERT_TRUE(same(out.items(), dense.members().reduce(bound_op<Case>(), items, grid, held)));
  });
}

TEST(ScatterReduce, SumsVectors) { scatters_as_the_oracle<SumCase<double>, 1, std::int32_t>(); }
TEST(ScatterReduce, SumsMatrices) { scatters_as_the_oracle<SumCase<float>, 2, std::int64_t>(); }
TEST(ScatterReduce, SumsRank4) { scatters_as_the_oracle<SumCase<float>, 4, std::int64_t>(); }
TEST(ScatterReduce, ComposesInRowOrder) { scatters_as_the_oracle<AffineCase, 3, std::uint32_t>(); }
TEST(ScatterReduce, TellsTheRow) { scatters_as_the_oracle<ArgMaxCase, 1, std::int8_t>(); }

/// As on a rank whose rows follow those of others.
TEST(ScatterReduce, CountsRowsFromTheFirstOfThePass) {
  using Value = ArgMaxCase::Value;
  const kf::Workspace workspace;
  for_each_seed(40, [&](Random& random) {
    const Index rows = random.size(most_items);
    const Index first_row = random.between(1, 1000);
    const auto items = draw_values<ArgMaxCase>(random, rows);
    const DenseKeys<std::int8_t> dense(random, rows, most_range, false);
    const Guarded<std::int8_t, 1> keys(random, {rows}, dense.items);
    const Guarded<Value, 1> values(random, {rows}, items);
    const Guarded<Index, 1> out(random, {dense.range}, std::vector<Index>(dense.range));

    const char* const call = "scatter";
    auto pass = kf::detail::prepare_scatter(
        kf::detail::InputFor<Exec, kf::ArgMax, decltype(values.const_view())>(
            call, values.const_view(), 0),
        keys.const_view(), out.view(), ArgMaxCase::op(), {}, workspace);
    pass.first_row = first_row;
    kf::detail::scatter_rows<false>(call, Exec{}, pass, keys.const_view(), dense.range,
                                    kf::Outside::error, workspace);

    auto wanted = dense.members().reduce(bound_op<ArgMaxCase>(), items, {{rows}});
    for (Index& row : wanted)
      row += row < 0 ? 0 : first_row;
    ASSERT_TRUE(same(out.items(), wanted));
  });
}

/// Each operator of a fused call has the bits that it has alone, row by row.
template <class... Ops, class Draw>
void fuses_with_the_same_bits(const Draw& draw, const Ops&... ops) {
  const kf::Workspace workspace;
  for_each_seed(25, [&](Random& random) {
    const Index rows = random.size(most_items);
    const std::vector<double> items = draw(random, rows);
    const DenseKeys<std::int32_t> dense(random, rows, most_range, random.one_in(3));
    const auto new_result = [&](const auto& /*op*/) {
      return Kokkos::View<double*>("test::out", dense.range);
    };
    const std::tuple out{new_result(ops)...};
    kf::scatter_reduce(Exec{}, to_view(dense.items), to_view(items), out, kf::Fused{ops...},
                       {.outside = kf::Outside::drop}, workspace);
    const auto members = dense.members();
    const auto expect_same = [&](const auto& view, const auto& op) {
      const auto wanted = members.reduce(kf::detail::bind<double, double>(op), items, {{rows}});
      EXPECT_TRUE(same(bits_but_for_nan(to_vector(view)), bits_but_for_nan(wanted)));
    };
    std::apply([&](const auto&... views) { (expect_same(views, ops), ...); }, out);
  });
}

TEST(ScatterReduce, IsReproducible) {
  fuses_with_the_same_bits([](Random& random, Index rows) { return mixed_values(random, rows); },
                           kf::Reproducible{kf::Sum{}}, kf::Reproducible{kf::Var{}});
}

/// Columns of different kinds, so that in one row some values fit their sums' levels and some not.
TEST(ScatterReduce, IsReproducibleOnWideRows) {
  const kf::Workspace workspace;
  bool has_filled_a_batch = kf::detail::tuning<Exec>.team_tiles; // which has none
  for_each_seed(20, [&](Random& random) {
    const bool fills_a_batch = !std::exchange(has_filled_a_batch, true);
    const Index columns = fills_a_batch ? 8 : random.between(6, 21);
    const Index rows =
        fills_a_batch ? kf::detail::batch_rows + 99 : random.size(most_items / columns);
    const Index reach = random.among({30, 500, 1080});
    const std::vector<double> weights = hard_values(random, rows, reach);
    std::vector<double> items(rows * columns);
    std::vector<kf::Weighted<double>> weighed(items.size());
    for (Index column = 0; column < columns; ++column) {
      std::vector<double> own = mixed_values(random, rows, reach);
      if (random.one_in(5)) // zeros of either sign, for most of the way
        std::for_each_n(own.begin(), rows - random.size(rows),
                        [](double& x) { x = std::copysign(0, x); });
      for (Index row = 0; row < rows; ++row)
        weighed[row * columns + column] = {items[row * columns + column] = own[row], weights[row]};
    }
    const DenseKeys<std::int32_t> dense(random, rows, fills_a_batch ? 1 : most_range / 8, false);
    const auto stored = to_view(items);
    const Kokkos::View<const double**, Kokkos::LayoutRight> field(stored.data(), rows, columns);

    const auto expect_the_oracles_bits = [&]<class Value>(const auto& values, const auto& op,
                                                          const std::vector<Value>& same_values) {
      const Kokkos::View<double**, Kokkos::LayoutRight> out("test::out", dense.range, columns);
      kf::scatter_reduce(Exec{}, to_view(dense.items), values, out, op, {}, workspace);
      const auto wanted = dense.members().reduce(kf::detail::bind<Value, double>(op), same_values,
                                                 {{rows, columns}});
      EXPECT_TRUE(same(bits_but_for_nan(to_vector(out)), bits_but_for_nan(wanted)));
    };
    expect_the_oracles_bits(field, kf::Reproducible{kf::SkipNan{kf::Sum{}}}, items);
    expect_the_oracles_bits(kf::weighted(field, to_view(weights)), kf::Reproducible{kf::Sum{}},
                            weighed);
  });
}

TEST(ScatterReduce, GivesTheFirstOfEqualExtrema) {
  fuses_with_the_same_bits(zeros_and_extremes, kf::Min{}, kf::SkipNan{kf::Max{}}, kf::NonZero{});
}

struct ThreeMoments {
  KOKKOS_FUNCTION Kokkos::Array<double, 3> operator()(std::int64_t row) const {
    const auto x = static_cast<double>(row % 7);
    return {1, x, x * x};
  }
};

struct AddArrays {
  using Row = Kokkos::Array<double, 3>;
  KOKKOS_FUNCTION Row identity() const { return {0, 0, 0}; }
  KOKKOS_FUNCTION Row combine(const Row& a, const Row& b) const {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  }
};

TEST(ScatterReduce, TakesRowsFromAFunctor) {
  for_each_seed(10, [](Random& random) {
    const Index rows = random.size(most_items);
    std::vector<double> items;
    for (Index row = 0; row < rows; ++row)
      for (int column = 0; column < 3; ++column)
        items.push_back(ThreeMoments{}(row)[column]);
    const DenseKeys<std::int32_t> dense(random, rows, most_range, false);
    const Guarded<double, 2> out(random, {dense.range, 3});
    kf::scatter_reduce(Exec{}, to_view(dense.items), kf::Computed{ThreeMoments{}, rows}, out.view(),
                       kf::Sum{});
    const auto sum = bound_op<SumCase<double>>();
    ASSERT_TRUE(same(out.items(), dense.members().reduce(sum, items, {{rows, 3}})));
  });
}

struct CountedRow {
  Index* calls;
  KOKKOS_FUNCTION Kokkos::Array<double, 9> operator()(std::int64_t row) const {
    Kokkos::atomic_add(calls, Index{1});
    return {1, 0, 0, 0, 0, 0, 0, 0, static_cast<double>(row)};
  }
};

TEST(ScatterReduce, CallsAFunctorOnceForEachRowOnACpu) {
  if constexpr (!kf::detail::tuning<Exec>.team_tiles) {
    Index calls = 0;
    const Kokkos::View<double**, Kokkos::LayoutLeft> out("test::out", 2, 9);
    kf::scatter_reduce(Exec{}, to_view<std::int32_t>({1, 0, 1, 1}),
                       kf::Computed{CountedRow{&calls}, 4}, out, kf::Sum{});
    EXPECT_EQ(calls, 4);
    EXPECT_EQ(out(1, 0), 3);
    EXPECT_EQ(out(1, 8), 5);
  } else {
    GTEST_SKIP() << "a GPU has a thread for each column";
  }
}

// An operator on arrays gets them whole.
using Moments = kf::Computed<ThreeMoments, 1>;
static_assert(std::is_same_v<kf::detail::ValuesFor<AddArrays, Moments>, Moments>);
static_assert(
    std::is_same_v<kf::detail::ValuesFor<kf::Fused<kf::Last, AddArrays>, Moments>, Moments>);
static_assert(kf::detail::rank_of<kf::detail::ValuesFor<kf::SkipNan<kf::Mean>, Moments>> == 2);

TEST(ScatterReduce, NamesTheFirstKeyOutsideTheRange) {
  for (const Index range : {Index{0}, Index{5}, most_items}) {
    std::vector<std::int32_t> items(4 * most_items);
    items[range > 0 ? 1777 : 0] = -3;
    items.back() = static_cast<std::int32_t>(range);
    Random random(1);
    const Guarded<double, 1> out(random, {range});
    const auto values = to_view(std::vector<double>(items.size()));
    EXPECT_THAT([&] { kf::scatter_reduce(Exec{}, to_view(items), values, out.view(), kf::Sum{}); },
                ThrowsMessage<kf::InvalidArgument>(
                    HasSubstr(range > 0 ? "keys holds -3 in row 1777," : "-3 in row 0,")));
    out.items(); // checks its guards
  }
}

TEST(ScatterReduce, RefusesArgumentsThatDoNotFit) {
  const auto keys = to_view<std::int32_t>({0, 1, 1});
  const auto values = to_view<double>({1, 2, 3});
  const auto expect_refusal = [&](const auto& given, const auto& out, const char* words) {
    EXPECT_THAT([&] { kf::scatter_reduce(Exec{}, keys, given, out, kf::Sum{}); },
                ThrowsMessage<kf::InvalidArgument>(HasSubstr(words)));
  };
  expect_refusal(to_view<double>({1, 2}), values, "keys has 3 rows, but values has 2");
  expect_refusal(values, values, "out overlaps values");
  expect_refusal(values, Kokkos::View<double*>(reinterpret_cast<double*>(keys.data()), 1),
                 "out overlaps keys");
  expect_refusal(values, Kokkos::View<double**>("test::out", 2, 2), "out has shape (2, 2)");
}

/// A later step takes the kernel that is given for a GPU, and gets the right results.
template <class Case, class Key>
void neither_allocates_nor_waits(Index range, const std::string& method) {
  Random random(1);
  const Index rows = 4 * most_items;
  const std::vector<Index> numbers = draw_group_numbers(random, rows, range);
  const std::vector<Key> key_items(numbers.begin(), numbers.end());
  const auto items = draw_values<Case>(random, rows);
  const auto keys = to_view(key_items);
  const auto values = to_view(items);
  const Kokkos::View<typename Case::Result*> out("test::out", range);
  const kf::Workspace workspace;
  const auto step = [&] {
    kf::scatter_reduce(Exec{}, keys, values, out, Case::op(), {.outside = kf::Outside::drop},
                       workspace);
  };
  step();
  const Events seen = watch(step);
  EXPECT_THAT(seen.kernels,
              testing::Contains(kf::detail::tuning<Exec>.team_tiles ? method : "keyfold::fold"));
  EXPECT_THAT(seen.views, testing::IsEmpty());
  EXPECT_THAT(seen.fences, testing::IsEmpty());
  EXPECT_TRUE(same(to_vector(out),
                   dense_members(key_items, range).reduce(bound_op<Case>(), items, {{rows}})));
}

TEST(ScatterReduce, NeitherAllocatesNorWaitsByAnyMethod) {
  const std::string in_scratch = "keyfold::groups::private_tables";
  neither_allocates_nor_waits<SumCase<double>, std::int32_t>(3, in_scratch);
  neither_allocates_nor_waits<SumCase<double>, std::int32_t>(most_range,
                                                             "keyfold::scatter::shared");
  neither_allocates_nor_waits<AffineCase, std::uint32_t>(3, in_scratch);
  neither_allocates_nor_waits<AffineCase, std::uint32_t>(most_range, "keyfold::scatter::slots");
}

} // namespace
