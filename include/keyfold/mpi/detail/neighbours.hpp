#pragma once

#include <keyfold/mpi/detail/fingerprint.hpp>
#include <keyfold/mpi/detail/routes.hpp>

namespace keyfold::mpi::detail {

/// Swaps one message with each of a fixed set of ranks, round after round. A round has no
/// collective, and its messages have no header. Still a rank learns if a neighbour has other terms
/// or has refused the round, and the next round is not disturbed.
class Neighbours {
public:
  /// Collective. It duplicates the communicator, since it gives its own meaning to every tag.
  Neighbours(const Communicator& comm, Routes routes);

  const Communicator& comm() const { return comm_; }
  const Routes& routes() const { return routes_; }

  /// Throws if a round is pending.
  void require_idle(const char* call) const;

  /// Throws unless each message can be sent whole.
  void require_fit(const char* call, std::size_t item_bytes) const;

  /// Starts a round. The memory must be such as MPI can reach.
  void begin(Fingerprint terms, const void* sent, void* received, std::size_t item_bytes);

  /// Ends the round. Throws InvalidArgument if a neighbour had other terms, or refused.
  void wait(const char* call);

  /// The same two steps of a round in which it sends nothing but that it has failed.
  void begin_refusal();
  void end_refusal() { end_round(); }

private:
  struct Dissent {
    int rank;
    bool has_refused;
  };

  int tag_of(int terms) const { return 2 * terms + parity_; }
  void send(int tag, const void* sent, std::size_t item_bytes);
  std::optional<Dissent> await(int rank, MPI_Request& receive);
  std::optional<Dissent> end_round();

  Communicator comm_;
  Routes routes_;
  int most_terms_; ///< that a tag can tell apart
  int parity_ = 0; ///< of the round
  bool is_pending_ = false;
  std::vector<MPI_Request> receives_;
  std::vector<MPI_Request> sends_;
};

} // namespace keyfold::mpi::detail
