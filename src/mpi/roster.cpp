#include <keyfold/mpi/detail/roster.hpp>

#include <numeric>

namespace keyfold::mpi::detail {
namespace {

using Numbers = std::vector<std::int64_t>;

/// Where the rows of each share of this rank's groups will start as they arrive, then their number.
Numbers arriving_offsets(const Communicator& comm, const Roster& roster) {
  Numbers sizes(roster.held_offsets.size());
  std::adjacent_difference(roster.held_offsets.begin(), roster.held_offsets.end(), sizes.begin());
  Numbers offsets = deliver(comm, sizes.data() + 1, roster.held, roster.owned);
  offsets.push_back(0);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), std::int64_t{0});
  return offsets;
}

/// From the routes of shares to those of their rows.
Routes routes_of_rows(const Communicator& comm, const Routes& shares, const Numbers& offsets) {
  Numbers counts(comm.size());
  const auto count = [&](const Route& route) {
    return offsets[route.first + route.count] - offsets[route.first];
  };
  counts[comm.rank()] = count(shares.own);
  for (const Route& route : shares.others)
    counts[route.rank] = count(route);
  return make_routes(comm, counts);
}

} // namespace

Roster make_roster(const Communicator& comm, const Numbers& owners, const Numbers& rows,
                   std::int64_t groups) {
  Numbers counts(comm.size());
  for (const std::int64_t owner : owners)
    ++counts[owner];
  Roster roster{
      make_routes(comm, counts), make_routes(comm, exchange_counts(comm, counts)), {0}, {}, {0}};
  std::partial_sum(rows.begin(), rows.end(), std::back_inserter(roster.held_offsets));
  for (std::int64_t group = 0; group < groups; ++group) {
    for (std::int64_t place = group; place < roster.owned.items; place += groups)
      roster.places.push_back(place);
    roster.offsets.push_back(std::ssize(roster.places));
  }
  return roster;
}

RowRoutes route_rows(const Communicator& comm, const Roster& roster) {
  Numbers arriving = arriving_offsets(comm, roster);
  return {routes_of_rows(comm, roster.held, roster.held_offsets),
          routes_of_rows(comm, roster.owned, arriving), std::move(arriving)};
}

Numbers find_offsets(const Communicator& comm, const Roster& roster) {
  const Numbers arriving = arriving_offsets(comm, roster);
  Numbers offsets(roster.offsets.size());
  std::int64_t row = find_share(comm, arriving.back()).first;
  for (std::int64_t group = 0, share = 0; group < std::ssize(offsets); ++group) {
    for (; share < roster.offsets[group]; ++share)
      row += arriving[roster.places[share] + 1] - arriving[roster.places[share]];
    offsets[group] = row;
  }
  return offsets;
}

Numbers gather_rows(const Communicator& comm, const Roster& roster, const Numbers& rows) {
  const auto [held, owned, arriving] = route_rows(comm, roster);
  const Numbers arrived = deliver(comm, rows.data(), held, owned);
  Numbers gathered;
  collectively(comm, [&] { gathered.reserve(arrived.size()); });
  for (const std::int64_t place : roster.places)
    gathered.insert(gathered.end(), arrived.begin() + arriving[place],
                    arrived.begin() + arriving[place + 1]);
  return gathered;
}

} // namespace keyfold::mpi::detail
