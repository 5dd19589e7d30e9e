#include <keyfold/mpi/detail/ownership.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace keyfold::mpi::detail {
namespace {

using Code = std::uint64_t;
using Codes = std::span<const Code>;

/// The first of `total` items that falls to a rank, when all get equal parts.
std::int64_t first_of(const Communicator& comm, int rank, std::int64_t total) {
  return total / comm.size() * rank + total % comm.size() * rank / comm.size();
}

void combine_all(const Communicator& comm, std::span<std::int64_t> numbers, MPI_Op op) {
  check(MPI_Allreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_INT64_T,
                      op, handle_of(comm)),
        "MPI_Allreduce");
}

/// The first code of each rank's equal part of all ranks' ascending codes. All are found together,
/// bit by bit, as the greatest numbers with few enough codes below them: only counts travel.
std::vector<Code> find_splitters(const Communicator& comm, Codes codes) {
  const std::int64_t total = find_share(comm, std::ssize(codes)).total;
  std::vector<Code> splitters(comm.size());
  std::vector<std::int64_t> below(comm.size());
  for (Code bit = Code{1} << 63; bit != 0 && comm.size() > 1; bit >>= 1) {
    for (int rank = 1; rank < comm.size(); ++rank)
      below[rank] = std::ranges::lower_bound(codes, splitters[rank] | bit) - codes.begin();
    combine_all(comm, below, MPI_SUM);
    for (int rank = 1; rank < comm.size(); ++rank)
      if (below[rank] <= first_of(comm, rank, total))
        splitters[rank] |= bit;
  }
  return splitters;
}

std::vector<std::int64_t> count_between(Codes codes, const std::vector<Code>& splitters) {
  std::vector<std::int64_t> counts(splitters.size(), std::ssize(codes));
  for (std::size_t rank = 1; rank < splitters.size(); ++rank)
    counts[rank - 1] = std::ranges::lower_bound(codes, splitters[rank]) - codes.begin();
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
  return counts;
}

struct Arrival {
  Code code;
  std::int64_t place;
};

/// Merges the ascending lists that lie end to end in `codes`, keeping the order of equal ones.
std::vector<Arrival> merge_lists(Codes codes, const std::vector<std::int64_t>& counts) {
  std::vector<Arrival> arrivals(codes.size());
  for (std::int64_t place = 0; place < std::ssize(codes); ++place)
    arrivals[place] = {codes[place], place};
  std::vector<std::int64_t> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  const auto start = [&](std::size_t list) {
    return arrivals.begin() + starts[std::min(list, counts.size())];
  };
  for (std::size_t width = 1; width < counts.size(); width *= 2)
    for (std::size_t list = 0; list < counts.size(); list += 2 * width)
      std::inplace_merge(start(list), start(list + width), start(list + 2 * width),
                         [](const Arrival& a, const Arrival& b) { return a.code < b.code; });
  return arrivals;
}

/// Lists the shares of each group. If `owners` has no codes yet, the groups are those that arrived.
void list_shares(const std::vector<Arrival>& arrivals, Ownership& owners) {
  if (owners.codes.empty()) {
    owners.codes.reserve(arrivals.size());
    for (const Arrival& arrival : arrivals)
      if (owners.codes.empty() || owners.codes.back() != arrival.code)
        owners.codes.push_back(arrival.code);
  }
  owners.places.resize(arrivals.size());
  owners.offsets.resize(owners.codes.size() + 1);
  std::int64_t next = 0;
  for (std::size_t group = 0; group < owners.codes.size(); ++group) {
    for (; next < std::ssize(arrivals) && arrivals[next].code == owners.codes[group]; ++next)
      owners.places[next] = arrivals[next].place;
    owners.offsets[group + 1] = next;
  }
}

/// Sends the codes to their owners. A rank that owns a dense range gives its length.
Ownership deal(const Communicator& comm, Codes codes, const std::vector<Code>& splitters,
               std::int64_t dense = 0) {
  const auto going = count_between(codes, splitters);
  const auto coming = exchange_counts(comm, going);
  Ownership owners;
  owners.held = make_routes(comm, going);
  owners.owned = make_routes(comm, coming);

  const auto received = deliver(comm, codes.data(), owners.held, owners.owned);
  collectively(comm, [&] {
    owners.codes.resize(dense);
    std::iota(owners.codes.begin(), owners.codes.end(), splitters[comm.rank()]);
    list_shares(merge_lists(received, coming), owners);
  });
  owners.groups = find_share(comm, std::ssize(owners.codes));
  return owners;
}

} // namespace

Ownership assign_owners(const Communicator& comm, Codes codes) {
  // Equal numbers of shares need not be equal numbers of groups, but only their owners can tell.
  Ownership owners = deal(comm, codes, find_splitters(comm, codes));
  std::array most{std::int64_t{std::ssize(owners.codes)}};
  combine_all(comm, most, MPI_MAX);
  const std::int64_t equal = (owners.groups.total + comm.size() - 1) / comm.size();
  if (most[0] <= equal + equal / 8)
    return owners;
  const auto splitters = find_splitters(comm, owners.codes);
  owners = {};
  return deal(comm, codes, splitters);
}

Ownership assign_dense_owners(const Communicator& comm, Codes codes, Code first,
                              std::int64_t count) {
  std::vector<Code> splitters(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank)
    splitters[rank] = first + first_of(comm, rank, count);
  return deal(comm, codes, splitters,
              first_of(comm, comm.rank() + 1, count) - first_of(comm, comm.rank(), count));
}

} // namespace keyfold::mpi::detail
