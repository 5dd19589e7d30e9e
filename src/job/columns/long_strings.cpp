#include "job/columns/long_strings.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace keyfold::job {
namespace {

constexpr std::int64_t least_room = std::int64_t{4} << 20;
constexpr std::int64_t most_long_strings = std::int64_t{1} << 23;

// Padding to twice the mean at most doubles the work.
std::int64_t limit_for(std::int64_t bytes, std::int64_t count) {
  return larger(longest_short_string, 2 * bytes / larger(1, count));
}

void sort_distinct(std::vector<std::string>& strings) {
  std::ranges::sort(strings);
  strings.erase(std::unique(strings.begin(), strings.end()), strings.end());
}

} // namespace

LongStrings set_long_strings_apart(std::span<const std::string> strings) {
  std::int64_t bytes = 0;
  for (const std::string& text : strings)
    bytes += std::ssize(text);
  // Fewer than a k-th of them are longer than k times their mean.
  const std::int64_t limit =
      limit_for(bytes, std::ssize(strings)) * (1 + std::ssize(strings) / most_long_strings);
  LongStrings found;
  for (const std::string& text : strings) {
    if (std::ssize(text) > limit)
      found.sorted.push_back(text);
    else
      found.longest_other = larger(found.longest_other, std::ssize(text));
  }
  sort_distinct(found.sorted);
  return found;
}

LongStringSurvey::LongStringSurvey(const Communicator& comm, std::int64_t room)
    : comm_(comm), room_(std::clamp(room, least_room, most_long_strings * longest_short_string)) {}

void LongStringSurvey::note(const std::string& text) {
  ++noted_;
  noted_bytes_ += std::ssize(text);
  if (std::ssize(text) <= limit_) {
    longest_other_ = larger(longest_other_, std::ssize(text));
  } else if (found_.insert(text).second) {
    found_bytes_ += std::ssize(text);
    while (found_bytes_ > room_)
      raise_limit(2 * limit_);
  }
}

void LongStringSurvey::raise_limit(std::int64_t limit) {
  limit_ = limit;
  std::erase_if(found_, [&](const std::string& text) {
    if (std::ssize(text) > limit_)
      return false;
    found_bytes_ -= std::ssize(text);
    longest_other_ = larger(longest_other_, std::ssize(text));
    return true;
  });
}

LongStrings LongStringSurvey::agree() {
  raise_limit(join_all(comm_, limit_, larger));
  const auto found_by_all = [&] { return sum_over_ranks(comm_, std::array{found_bytes_})[0]; };
  if (found_by_all() > least_room) {
    const auto [bytes, count] = sum_over_ranks(comm_, std::array{noted_bytes_, noted_});
    raise_limit(larger(limit_, limit_for(bytes, count)));
  }
  while (found_by_all() > room_)
    raise_limit(2 * limit_);
  LongStrings result{{}, join_all(comm_, longest_other_, larger)};

  // Each string travels after its length.
  Bytes mine;
  mine.reserve(found_bytes_ + found_.size() * sizeof(std::size_t));
  for (const std::string& text : found_) {
    const std::size_t size = text.size();
    for (const auto bytes :
         {std::as_bytes(std::span(&size, 1)), std::as_bytes(std::span(text.data(), size))})
      mine.insert(mine.end(), bytes.begin(), bytes.end());
  }
  found_.clear();
  const Bytes all = gather_all(comm_, std::exchange(mine, {}));
  for (std::size_t at = 0, size = 0; at < all.size(); at += sizeof size + size) {
    std::memcpy(&size, &all[at], sizeof size);
    result.sorted.emplace_back(reinterpret_cast<const char*>(&all[at + sizeof size]), size);
  }
  sort_distinct(result.sorted);
  return result;
}

} // namespace keyfold::job
