#include "job/input/key_column.hpp"

#include "hdf5/output.hpp"
#include "job/columns/binned_column.hpp"
#include "job/columns/long_strings.hpp"
#include "job/input/drop_matches.hpp"
#include "job/input/key_rules.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

namespace keyfold::job {
namespace {

using runtime::DropReason;
using runtime::KeyWord;

// So that a column's mask is already its rows' reasons.
static_assert(static_cast<int>(DropReason::missing) == 1);

bool holds_all_up_to(Scalar scalar, std::int64_t last) {
  const std::int64_t digits = scalar == Scalar::boolean   ? 1
                              : scalar == Scalar::float16 ? 11
                              : scalar == Scalar::float32 ? 24
                              : scalar == Scalar::float64 ? 53
                              : is_signed(scalar)         ? 8 * size_of(scalar) - 1
                                                          : 8 * size_of(scalar);
  return static_cast<std::int64_t>(std::bit_width(static_cast<KeyWord>(last))) <= digits;
}

/// The type that a --drop-key is rounded to.
hdf5::Element dropped_key_element(const KeyOptions& options, const Source& source) {
  return !options.bins && source.description().has_float32_precision
             ? hdf5::Element{Scalar::float32}
             : key_element(options, source);
}

class NumberKeys : public KeyColumn {
public:
  NumberKeys(const GroupingOptions& grouping, const KeyOptions& own, const Source& source,
             BinnedColumn binned, runtime::KeyLayout& layout)
      : source_(source),
        dense_(grouping.dense),
        staged_(std::move(binned.column),
                own.bins ? Scalar::float64 : runtime::key_type_for(source.element().scalar)),
        encoder_(parse_dropped_keys(grouping.dropped_keys, dropped_key_element(own, source)),
                 {binned.bins, dense_}, layout),
        end_word_(layout.words()) {
    element_ = key_element(own, source);
    if (grouping.by.size() > 1 && !grouping.dropped_keys.empty())
      matches_.emplace(grouping.dropped_keys, dropped_key_element(own, source), binned.bins);
    if (dense_ && !holds_all_up_to(element_.scalar, *dense_ - 1))
      element_ = {Scalar::int64};
  }

  void read(const Box& slab, Range rows) override {
    first_row_ = rows.begin;
    staged_.read(slab, rows);
    on_device_ = staged_.upload();
    if (matches_)
      matches_->look_at(staged_.on_host(), staged_.missing_on_host(), rows.size());
  }

  std::vector<std::int64_t> matched_drops() const override {
    return matches_ ? matches_->matched() : std::vector<std::int64_t>();
  }

  int end_word() const override { return end_word_; }

  void pack(runtime::KeyWindow& window) override {
    if (const auto stray = window.add(encoder_, on_device_.numbers,
                                      reinterpret_cast<const DropReason*>(on_device_.missing)))
      throw Error(detail::concatenate(source_.label(), " holds the key ", key_in_words(*stray),
                                      " in row ", first_row_ + *stray, ", but --dense ", *dense_,
                                      " allows only 0 to ", *dense_ - 1,
                                      "; --drop-key leaves a key out"));
  }

  Decoded decode(const runtime::KeyRows& packed, std::int64_t count,
                 const std::int64_t* order) override {
    return {encoder_.decoded_type(), encoder_.decode({packed.words, packed.width, count}, order)};
  }

private:
  std::string key_in_words(std::int64_t row) const {
    const auto as = [&]<class Key>(Key) {
      return detail::concatenate(static_cast<const Key*>(staged_.on_host())[row]);
    };
    const Scalar type = staged_.type();
    return type == Scalar::int32   ? as(std::int32_t{})
           : type == Scalar::int64 ? as(std::int64_t{})
           : is_float(type)        ? as(double{})
                                   : as(std::uint64_t{});
  }

