#include "job/columns/binned_column.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace keyfold::job {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Reads another column as Key, which has 8 bytes, and gives `replace(key)` as float64.
template <class Key, class Replace>
class ReplacedKeys : public Column {
public:
  ReplacedKeys(std::unique_ptr<Column> keys, Replace replace)
      : keys_(std::move(keys)), replace_(std::move(replace)) {}

  const Layout& layout() const override { return keys_->layout(); }
  bool may_be_missing() const override { return keys_->may_be_missing(); }

  bool read(const Box& slab, Range rows, Scalar /*float64*/, void* items,
            std::uint8_t* missing) override {
    const bool any_missing = keys_->read(slab, rows, hdf5::scalar_of<Key>(), items, missing);
    const std::int64_t count = layout().extents(slab).lines() * rows.size();
    auto* const numbers = static_cast<double*>(items);
    for (std::int64_t i = 0; i < count; ++i) {
      Key key;
      std::memcpy(&key, numbers + i, sizeof key);
      numbers[i] = replace_(key);
    }
    return any_missing;
  }

private:
  std::unique_ptr<Column> keys_;
  Replace replace_;
};

template <class Key, class Replace>
std::unique_ptr<Column> replace_keys(std::unique_ptr<Column> keys, Replace replace) {
  return std::make_unique<ReplacedKeys<Key, Replace>>(std::move(keys), std::move(replace));
}

/// The largest float64 that rounds to this float32. It reaches an edge just if the key reaches the
/// rounded edge, so the edges need not be listed and even bins need no search.
double largest_that_rounds_to(double key) {
  using Limits = std::numeric_limits<float>;
  const auto bits = std::bit_cast<std::int64_t>(key);
  const std::int64_t half_step = std::int64_t{1} << 28;
  // A tie goes to the neighbour whose last bit is 0.
  const std::int64_t is_odd = std::bit_cast<std::int32_t>(static_cast<float>(key)) & 1;
  const std::int64_t normal = bits + (key < 0 ? is_odd - half_step : half_step - is_odd);
  const std::int64_t subnormal =
      std::bit_cast<std::int64_t>(key + 0x1p-150) + (key < 0 ? is_odd : -is_odd);
  const double size = std::abs(key);
  return std::bit_cast<double>(size <= Limits::min()   ? subnormal
                               : size <= Limits::max() ? normal
                                                       : bits);
}

std::unique_ptr<Column> for_float32(std::unique_ptr<Column> keys, double high) {
  // The last bin holds its upper edge too.
  const double top = std::abs(high) < 0x1.ffffffp127 ? static_cast<float>(high) : high;
  return replace_keys<double>(std::move(keys), [top, high](double key) {
    const double raised = largest_that_rounds_to(key);
    return key == top ? high : raised;
  });
}

template <class Key>
BinnedColumn for_integers(std::unique_ptr<Column> keys, const KeyOptions& options) {
  const runtime::Bins& bins = *options.bins;
  // Where no float64 can stand for an edge, the bin is found here.
  const runtime::Bins indices{0, static_cast<double>(bins.size), bins.size};
  if (options.whole_bins) {
    const auto find = [exact = *options.whole_bins](Key key) {
      return key < exact.low || key > exact.high ? infinity : static_cast<double>(exact.find(key));
    };
    return {replace_keys<Key>(std::move(keys), find), indices};
  }
  if (!std::ranges::equal(options.exact_edges, bins.edges)) {
    const auto find = [edges = options.exact_edges](Key key) {
      const auto exact = static_cast<long double>(key);
      const auto above = std::upper_bound(edges.begin(), edges.end() - 1, exact);
      return exact > edges.back() ? infinity : static_cast<double>(above - edges.begin()) - 0.5;
    };
    return {replace_keys<Key>(std::move(keys), find), indices};
  }

  // Rounding moves no key across an edge below 2^53.
  const auto is_large = [](double edge) { return std::isfinite(edge) && std::abs(edge) >= 0x1p53; };
  if (!is_large(bins.low) && !is_large(bins.high) && std::ranges::none_of(bins.edges, is_large))
    return {std::move(keys), bins};

  // A key that is rounded down reaches the same edges, but may drop onto the last one.
  const auto round_down = [high = bins.high](Key key) {
    const auto nearest = static_cast<double>(key);
    const bool is_above = nearest >= static_cast<double>(std::numeric_limits<Key>::max()) ||
                          static_cast<Key>(nearest) > key;
    const std::int64_t step_down = nearest < 0 ? 1 : -1;
    const auto below =
        std::bit_cast<double>(std::bit_cast<std::int64_t>(nearest) + (is_above ? step_down : 0));
    return below == high && static_cast<Key>(below) != key ? infinity : below;
  };
  return {replace_keys<Key>(std::move(keys), round_down), bins};
}

} // namespace

BinnedColumn prepare_for_bins(std::unique_ptr<Column> keys, const hdf5::Description& description,
                              const KeyOptions& options) {
  const Scalar type = description.element.scalar;
  if (!options.bins)
    return {std::move(keys), std::nullopt};
  if (type == Scalar::float32 || description.has_float32_precision)
    return {for_float32(std::move(keys), options.bins->high), options.bins};
  if (type == Scalar::int64)
    return for_integers<std::int64_t>(std::move(keys), options);
  if (type == Scalar::uint64)
    return for_integers<std::uint64_t>(std::move(keys), options);
  return {std::move(keys), options.bins};
}

} // namespace keyfold::job
