#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace keyfold::bench {

Table::Table(const std::string& title, const std::vector<std::string>& timed,
             std::vector<Ratio> ratios)
    : timed_(timed.size()), ratios_(std::move(ratios)), values_(ratios_.size()) {
  std::printf("\n## %s\n\n| Case |", title.c_str());
  for (const std::string& name : timed)
    std::printf(" %s, ms |", name.c_str());
  for (const Ratio& ratio : ratios_)
    std::printf(" %s |", ratio.name.c_str());
  std::printf("\n|---|");
  for (std::size_t column = 0; column < timed_ + ratios_.size(); ++column)
    std::printf("--:|");
  std::printf("\n");
}

void Table::add(const std::string& name, const std::vector<double>& milliseconds) {
  std::printf("| %s |", name.c_str());
  for (const double time : milliseconds)
    std::printf(" %#.3g |", time);
  for (std::size_t i = 0; i < ratios_.size(); ++i) {
    values_[i].push_back(milliseconds[ratios_[i].numerator] / milliseconds[ratios_[i].denominator]);
    std::printf(" %.2f |", values_[i].back());
  }
  std::printf("\n");
  std::fflush(stdout);
}

void Table::finish() const {
  std::printf("| **geometric mean** (least) |");
  for (std::size_t column = 0; column < timed_; ++column)
    std::printf(" |");
  for (const std::vector<double>& values : values_) {
    double logarithms = 0;
    for (const double value : values)
      logarithms += std::log(value);
    std::printf(" **%.2f** (%.2f) |", std::exp(logarithms / static_cast<double>(values.size())),
                values.empty() ? NAN : *std::min_element(values.begin(), values.end()));
  }
  std::printf("\n");
}

} // namespace keyfold::bench
