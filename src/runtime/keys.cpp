#include "runtime/keys.hpp"

#include "runtime/kernels/bin_kernels.hpp"
#include "runtime/kernels/packed.hpp"

namespace keyfold::runtime {

/// Gives each row that is still kept the reason which `find(row)` has against it, and counts those.
template <class Find>
struct JudgeRows {
  detail::Chunks<Exec> chunks;
  DropReason* reasons;
  Find find;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk, std::int64_t& all_left_out) const {
    const JudgeRows own = *this; // which no store can then be thought to change
    std::int64_t left_out = 0;
    own.chunks.visit(chunk, detail::RowNumbers{}, [&](std::int64_t row, std::int64_t /*same*/) {
      const DropReason found = own.find(row);
      const DropReason reason = own.reasons[row] == DropReason::none ? found : own.reasons[row];
      own.reasons[row] = reason;
      left_out += reason != DropReason::none ? 1 : 0;
    });
    all_left_out += left_out;
  }
};

template <class Find>
bool leaves_any_out(std::int64_t rows, DropReason* reasons, const Find& find) {
  const detail::Chunks<Exec> chunks{0, rows};
  std::int64_t left_out = 0;
  detail::launch_reduce("keyfold::keys::judge", Exec(), chunks.count(),
                        JudgeRows<Find>{chunks, reasons, find}, left_out);
  return left_out > 0;
}

struct GivenReason {
  const DropReason* given;
  KOKKOS_FORCEINLINE_FUNCTION DropReason operator()(std::int64_t row) const { return given[row]; }
};

template <class Key>
struct UnwantedKey {
  const Key* keys;
  detail::DroppedCodes<detail::CodeOf<Key>> dropped;

  KOKKOS_FORCEINLINE_FUNCTION DropReason operator()(std::int64_t row) const {
    return detail::is_nan(keys[row])                ? DropReason::not_a_number
           : dropped.has(detail::encode(keys[row])) ? DropReason::dropped_key
                                                    : DropReason::none;
  }
};

struct OutsideTheBins {
  DeviceBins bins;
  const double* values;
  std::int64_t* keys; ///< Gets the bins.

  KOKKOS_FORCEINLINE_FUNCTION DropReason operator()(std::int64_t row) const {
    const double value = values[row];
    const bool is_inside = bins.low <= value && value <= bins.high;
    keys[row] = is_inside ? bins.find(value) : 0;
    return is_inside               ? DropReason::none
           : detail::is_nan(value) ? DropReason::not_a_number
                                   : DropReason::outside_the_bins;
  }
};

template <class Key>
struct NumberDenseKeys {
  const Key* keys;
  const DropReason* reasons;
  std::int64_t size;
  std::int64_t* numbers;

  KOKKOS_FUNCTION void operator()(std::int64_t row, std::int64_t& first_stray) const {
    const Key key = keys[row];
    const auto real = static_cast<double>(key);
    const std::int64_t number = real >= 0 && real < 0x1p63 ? static_cast<std::int64_t>(key) : -1;
    const bool fits = number >= 0 && number < size && static_cast<Key>(number) == key;
    numbers[row] = fits ? number : 0;
    if (!fits && (reasons == nullptr || reasons[row] == DropReason::none))
      first_stray = detail::lesser(first_stray, row);
  }
};

struct CopyWords {
  const KeyWord* from;
  int from_width;
  KeyWord* to;
  int to_width;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (int word = 0; word < from_width; ++word)
      to[row * to_width + word] = from[row * from_width + word];
  }
};

struct KeyEncoder::Kernels {
  KeyList dropped_keys;
  Options options;
  KeyField field{};
  std::variant<detail::DroppedCodes<std::uint32_t>, detail::DroppedCodes<std::uint64_t>> dropped{};
  Workspace dropped_memory{};
  DeviceBins bins{};
  std::vector<std::int64_t> first_bins{};
  DeviceBuffer edges{}, guide{}, decoded{};
  HostBuffer decoded_on_host{};

  /// Calls `visit` with a number of the type of the keys, before any are made dense.
  template <class Visit>
  auto with_type(Visit visit) const {
    return std::visit([&]<class Key>(const std::vector<Key>&) { return visit(Key{}); },
                      dropped_keys);
  }

  template <class Visit>
  auto with_packed_type(Visit visit) const {
    return options.dense ? visit(std::int64_t{}) : with_type(visit);
  }
};

Scalar key_type_for(Scalar stored) {
  return is_float(stored)                                      ? Scalar::float64
         : stored == Scalar::uint64                            ? Scalar::uint64
         : stored == Scalar::int64 || stored == Scalar::uint32 ? Scalar::int64
                                                               : Scalar::int32;
}

double Bins::edge(std::int64_t index) const { return DeviceBins(*this, edges.data()).edge(index); }

std::int64_t Bins::find(double value) const { return DeviceBins(*this, edges.data()).find(value); }

