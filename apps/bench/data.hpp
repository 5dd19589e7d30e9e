#pragma once

// Random inputs, timing, and checks of results. None of it uses the library under test.

#include "report.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <functional>

namespace keyfold::bench {

using Exec = Kokkos::DefaultExecutionSpace;
template <class T>
using Vector = Kokkos::View<T*>;
using Keys = Vector<std::int32_t>;
using Offsets = Vector<std::int64_t>;

using Index = std::int64_t;

inline auto over(Index count) {
  return Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>(0, count);
}

/// The same with 32-bit numbers, as a peer is fastest.
inline auto over_ints(Index count) {
  return Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(0, static_cast<int>(count));
}

/// Throws unless no result is wrong.
void require_none(Index wrong, const std::string& who);

template <class T>
inline constexpr const char* type_name = sizeof(T) == 4 ? "float" : "double";

/// SplitMix64's mixing of a counter: the same random bits on every back end.
KOKKOS_INLINE_FUNCTION std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (index + (seed << 40) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/// Uniform in [-1, 1).
template <class T>
Vector<T> random_values(std::int64_t count, std::uint64_t seed, int offset = 0);

/// `settings.rows` keys below `groups`, in no order.
Keys random_keys(const Settings& settings, Index groups, bool zipf);

struct RandomRuns {
  Keys keys;
  Offsets offsets;
  std::int64_t count;
};

/// Each row starts a run with probability 1 / `mean_length`, and 0 stands for one run.
RandomRuns random_runs(std::int64_t rows, std::int64_t mean_length, std::uint64_t seed,
                       int offset = 0);

enum class Variance {
  even,        ///< all of the same length
  skewed,      ///< a Pareto distribution of shape 1.1: most are short, and a few hold most rows
  mostly_empty ///< nine in ten have no rows
};

/// The offsets of segments that cover `rows`, with about this mean length.
Offsets random_segments(std::int64_t rows, std::int64_t mean_length, Variance spread,
                        std::uint64_t seed);

/// The median time of a call, from an idle device to an idle device, after warming up.
double milliseconds(const Settings& settings, const std::function<void()>& call);

/// Bytes read plus bytes written in a millisecond: the better of a plain copy and a plain read.
double measure_bandwidth(const Settings& settings);

/// Sums over any range of values, in double, to check results against.
template <class T>
class ExpectedSums {
public:
  /// Item i of the sequence is `values((i % length) * stride + i / length)`, or `values(i)`.
  explicit ExpectedSums(const Vector<T>& values, std::int64_t length = 0, std::int64_t stride = 0);

  /// Each throws if a result is wrong, then spoils the results for whoever writes them next.
  void check_sums(const std::string& who, const Offsets& offsets, const Vector<T>& sums) const;
  void check_sums(const std::string& who, std::int64_t length, const Vector<T>& sums) const;
  /// Of a matrix whose columns, one after another, are the sequence.
  void check_columns(const std::string& who, const Offsets& offsets, bool row_major,
                     const Vector<T>& sums) const;
  void check_scan(const std::string& who, const RandomRuns& runs, const Vector<T>& scanned) const;

private:
  Vector<double> before_;
};

/// Throws unless sums of about so many terms each are as expected, and then spoils them.
template <class T>
void check_close(const std::string& who, const Vector<double>& expected, Index terms,
                 const Vector<T>& sums);

/// Throws unless these are the extrema of each range of values.
template <class T>
void check_extrema(const Offsets& offsets, const Vector<T>& values, const Vector<T>& least,
                   const Vector<T>& greatest);

/// Throws unless `keys` starts with the key of each run, and then spoils them.
void check_run_keys(const std::string& who, const RandomRuns& runs, std::int64_t count,
                    const Keys& keys);

} // namespace keyfold::bench
