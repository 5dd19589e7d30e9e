#include "job/report/meter.hpp"

#include <algorithm>
#include <utility>

namespace keyfold::job {
namespace {

using Seconds = std::chrono::duration<double>;

Meter::Total add(const Meter::Total& a, const Meter::Total& b) {
  return {std::min(a.least_seconds, b.least_seconds), std::max(a.most_seconds, b.most_seconds),
          a.summed_seconds + b.summed_seconds, a.bytes + b.bytes};
}

} // namespace

Phase Meter::switch_to(Phase phase) {
  const auto now = Clock::now();
  mine_[static_cast<std::size_t>(phase_)].summed_seconds += Seconds(now - switched_).count();
  switched_ = now;
  return std::exchange(phase_, phase);
}

void Meter::agree(Phase phase, const std::function<void()>& work) {
  const auto waiting = during(Phase::merge);
  transport::collectively(comm_, [&] {
    const auto working = during(phase);
    poll();
    work();
  });
}

void Meter::count(std::int64_t bytes) {
  mine_[static_cast<std::size_t>(phase_)].bytes += bytes;
  if (phase_ == watched_)
    advance(bytes);
  else if (phase_ == Phase::spill)
    poll();
}

void Meter::advance(std::int64_t bytes) {
  done_bytes_ += static_cast<double>(bytes) * comm_.size();
  if (expected_bytes_ > 0)
    listener_.progress(std::min(done_bytes_, expected_bytes_), expected_bytes_);
}

void Meter::expect(Phase phase, double bytes) {
  watched_ = phase;
  expected_bytes_ = bytes;
}

double Meter::seconds() const { return Seconds(Clock::now() - started_).count(); }

Meter::Totals Meter::totals() {
  switch_to(phase_);
  Totals all = mine_;
  for (Total& total : all)
    total.least_seconds = total.most_seconds = total.summed_seconds;
  transport::join_all(comm_, std::as_writable_bytes(std::span(all)), join_each<Total>(add));
  return all;
}

} // namespace keyfold::job
