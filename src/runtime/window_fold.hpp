#pragma once

#include "runtime/pieces.hpp"
#include "runtime/reducer.hpp"

namespace keyfold::runtime {

/// Takes window after window of adjacent groups through one operator. The state of each line's open
/// group, the carry, stays on the device in between. Reducer::check tells whether results fit.
///
/// Ranks that split the rows each go through their own. A rank's first group may have begun on a
/// lower one. A scan is given the carry of those beforehand. A reduction keeps what it has of that
/// group, the head, until it is given that carry afterwards.
class WindowFold {
public:
  using Bytes = std::vector<std::byte>;

  explicit WindowFold(const Reducer& reducer);
  WindowFold(WindowFold&&) noexcept;
  ~WindowFold();

  /// Forgets the carry.
  void begin(std::int64_t lines);

  struct Room {
    DeviceBuffer states, results;
    HostBuffer results_on_host;
  };
  struct Results {
    const void* values;
    std::int64_t groups;
  };

  /// The results of the groups that the window closes, but for a head, shaped like the values and
  /// on the host until `room` is next used. The first piece is `continued` if its group began
  /// before.
  Results reduce(const Values& values, const Pieces& pieces, bool continued, Room& room);

  /// A running result for each value, likewise. Without `room` it only brings the carry up to date.
  const void* scan(const Values& values, const Pieces& pieces, bool continued, bool exclusive,
                   Room* room);

  /// A tail for each line, of all the rows since `begin`. Reducer::join_tails joins those of ranks.
  Bytes carry() const;

  /// Goes on from the carry of the lower ranks.
  void begin_after(const Bytes& lower);

  /// The results of the head, one for each line.
  const void* finish_head(Bytes lower, Room& room) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
