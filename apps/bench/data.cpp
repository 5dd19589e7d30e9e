#include "data.hpp"

#include <chrono>
#include <limits>
#include <stdexcept>

namespace keyfold::bench {
namespace {

/// The range of the sequence that result i sums.
struct Ranges {
  Offsets offsets;
  Keys run_of_row; ///< for a scan
  Index length = 0;
  Index columns = 1;
  bool row_major = false;

  KOKKOS_FUNCTION Index in_column(Index i, int past) const {
    const Index groups = offsets.size() - 1;
    return offsets((row_major ? i / columns : i % groups) + past) +
           (row_major ? i % columns : i / groups) * offsets(groups);
  }
  KOKKOS_FUNCTION Index begin(Index i) const {
    return length > 0              ? i * length
           : run_of_row.size() > 0 ? offsets(run_of_row(i))
                                   : in_column(i, 0);
  }
  KOKKOS_FUNCTION Index end(Index i) const {
    return length > 0 ? (i + 1) * length : run_of_row.size() > 0 ? i + 1 : in_column(i, 1);
  }
};

template <class T>
void check_ranges(const std::string& who, const Vector<double>& before, const Ranges& ranges,
                  Index count, const Vector<T>& results) {
  const double epsilon = std::numeric_limits<T>::epsilon();
  const T spoilt = std::numeric_limits<T>::quiet_NaN();
  Index wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check", over(count),
      KOKKOS_LAMBDA(Index i, Index & found) {
        const Index begin = ranges.begin(i);
        const Index end = ranges.end(i);
        // The rounding of a sequential sum is a random walk over partial sums that are one too.
        const double tolerance = 4 * epsilon * static_cast<double>(end - begin) + 1e-7;
        found += fabs(results(i) - (before(end) - before(begin))) <= tolerance ? 0 : 1;
        results(i) = spoilt;
      },
      wrong);
  require_none(wrong, who);
}

template <class T>
Vector<double> running_sums(const Vector<T>& values, Index length, Index stride) {
  Vector<double> before("bench::expected", values.size() + 1);
  Kokkos::parallel_scan(
      "bench::expected", over(values.size()), KOKKOS_LAMBDA(Index i, double& sum, bool final) {
        sum += values(length > 0 ? i % length * stride + i / length : i);
        if (final)
          before(i + 1) = sum;
      });
  return before;
}

template <class T>
Vector<T> misaligned(const std::string& label, Index count, Index offset) {
  return Kokkos::subview(Vector<T>(label, offset + count),
                         Kokkos::make_pair(offset, offset + count));
}

struct alignas(16) Pack {
  std::uint64_t low;
  std::uint64_t high;
};

} // namespace

void require_none(Index wrong, const std::string& who) {
  if (wrong != 0)
    throw std::runtime_error(who + " gave " + std::to_string(wrong) + " wrong results");
}

template <class T>
Vector<T> random_values(Index count, std::uint64_t seed, int offset) {
  Vector<T> values = misaligned<T>("bench::values", count, offset);
  Kokkos::parallel_for(
      "bench::values", over(count), KOKKOS_LAMBDA(Index i) {
        values(i) = static_cast<T>(static_cast<double>(random_bits(seed, i) >> 11) * 0x1p-52 - 1);
      });
  return values;
}

Keys random_keys(const Settings& settings, Index groups, bool zipf) {
  Keys keys("bench::keys", settings.rows);
  const double logarithm = std::log(static_cast<double>(groups + 1));
  const std::uint64_t seed = ~settings.seed;
  Kokkos::parallel_for(
      "bench::keys", over(settings.rows), KOKKOS_LAMBDA(Index row) {
        const std::uint64_t bits = random_bits(seed, row);
        const auto place =
            static_cast<std::uint64_t>(exp(static_cast<double>(bits >> 11) * 0x1p-53 * logarithm));
        keys(row) = static_cast<std::int32_t>((zipf ? place * 2654435761U : bits) % groups);
      });
  return keys;
}

RandomRuns random_runs(Index rows, Index mean_length, std::uint64_t seed, int offset) {
  const Keys keys = misaligned<std::int32_t>("bench::keys", rows, offset);
  Index count = 0;
  Kokkos::parallel_scan(
      "bench::keys", over(rows),
      KOKKOS_LAMBDA(Index row, Index & runs, bool final) {
        runs += row == 0 || (mean_length > 0 && random_bits(~seed, row) % mean_length == 0) ? 1 : 0;
        if (final)
          keys(row) = static_cast<std::int32_t>(runs - 1);
      },
      count);
  const Offsets offsets("bench::offsets", count + 1);
  Kokkos::parallel_for(
      "bench::offsets", over(rows + 1), KOKKOS_LAMBDA(Index row) {
        if (row == rows)
          offsets(count) = rows;
        else if (row == 0 || keys(row) != keys(row - 1))
          offsets(keys(row)) = row;
      });
  return {keys, offsets, count};
}

Offsets random_segments(Index rows, Index mean_length, Variance spread, std::uint64_t seed) {
  const Index count = (rows + mean_length - 1) / mean_length;
  const Vector<double> weight_before("bench::weights", count);
  double total = 0;
  Kokkos::parallel_scan(
      "bench::weights", over(count),
      KOKKOS_LAMBDA(Index i, double& sum, bool final) {
        const double unit = static_cast<double>((random_bits(~seed, i) >> 11) + 1) * 0x1p-53;
        if (final)
          weight_before(i) = sum;
        sum += spread == Variance::skewed               ? floor(pow(unit, -1 / 1.1))
               : spread == Variance::even || unit < 0.1 ? 1
                                                        : 0;
      },
      total);
  Offsets offsets("bench::offsets", count + 1);
  const double scale = static_cast<double>(rows) / std::max(total, 1.0);
  Kokkos::parallel_for(
      "bench::offsets", over(count + 1), KOKKOS_LAMBDA(Index i) {
        offsets(i) = i < count ? static_cast<Index>(weight_before(i) * scale) : rows;
      });
  return offsets;
}

