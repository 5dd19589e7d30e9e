#include <keyfold/mpi/detail/agree.hpp>
#include <keyfold/mpi/detail/collectives.hpp>

#include <algorithm>
#include <exception>

namespace keyfold::mpi::detail {
namespace {

using keyfold::detail::concatenate;

std::string describe(const Signature& signature) {
  std::string shape;
  for (int axis = 0; axis < signature.extents.rank; ++axis)
    shape += (axis > 0 ? ", " : "") +
             (axis == signature.axis ? "any" : std::to_string(signature.extents[axis]));
  return concatenate("shape (", shape, ") with axis ", signature.axis, " and states of ",
                     signature.state_bytes, " bytes");
}

} // namespace

void require_same(const Communicator& comm, const char* call, const std::string& arguments) {
  std::string first = arguments;
  broadcast(comm, first);
  collectively(comm, [&] {
    keyfold::detail::require(arguments == first, call, ": rank ", comm.rank(), " has ", arguments,
                             ", but rank 0 has ", first);
  });
}

void agree(const Communicator& comm, const char* call, const std::function<Signature()>& step) {
  Signature own;
  std::exception_ptr failure;
  try {
    own = step();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }

  // The least of each number and of its negative are opposites if all ranks have the same.
  const auto& sizes = own.extents.sizes;
  const std::array<std::int64_t, 8> numbers{failure ? 1 : 0, own.extents.rank, sizes[0],
                                            sizes[1],        sizes[2],         sizes[3],
                                            own.axis,        own.state_bytes};
  std::array<std::int64_t, 2 * numbers.size()> least{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    least[2 * i] = numbers[i];
    least[2 * i + 1] = -numbers[i];
  }
  check(MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN,
                      handle_of(comm)),
        "MPI_Allreduce");

  if (const bool any_failed = least[1] < 0; any_failed)
    collectively(comm, [&] {
      if (failure)
        std::rethrow_exception(failure);
    });
  bool all_same = true;
  for (std::size_t i = 0; i < numbers.size(); ++i)
    all_same = all_same && least[2 * i] == -least[2 * i + 1];
  if (all_same)
    return;

  Signature first = own;
  broadcast(comm, std::as_writable_bytes(std::span(&first, 1)), 0);
  collectively(comm, [&] {
    keyfold::detail::require(describe(own) == describe(first), call, ": values has ",
                             describe(first), " on rank 0, but ", describe(own), " on rank ",
                             comm.rank());
  });
}

} // namespace keyfold::mpi::detail
