#pragma once

// Long strings are set apart, so that a column's other keys need not be padded to their length.

#include "job/base/ranks.hpp"

#include <string>
#include <unordered_set>

namespace keyfold::job {

/// Padding to this length costs less than looking strings up.
constexpr std::int64_t longest_short_string = 128;

struct LongStrings {
  std::vector<std::string> sorted; ///< Distinct, fewer than 2^23, and longer than all others.
  std::int64_t longest_other = 1;
};

/// Of one window.
LongStrings set_long_strings_apart(std::span<const std::string> strings);

/// Of a whole column. If they take more than `room` bytes, the length from which a string counts as
/// long is raised.
class LongStringSurvey {
public:
  LongStringSurvey(const Communicator& comm, std::int64_t room);

  /// For each of this rank's strings.
  void note(const std::string& text);

  /// Gives all ranks the same findings. Collective.
  LongStrings agree();

private:
  void raise_limit(std::int64_t limit);

  const Communicator& comm_;
  std::int64_t room_;
  std::int64_t limit_ = longest_short_string;
  std::unordered_set<std::string> found_;
  std::int64_t found_bytes_ = 0;
  std::int64_t noted_ = 0, noted_bytes_ = 0;
  std::int64_t longest_other_ = 1;
};

} // namespace keyfold::job