double milliseconds(const Settings& settings, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  const Exec exec;
  std::vector<double> times;
  // A GPU is slower for some milliseconds after memory has been freed or allocated.
  for (const auto warm = Clock::now() + std::chrono::milliseconds(30); Clock::now() < warm;) {
    call();
    exec.fence();
  }
  for (int repeat = 0; repeat < settings.repeats; ++repeat) {
    const auto start = Clock::now();
    call();
    exec.fence();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double measure_bandwidth(const Settings& settings) {
  const Vector<double> from = random_values<double>(settings.rows, settings.seed);
  const Vector<double> to("bench::copy", settings.rows);
  const double bytes = static_cast<double>(settings.rows) * sizeof(double);
  const double copying = milliseconds(settings, [&] { Kokkos::deep_copy(Exec(), to, from); });

  // Each thread has several wide loads in flight, and next to nothing to write.
  constexpr int loads = 4;
  const Index threads = settings.rows / 2 / loads;
  const auto* const packs = reinterpret_cast<const Pack*>(from.data());
  const auto read = KOKKOS_LAMBDA(Index thread) {
    std::uint64_t bits = 0;
    for (int load = 0; load < loads; ++load) {
      const Pack pack = packs[load * threads + thread];
      bits ^= pack.low + pack.high;
    }
    if (bits == 1)
      to(0) = 0;
  };
  const double reading =
      milliseconds(settings, [&] { Kokkos::parallel_for("bench::read", over(threads), read); });
  return std::max(2 * bytes / copying, bytes / reading);
}

template <class T>
ExpectedSums<T>::ExpectedSums(const Vector<T>& values, Index length, Index stride)
    : before_(running_sums(values, length, stride)) {}

template <class T>
void ExpectedSums<T>::check_sums(const std::string& who, const Offsets& offsets,
                                 const Vector<T>& sums) const {
  check_ranges(who, before_, {offsets, {}}, offsets.size() - 1, sums);
}

template <class T>
void ExpectedSums<T>::check_sums(const std::string& who, Index length,
                                 const Vector<T>& sums) const {
  check_ranges(who, before_, {{}, {}, length}, (before_.size() - 1) / length, sums);
}

template <class T>
void ExpectedSums<T>::check_columns(const std::string& who, const Offsets& offsets, bool row_major,
                                    const Vector<T>& sums) const {
  const auto columns = static_cast<Index>(sums.size() / (offsets.size() - 1));
  check_ranges(who, before_, {offsets, {}, 0, columns, row_major}, sums.size(), sums);
}

template <class T>
void ExpectedSums<T>::check_scan(const std::string& who, const RandomRuns& runs,
                                 const Vector<T>& scanned) const {
  check_ranges(who, before_, {runs.offsets, runs.keys}, runs.keys.size(), scanned);
}

template <class T>
void check_close(const std::string& who, const Vector<double>& expected, Index terms,
                 const Vector<T>& sums) {
  const double tolerance = 16 * std::numeric_limits<T>::epsilon() * static_cast<double>(terms + 16);
  const T spoilt = std::numeric_limits<T>::quiet_NaN();
  Index wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check", over(sums.size()),
      KOKKOS_LAMBDA(Index i, Index & found) {
        found += fabs(sums(i) - expected(i)) <= tolerance ? 0 : 1;
        sums(i) = spoilt;
      },
      wrong);
  require_none(wrong, who);
}

template <class T>
void check_extrema(const Offsets& offsets, const Vector<T>& values, const Vector<T>& least,
                   const Vector<T>& greatest) {
  Index wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check_extrema", over(least.size()),
      KOKKOS_LAMBDA(Index i, Index & found) {
        T low = values(offsets(i));
        T high = low;
        for (Index row = offsets(i); row < offsets(i + 1); ++row) {
          low = values(row) < low ? values(row) : low;
          high = values(row) > high ? values(row) : high;
        }
        found += least(i) == low && greatest(i) == high ? 0 : 1;
      },
      wrong);
  require_none(wrong, "keyfold");
}

void check_run_keys(const std::string& who, const RandomRuns& runs, Index count, const Keys& keys) {
  require_none(std::abs(count - runs.count), who);
  Index wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check_keys", over(count),
      KOKKOS_LAMBDA(Index run, Index & found) {
        found += keys(run) == run ? 0 : 1;
        keys(run) = -1;
      },
      wrong);
  require_none(wrong, who);
}

template Vector<float> random_values<float>(Index, std::uint64_t, int);
template Vector<double> random_values<double>(Index, std::uint64_t, int);
template void check_extrema(const Offsets&, const Vector<float>&, const Vector<float>&,
                            const Vector<float>&);
template void check_extrema(const Offsets&, const Vector<double>&, const Vector<double>&,
                            const Vector<double>&);
template void check_close(const std::string&, const Vector<double>&, Index, const Vector<float>&);
template void check_close(const std::string&, const Vector<double>&, Index, const Vector<double>&);
template class ExpectedSums<float>;
template class ExpectedSums<double>;

} // namespace keyfold::bench
