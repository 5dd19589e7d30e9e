// Staging, which C asks for only on a GPU.

#include "runtime/plans/arrays/mirror.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace keyfold::runtime {
namespace {

std::vector<std::int32_t> on_host(const Array& staged, std::size_t count) {
  std::vector<std::int32_t> items(count);
  copy_to_host(items.data(), staged.data, count * sizeof(std::int32_t));
  return items;
}

TEST(Mirror, CopiesBothWaysAndSparesTheGaps) {
  Mirror mirror;
  for (const auto& [outer, inner] : {std::pair{4, 1}, {1, 3}, {5, 1}, {9, 2}, {2, 7}}) {
    std::vector<std::int32_t> items(40);
    std::iota(items.begin(), items.end(), 0);
    std::vector<std::int32_t> expected = items;
    const Array given{items.data(), Scalar::int32, {2, {3, 4, 1, 1}}, {outer, inner}};
    const std::size_t count = 2 * outer + 3 * inner + 1;

    const Array staged = mirror.attach(given, true);
    ASSERT_NE(staged.data, given.data);
    mirror.load();
    EXPECT_EQ(on_host(staged, count), std::vector(items.data(), items.data() + count));

    const std::vector<std::int32_t> results(count, -1);
    copy_to_device(staged.data, results.data(), count * sizeof(std::int32_t));
    mirror.store();
    for (int item = 0; item < 12; ++item)
      expected[item / 4 * outer + item % 4 * inner] = -1;
    EXPECT_EQ(items, expected);
  }
}

TEST(Mirror, LeavesAloneWhatIsNotStaged) {
  std::int32_t item = 7;
  const Array given{&item, Scalar::int32, {1}, {1}};
  Mirror mirror;
  mirror.attach(given, true);
  mirror.load();
  item = 8;
  EXPECT_EQ(mirror.attach(given, false).data, &item);
  mirror.store();
  EXPECT_EQ(mirror.attach({&item, Scalar::int32, {1, {0, 1, 1, 1}}, {1}}, true).data, &item);
  mirror.store();
  EXPECT_EQ(item, 8);
}

} // namespace
} // namespace keyfold::runtime
