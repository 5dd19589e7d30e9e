#pragma once

// Moves test data into views, in every kind of layout and between guard bytes, and back.

#include "support/guarded_bytes.hpp"

#include <keyfold/keyfold.hpp>

#include <gtest/gtest.h>

#include <cstring>

namespace support {

using Exec = Kokkos::DefaultExecutionSpace;

/// Enough items to fill several spans of the kernels under test.
inline constexpr Index most_items = !keyfold::detail::is_cpu<Exec>             ? 300000
                                    : keyfold::detail::tuning<Exec>.team_tiles ? 10000
                                                                               : 100000;

/// Each test has seeds of its own.
inline int seed_of_trial(int trial) {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  return std::accumulate(name.begin(), name.end(), 0) * 100000 + trial;
}

template <class T>
Kokkos::View<T*> to_view(const std::vector<T>& items) {
  Kokkos::View<T*> view("test::vector", items.size());
  const auto host = Kokkos::create_mirror_view(view);
  std::copy(items.begin(), items.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

template <class View>
auto to_vector(const View& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  return std::vector<typename View::non_const_value_type>(host.data(), host.data() + host.size());
}

/// Names the first difference, in place of printing two long vectors.
template <class T>
testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " items, expected " << expected.size();
  for (std::size_t i = 0; i < actual.size(); ++i)
    if (!(actual[i] == expected[i]))
      return testing::AssertionFailure() << "item " << i << " of " << actual.size() << " is "
                                         << testing::PrintToString(actual[i]) << ", expected "
                                         << testing::PrintToString(expected[i]);
  return testing::AssertionSuccess();
}

template <class T, int Rank>
class Guarded {
public:
  using View = Kokkos::View<typename keyfold::detail::Pointers<T, Rank>::type, Kokkos::LayoutStride,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  Guarded(Random& random, const std::vector<Index>& extents) : bytes_(random, extents, sizeof(T)) {}
  Guarded(Random& random, const std::vector<Index>& extents, const std::vector<T>& items)
      : Guarded(random, extents) {
    bytes_.write(items.data());
  }

  View view() const { return View(reinterpret_cast<T*>(bytes_.data()), bytes_.layout()); }
  typename View::const_type const_view() const { return view(); }

  std::vector<T> items() const {
    std::vector<T> items(bytes_.size());
    bytes_.read(items.data());
    return items;
  }

private:
  GuardedBytes bytes_;
};

} // namespace support
