#include <keyfold/mpi/detail/collectives.hpp>
#include <keyfold/mpi/detail/holders.hpp>

#include <algorithm>

namespace keyfold::mpi::detail {

using keyfold::detail::PartHolders;
using keyfold::detail::SamplePart;

PartHolders all_ranks(const Communicator& comm) {
  const auto joining = [&comm](auto combine) {
    return [&comm, combine](std::vector<std::uint64_t>& words) {
      join_all(comm, std::as_writable_bytes(std::span(words)), join_each<std::uint64_t>(combine));
    };
  };
  return {joining(std::plus<>()),
          joining([](std::uint64_t a, std::uint64_t b) { return std::max(a, b); })};
}

std::int64_t most_codes_to_deal(const Communicator& comm, std::int64_t all_codes) {
  constexpr std::int64_t too_few_to_split = 1024;
  return comm.size() == 1 ? all_codes : std::max(all_codes / comm.size() / 2, too_few_to_split);
}

std::vector<std::int64_t> choose_part_owners(const Communicator& comm,
                                             const std::vector<SamplePart>& parts) {
  const auto codes_of = [](const SamplePart& part) {
    return part.home == SamplePart::Home::constant ? 0 : part.count;
  };
  std::int64_t all = 0;
  for (const SamplePart& part : parts)
    all += codes_of(part);
  std::vector<std::int64_t> owners;
  owners.reserve(parts.size());
  for (std::int64_t before = 0; const SamplePart& part : parts) {
    owners.push_back((before + codes_of(part) / 2) / (all / comm.size() + 1));
    before += codes_of(part);
  }
  return owners;
}

} // namespace keyfold::mpi::detail
