#include <keyfold/mpi/detail/move_segments.hpp>
#include <keyfold/mpi/detail/transport.hpp>

#include <algorithm>
#include <numeric>

namespace keyfold::mpi::detail {

void send_to_first_rows(const Communicator& comm, std::int64_t rows,
                        std::vector<std::int64_t>& starts, std::vector<std::int64_t>& ends) {
  const int ranks = comm.size();
  std::vector<std::int64_t> row_ends(ranks);
  check(MPI_Allgather(&rows, 1, MPI_INT64_T, row_ends.data(), 1, MPI_INT64_T, comm.handle()),
        "MPI_Allgather");
  std::partial_sum(row_ends.begin(), row_ends.end(), row_ends.begin());

  // Segments at or past the end of all rows go to the last rank.
  std::vector<std::int64_t> sent(ranks);
  std::int64_t placed = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    const auto past =
        rank + 1 < ranks ? std::ranges::lower_bound(starts, row_ends[rank]) : starts.end();
    sent[rank] = past - starts.begin() - placed;
    placed += sent[rank];
  }
  std::vector<std::int64_t> received(ranks);
  check(MPI_Alltoall(sent.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, comm.handle()),
        "MPI_Alltoall");

  const auto sums_before = [](std::vector<std::int64_t> counts) {
    counts.push_back(0);
    std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), std::int64_t{0});
    return counts;
  };
  const auto sent_before = sums_before(sent);
  const auto received_before = sums_before(received);
  for (std::vector<std::int64_t>* const numbers : {&starts, &ends}) {
    std::vector<std::int64_t> arrived(received_before.back());
    for (int step = 0; step < ranks; ++step) {
      const int to = (comm.rank() + step) % ranks;
      const int from = (comm.rank() + ranks - step) % ranks;
      exchange(
          comm, std::as_bytes(std::span(*numbers).subspan(sent_before[to], sent[to])), to,
          std::as_writable_bytes(std::span(arrived).subspan(received_before[from], received[from])),
          from);
    }
    *numbers = std::move(arrived);
  }
}

} // namespace keyfold::mpi::detail