  const Source& source_;
  std::optional<std::int64_t> dense_;
  StagedColumn staged_;
  runtime::KeyEncoder encoder_;
  int end_word_;
  std::optional<DropMatches> matches_;
  StagedColumn::OnDevice on_device_;
  std::int64_t first_row_ = 0;
};

/// Packed as the bytes from the highest down, zeros, and in the last three bytes the length. Groups
/// need one width for all their keys, and runs only for those of a window.
/// So that a few long strings do not widen all groups, they are cut to the longest of the others.
/// Their length is given as one more than that plus their index in sorted order, which keeps the
/// order of keys.
class StringKeys : public KeyColumn {
public:
  StringKeys(const GroupingOptions& grouping, const Source& source, std::unique_ptr<Column> column,
             const WindowSize& window_size, std::int64_t room_for_long, Meter& meter,
             runtime::KeyLayout& layout)
      : source_(source),
        column_(std::move(column)),
        drop_flags_(grouping.dropped_keys),
        fits_each_window_(grouping.runs.has_value()),
        first_word_(layout.words()) {
    element_ = source_.element();
    for (const std::string& text : drop_flags_)
      has_dropped_[text] = false;
    if (fits_each_window_)
      return;
    const std::int64_t fixed = element_.string_bytes;
    take(0 < fixed && fixed <= short_string ? LongStrings{{}, fixed}
                                            : survey(window_size, room_for_long, meter));
    element_.string_bytes = larger(fixed, cut_at_);
    for (const std::string& text : long_)
      element_.string_bytes = larger(element_.string_bytes, std::ssize(text));
    for (int word = 0; word < words_; ++word)
      layout.add(64);
  }

  std::span<const std::string> use_stand_ins() override {
    if (long_.empty() || has_null_byte_)
      return {};
    element_.string_bytes = hdf5::width_with_stand_ins(cut_at_);
    long_offsets_.reserve(long_.size());
    std::int64_t offset = 0;
    for (const std::string& text : long_)
      long_offsets_.push_back(std::exchange(offset, offset + std::ssize(text)));
    return long_;
  }

  void read(const Box& slab, Range rows) override {
    read_strings(slab, rows);
    if (fits_each_window_)
      take(set_long_strings_apart(strings_));

    const std::size_t count = strings_.size();
    auto* key = reinterpret_cast<KeyWord*>(packed_.next(count * words_ * sizeof(KeyWord)));
    auto* const reasons = reinterpret_cast<DropReason*>(reasons_.next(count));
    std::fill_n(key, count * words_, 0);
    bool leaves_out = false;
    for (std::size_t row = 0; row < count; ++row, key += words_) {
      const std::string& text = strings_[row];
      const std::size_t kept = std::min<std::size_t>(text.size(), cut_at_);
      for (std::size_t at = 0; at < kept; ++at)
        key[at / 8] |= KeyWord{static_cast<unsigned char>(text[at])} << (56 - at % 8 * 8);
      key[words_ - 1] |= kept == text.size() ? kept : kept + 1 + index_of_long(text);
      reasons[row] = missing_[row] != 0 ? DropReason::missing
                     : drops(text)      ? DropReason::dropped_key
                                        : DropReason::none;
      leaves_out |= reasons[row] != DropReason::none;
    }
    reasons_on_device_ = leaves_out ? static_cast<const DropReason*>(reasons_.upload()) : nullptr;
    on_device_ = static_cast<const KeyWord*>(packed_.upload());
  }

  std::vector<std::int64_t> matched_drops() const override {
    std::vector<std::int64_t> matched;
    for (const std::string& text : drop_flags_)
      matched.push_back(has_dropped_.at(text) ? 1 : 0);
    return matched;
  }

  int end_word() const override { return first_word_ + words_; }

  void pack(runtime::KeyWindow& window) override {
    window.add_words(on_device_, words_, first_word_, reasons_on_device_);
  }

