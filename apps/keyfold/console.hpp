#pragma once

#include "job/run.hpp"

namespace keyfold::command {

/// All that goes to standard error: warnings, progress, the summary and the error.
class Console : public job::Listener {
public:
  /// Of a job's ranks, only one `speaks`.
  explicit Console(bool speaks);

  /// Leaves only warnings and errors.
  void be_quiet() { quiet_ = true; }

  void warn(const std::string& message) override;
  void progress(double bytes_done, double bytes_expected) override;

  /// Takes the progress bar off the screen.
  void clear();

  void summarise(const job::Options& options, const job::Summary& summary, int ranks);
  void summarise_generated(const std::string& path, const job::Summary& summary);

  /// Printed by any rank that is asked to.
  void fail(const std::string& message);

private:
  void print(const std::string& message);

  using Clock = std::chrono::steady_clock;

  bool speaks_;
  bool quiet_ = false;
  bool on_terminal_;
  bool bar_shown_ = false;
  std::optional<Clock::time_point> started_;
  double next_report_ = 0; ///< In seconds from the start.
};

} // namespace keyfold::command
