#include "words/cut_values.hpp"

#include "job/base/numbers.hpp"
#include "job/base/options.hpp"

#include <keyfold/error.hpp>

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace keyfold::command {
namespace {

using detail::require;

bool is_a_file(const std::string& word) {
  std::error_code ignored;
  return std::filesystem::exists(word, ignored);
}

bool is_an_operator(std::string_view word) {
  try {
    job::Operator::parse(word);
    return true;
  } catch (const InvalidArgument&) {
    return false;
  }
}

/// The second word of `--op sum max` would be taken for an input.
void refuse_second_value(const std::string& flag, const std::string& word) {
  const bool is_op = is_an_operator(job::split_list(word, ',').front());
  const bool is_number = job::parse_number<double>(word).has_value();
  const bool is_path = word.starts_with('/') && word.find('.') == std::string::npos;
  const bool takes_list =
      flag == "--op" ? is_op : (flag == "--axis" || flag == "--edges") && is_number;
  const bool repeats =
      flag == "--drop-key" ? is_number : (flag == "--values" || flag == "--by") && is_path;
  require(!(takes_list || repeats) || is_a_file(word), "there is no file '", word, "'; ",
          takes_list ? "the items of " + flag + " are joined by commas"
                     : "repeat " + flag + " before each of its values");
}

} // namespace

std::vector<std::string> rejoin_values(const std::vector<std::string>& words) {
  const auto is_unit = [](const std::string& word) {
    std::string lower = word;
    std::ranges::transform(word, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    const std::string rest = lower.substr(lower.find_first_of("kmgt") == 0 ? 1 : 0);
    return !word.empty() && (rest.empty() || rest == "b" || rest == "ib") && !is_a_file(word);
  };
  std::vector<std::string> joined;
  std::string flag; // whose value the last word ends with
  for (const std::string& word : words) {
    const bool is_list = flag == "--op" || flag == "--axis" || flag == "--edges";
    const bool is_flag = word.starts_with("--") || word == "-o";
    if ((is_list && !is_flag && (joined.back().ends_with(',') || word.starts_with(','))) ||
        (flag == "--memory" && is_unit(word))) {
      joined.back() += " " + word;
      continue;
    }
    refuse_second_value(flag, word);
    const std::size_t equals = word.find('=');
    flag = is_flag          ? (equals == std::string::npos ? "" : word.substr(0, equals))
           : joined.empty() ? ""
                            : joined.back();
    joined.push_back(word);
  }
  return joined;
}

} // namespace keyfold::command