  Decoded decode(const runtime::KeyRows& packed, std::int64_t count,
                 const std::int64_t* order) override {
    const auto* const words = static_cast<const KeyWord*>(
        words_on_host_.download(packed.words, packed.rows * packed.width * sizeof(KeyWord)));
    const auto* const rows = static_cast<const std::int64_t*>(
        order_on_host_.download(order, order != nullptr ? count * sizeof *order : 0));
    decoded_.resize(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const KeyWord* const key =
          words + (order != nullptr ? rows[i] : i) * packed.width + first_word_;
      std::string& text = decoded_[i];
      const auto length = static_cast<std::int64_t>(key[words_ - 1] % (1 << 8 * length_bytes));
      if (const std::int64_t index = length - cut_at_ - 1; index >= 0) {
        text = long_offsets_.empty()
                   ? long_[index]
                   : hdf5::stand_in(long_offsets_[index], std::ssize(long_[index]),
                                    element_.string_bytes);
        continue;
      }
      text.resize(length);
      for (std::size_t at = 0; at < text.size(); ++at)
        text[at] = static_cast<char>(key[at / 8] >> (56 - at % 8 * 8));
    }
    return {Scalar::string, decoded_.data()};
  }

private:
  static constexpr int length_bytes = 3;
  /// Up to this fixed length, padding costs less than a pass to find the longest.
  static constexpr std::int64_t short_string = 32 - length_bytes;

  static int words_for(std::int64_t bytes) {
    return static_cast<int>(bytes + length_bytes + 7) / 8;
  }

  void take(LongStrings found) {
    long_ = std::move(found.sorted);
    cut_at_ = found.longest_other;
    words_ = words_for(cut_at_);
  }

  std::size_t index_of_long(const std::string& text) const {
    const auto found = std::ranges::lower_bound(long_, text);
    if (found == long_.end() || *found != text)
      throw Error(source_.label() + " has changed while it was being read");
    return found - long_.begin();
  }

  bool drops(const std::string& text) {
    const auto found = has_dropped_.find(text);
    if (found == has_dropped_.end())
      return false;
    found->second = true;
    return true;
  }

  void read_strings(const Box& slab, Range rows) {
    strings_.resize(column_->layout().extents(slab).lines() * rows.size());
    missing_.resize(strings_.size());
    column_->read(slab, rows, Scalar::string, strings_.data(), missing_.data());
  }

  LongStrings survey(const WindowSize& window_size, std::int64_t room, Meter& meter) {
    const Communicator& comm = meter.comm();
    const Layout& layout = column_->layout();
    LongStringSurvey found(comm, room);
    meter.agree(Phase::group, [&] {
      const Range mine = split(layout.rows(), comm.rank(), comm.size());
      for (std::int64_t row = mine.begin; row < mine.end; row += window_size.best_rows()) {
        const Range rows{row, std::min(row + window_size.best_rows(), mine.end)};
        read_strings(whole(layout.shape()), rows);
        for (const std::string& text : strings_) {
          has_null_byte_ |= text.find('\0') != std::string::npos;
          found.note(text);
        }
      }
    });
    has_null_byte_ = join_all(comm, std::int64_t{has_null_byte_ ? 1 : 0}, larger) != 0;
    return found.agree();
  }

  const Source& source_;
  std::unique_ptr<Column> column_;
  const std::vector<std::string>& drop_flags_;
  std::unordered_map<std::string, bool> has_dropped_; ///< Whether each of those has matched.
  bool fits_each_window_;
  int first_word_;
  int words_ = 1;
  std::int64_t cut_at_ = 0;
  std::vector<std::string> long_;          ///< Those past `cut_at_`, in ascending order.
  std::vector<std::int64_t> long_offsets_; ///< Of each in the output, if it has stand-ins.
  bool has_null_byte_ = false;

  std::vector<std::string> strings_, decoded_;
  std::vector<std::uint8_t> missing_;
  runtime::InputBuffer packed_, reasons_;
  runtime::HostBuffer words_on_host_, order_on_host_;
  const KeyWord* on_device_ = nullptr;
  const DropReason* reasons_on_device_ = nullptr;
};

} // namespace

std::unique_ptr<KeyColumn> make_key_column(const Options& options, const KeyOptions& own,
                                           const Source& source, std::unique_ptr<Column> column,
                                           const WindowSize& window_size, Meter& meter,
                                           runtime::KeyLayout& layout) {
  const GroupingOptions& grouping = options.grouping;
  if (source.element().scalar == Scalar::string)
    return std::make_unique<StringKeys>(grouping, source, std::move(column), window_size,
                                        options.memory / 16, meter, layout);
  return std::make_unique<NumberKeys>(
      grouping, own, source, prepare_for_bins(std::move(column), source.description(), own),
      layout);
}

} // namespace keyfold::job