KeyEncoder::KeyEncoder(const KeyList& dropped, Options options, KeyLayout& layout)
    : kernels_(new Kernels{dropped, std::move(options)}) {
  Kernels& own = *kernels_;
  own.field = own.with_packed_type([&]<class Key>(Key) { return detail::add_column<Key>(layout); });
  std::visit(
      [&](const auto& keys) {
        own.dropped = detail::list_dropped(Exec(), keys, own.dropped_memory);
      },
      dropped);
  if (const auto& bins = own.options.bins) {
    const void* const edges = own.edges.upload(bins->edges.data(), bins->edges.size() * 8);
    own.bins = DeviceBins(*bins, static_cast<const double*>(edges));
    if (!bins->edges.empty()) {
      own.bins.guide = BinGuide::make(*bins, own.first_bins);
      own.bins.guide.first_bins = static_cast<const std::int64_t*>(
          own.guide.upload(own.first_bins.data(), own.first_bins.size() * 8));
    }
  }
}

KeyEncoder::KeyEncoder(KeyEncoder&&) noexcept = default;
KeyEncoder::~KeyEncoder() = default;

Scalar KeyEncoder::decoded_type() const {
  return kernels_->with_packed_type([]<class Key>(Key) {
    return std::is_floating_point_v<Key> ? Scalar::float64
           : std::is_signed_v<Key>       ? Scalar::int64
                                         : Scalar::uint64;
  });
}

const void* KeyEncoder::decode(const KeyRows& packed, const std::int64_t* order) {
  Kernels& own = *kernels_;
  const std::size_t bytes = packed.rows * sizeof(KeyWord);
  std::byte* const keys = own.decoded.reserve(bytes);
  own.with_packed_type([&]<class Key>(Key) {
    using Wide = std::conditional_t<sizeof(Key) == 8, Key, std::int64_t>;
    detail::unpack_column<Key>(Exec(), {as_packed(packed), own.field, order}, packed.rows,
                               reinterpret_cast<Wide*>(keys));
  });
  return own.decoded_on_host.download(keys, bytes);
}

void KeyWindow::begin(std::int64_t rows, int width) {
  keys_ = {reinterpret_cast<KeyWord*>(words_.reserve(rows * width * sizeof(KeyWord))), width, rows};
  has_reasons_ = leaves_out_ = false;
}

DropReason* KeyWindow::reasons_to_update() {
  auto* const reasons = reinterpret_cast<DropReason*>(reasons_.reserve(keys_.rows));
  if (!std::exchange(has_reasons_, true))
    detail::fill(Exec(), reasons, keys_.rows, DropReason::none);
  keys_.reasons = reasons;
  return reasons;
}

void KeyWindow::leave_out(const DropReason* reasons) {
  if (reasons != nullptr)
    leaves_out_ = leaves_any_out(keys_.rows, reasons_to_update(), GivenReason{reasons});
}

std::optional<std::int64_t> KeyWindow::add(const KeyEncoder& encoder, const void* column,
                                           const DropReason* reasons) {
  const KeyEncoder::Kernels& own = encoder.kernels();
  const std::int64_t rows = keys_.rows;
  const auto numbered = [&] {
    return reinterpret_cast<std::int64_t*>(numbered_.reserve(8 * rows));
  };
  leave_out(reasons);
  if (own.options.bins) {
    const OutsideTheBins find{own.bins, static_cast<const double*>(column), numbered()};
    leaves_out_ = leaves_any_out(rows, reasons_to_update(), find);
    column = find.keys;
  }

  std::int64_t first_stray = rows;
  own.with_type([&]<class Key>(Key) {
    const auto* const keys = static_cast<const Key*>(column);
    if (const auto& dropped = std::get<detail::DroppedCodes<detail::CodeOf<Key>>>(own.dropped);
        dropped.count > 0)
      leaves_out_ = leaves_any_out(rows, reasons_to_update(), UnwantedKey<Key>{keys, dropped});
    if (own.options.dense) {
      const NumberDenseKeys<Key> number{keys, end().reasons, *own.options.dense, numbered()};
      detail::launch_reduce("keyfold::keys::dense", Exec(), rows, number,
                            Kokkos::Min<std::int64_t>(first_stray));
      column = number.numbers;
    }
  });
  own.with_packed_type([&]<class Key>(Key) {
    detail::pack_column(Exec(), detail::Lines<const Key>{static_cast<const Key*>(column), 1, {}},
                        rows, own.field, keys_.width, const_cast<KeyWord*>(keys_.words));
  });
  return first_stray < rows ? std::optional(first_stray) : std::nullopt;
}

void KeyWindow::add_words(const KeyWord* words, int width, int first_word,
                          const DropReason* reasons) {
  leave_out(reasons);
  detail::launch_range(
      "keyfold::keys::copy", Exec(), keys_.rows,
      CopyWords{words, width, const_cast<KeyWord*>(keys_.words) + first_word, keys_.width});
}

KeyRows KeyWindow::end() const {
  return {keys_.words, keys_.width, keys_.rows, leaves_out_ ? keys_.reasons : nullptr};
}

const DropReason* KeyWindow::reasons_on_host(std::int64_t rows) {
  return leaves_out_ ? static_cast<const DropReason*>(counted_.download(keys_.reasons, rows))
                     : nullptr;
}

} // namespace keyfold::runtime
