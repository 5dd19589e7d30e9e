// Each size and kind of value through the kernels. The command's tests cross these with operators.

#include "support/random.hpp"
#include "support/views.hpp"

namespace {

namespace kf = keyfold;
using namespace support;

template <class ValueType, class SumType>
struct Types {
  using Value = ValueType;
  using Sum = SumType;
};

template <class T>
class Sums : public testing::Test {};

using Complex = Kokkos::complex<double>;
using AllTypes =
    testing::Types<Types<bool, std::uint32_t>, Types<std::int8_t, std::int32_t>,
                   Types<std::uint64_t, std::uint64_t>, Types<kf::half, kf::half>,
                   Types<Kokkos::complex<float>, Kokkos::complex<float>>, Types<Complex, Complex>>;
TYPED_TEST_SUITE(Sums, AllTypes, );

template <class T>
T number(Index real, Index imaginary) {
  if constexpr (kf::detail::Complex<T>)
    return T(real, imaginary);
  else
    return static_cast<T>(real);
}

TYPED_TEST(Sums, AreWidenedAndExact) {
  using Value = typename TypeParam::Value;
  using Sum = typename TypeParam::Sum;
  for (int trial = 0; trial < trials(8); ++trial) {
    Random random(seed_of_trial(trial));
    const Index rows = random.size(most_items);
    const oracle::Groups runs = random.runs(rows);
    std::vector<Value> items;
    std::vector<Sum> expected;
    for (const oracle::Range run : runs) {
      Index real = 0;
      Index imaginary = 0;
      for (Index row = run.begin; row < run.end; ++row) {
        const Index a = random.between(std::is_same_v<Value, bool> ? 0 : -1, 1);
        const Index b = random.between(-1, 1);
        items.push_back(number<Value>(a, b));
        real += a;
        imaginary += b;
      }
      expected.push_back(number<Sum>(real, imaginary));
    }
    const auto sums = kf::reduce_by_key(Exec{}, to_view(random.keys<std::int32_t>(runs)),
                                        to_view(items), kf::Sum{})
                          .values;
    static_assert(std::is_same_v<typename decltype(sums)::value_type, Sum>);
    ASSERT_TRUE(same(to_vector(sums), expected)) << "trial " << trial;
  }
}

TEST(Halves, AreScannedInFloat) {
  const auto ones = to_view(std::vector(5000, kf::half(1)));
  kf::scan_many(Exec{}, ones, ones, kf::Sum{});
  EXPECT_EQ(to_vector(ones).back(), 5000.F); // in two bytes, the sum would stop at 2048
}

} // namespace
