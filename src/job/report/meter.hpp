#pragma once

#include "job/base/ranks.hpp"

#include <array>
#include <chrono>
#include <string>

namespace keyfold::job {

/// Hears from a running job. Every rank calls its own.
class Listener {
public:
  virtual ~Listener() = default;
  virtual void warn(const std::string& message) = 0;

  /// Called for every window, with the whole job's bytes as estimated from this rank's.
  virtual void progress(double bytes_done, double bytes_expected) = 0;

  /// Called often, in every phase. If it throws, the job ends on all ranks.
  virtual void poll() {}
};

enum class Phase : std::uint8_t {
  start,
  describe,
  read,
  group,
  compute,
  spill,
  merge,
  write,
  sync
};
inline constexpr std::array phase_names{"start", "describe", "read",  "group", "compute",
                                        "spill", "merge",    "write", "sync"};

/// Counts a rank's seconds and bytes. At any time it is in exactly one phase.
class Meter {
public:
  using Clock = std::chrono::steady_clock;

  /// Goes back to the phase before when it ends.
  class [[nodiscard]] Scope {
  public:
    Scope(Meter& meter, Phase phase) : meter_(meter), before_(meter.switch_to(phase)) {}
    ~Scope() { meter_.switch_to(before_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

  private:
    Meter& meter_;
    Phase before_;
  };

  Meter(const Communicator& comm, Listener& listener, Clock::time_point started)
      : comm_(comm), listener_(listener), started_(started), switched_(started) {}

  Phase switch_to(Phase phase);
  Scope during(Phase phase) { return {*this, phase}; }

  const Communicator& comm() const { return comm_; }

  /// Runs `work` in a phase, and agrees on its outcome. It neither writes nor communicates.
  void agree(Phase phase, const std::function<void()>& work);

  /// Lets the listener end the job. The caller must be one whose failure the ranks agree on.
  void poll() { listener_.poll(); }

  /// Adds to the current phase.
  void count(std::int64_t bytes);

  /// Progress is measured by the bytes that all ranks together will count in one phase.
  void expect(Phase phase, double bytes);

  /// Counts as progress alone, for bytes that were expected but turn out not to be needed.
  void advance(std::int64_t bytes);

  double seconds() const;

  struct Total {
    double least_seconds = 0, most_seconds = 0, summed_seconds = 0;
    std::int64_t bytes = 0;
  };
  using Totals = std::array<Total, phase_names.size()>;

  /// Over all ranks. Collective.
  Totals totals();

private:
  const Communicator& comm_;
  Listener& listener_;
  Clock::time_point started_, switched_;
  Phase phase_ = Phase::start;
  Phase watched_ = Phase::read;
  double expected_bytes_ = 0, done_bytes_ = 0;
  Totals mine_{};
};

} // namespace keyfold::job
