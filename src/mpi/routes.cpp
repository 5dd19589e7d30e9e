#include <keyfold/mpi/detail/routes.hpp>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace keyfold::mpi::detail {
namespace {

constexpr int tag = 1;

/// Calls `post(offset, bytes, rank)` for pieces that an `int` can count.
template <class Post>
void for_each_piece(const Routes& routes, std::size_t item_bytes, const Post& post) {
  constexpr std::size_t largest_piece = std::size_t{1} << 30;
  for (const Route& route : routes.others) {
    const std::size_t end = (route.first + route.count) * item_bytes;
    for (std::size_t offset = route.first * item_bytes; offset < end; offset += largest_piece)
      post(offset, static_cast<int>(std::min(end - offset, largest_piece)), route.rank);
  }
}

bool is_gpu_aware([[maybe_unused]] Memory memory) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return memory == Memory::cuda && MPIX_Query_cuda_support() == 1;
#elif defined(CRAY_MPICH_VERSION)
  const char* const enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled != nullptr && std::string_view(enabled) == "1";
#else
  return false;
#endif
}

} // namespace

Routes make_routes(const Communicator& comm, const std::vector<std::int64_t>& counts) {
  Routes routes;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Route route{rank, routes.items, counts[rank]};
    if (rank == comm.rank())
      routes.own = route;
    else if (route.count > 0)
      routes.others.push_back(route);
    routes.items += route.count;
  }
  // Each rank begins with the next, so that they do not all turn to the first at once.
  std::rotate(routes.others.begin(),
              std::ranges::lower_bound(routes.others, comm.rank(), {}, &Route::rank),
              routes.others.end());
  return routes;
}

std::vector<std::int64_t> exchange_counts(const Communicator& comm,
                                          const std::vector<std::int64_t>& counts) {
  std::vector<std::int64_t> coming(counts.size());
  check(MPI_Alltoall(counts.data(), 1, MPI_INT64_T, coming.data(), 1, MPI_INT64_T, handle_of(comm)),
        "MPI_Alltoall");
  return coming;
}

void exchange_items(const Communicator& comm, const void* sent, const Routes& out, void* received,
                    const Routes& in, std::size_t item_bytes) {
  std::vector<MPI_Request> requests;
  for_each_piece(in, item_bytes, [&](std::size_t offset, int bytes, int rank) {
    check(MPI_Irecv(static_cast<char*>(received) + offset, bytes, MPI_BYTE, rank, tag,
                    handle_of(comm), &requests.emplace_back()),
          "MPI_Irecv");
  });
  for_each_piece(out, item_bytes, [&](std::size_t offset, int bytes, int rank) {
    check(MPI_Isend(static_cast<const char*>(sent) + offset, bytes, MPI_BYTE, rank, tag,
                    handle_of(comm), &requests.emplace_back()),
          "MPI_Isend");
  });
  check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE),
        "MPI_Waitall");
}

bool must_stage(const Communicator& comm, Memory memory) {
  if (comm.staging() != Staging::automatic)
    return comm.staging() == Staging::always;
  return memory != Memory::host && !is_gpu_aware(memory);
}

} // namespace keyfold::mpi::detail
