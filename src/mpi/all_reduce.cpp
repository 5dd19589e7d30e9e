// Every call begins with one recursive doubling, whose pattern depends on the number of ranks
// alone, and whose receives have room for the longest message. So it ends cleanly whatever the
// ranks were given. Each message has a header, which says whether the ranks behind it agree, and
// after that their table if it is small. A large table moves only once all are known to agree.

#include <keyfold/mpi/detail/all_reduce.hpp>
#include <keyfold/mpi/detail/collectives.hpp>
#include <keyfold/mpi/detail/routes.hpp>

#include <bit>
#include <exception>

namespace keyfold::mpi::detail {
namespace {

using keyfold::detail::concatenate;
using keyfold::detail::require;

/// Describes a stretch of adjacent ranks.
struct Header {
  Fingerprint terms = 0;
  std::int64_t rows = 0;
  std::int64_t rows_before = 0; ///< only in the answer to a rank that sat out
  std::uint32_t table_bytes = 0;
  std::uint32_t is_sound = 0; ///< none of them has failed, and all have the same terms
};

struct Message {
  Header header;
  alignas(32) std::byte room[max_small_table_bytes];

  std::span<std::byte> table() { return {room, header.table_bytes}; }
  std::span<const std::byte> used() const {
    return {reinterpret_cast<const std::byte*>(this), sizeof header + header.table_bytes};
  }
  std::span<std::byte> whole() { return std::as_writable_bytes(std::span(this, 1)); }
};
static_assert(offsetof(Message, room) == sizeof(Header));

void join_messages(Message& lower, Message& higher, const Join& join, const ShiftRows& shift) {
  Header& header = lower.header;
  header.is_sound =
      header.is_sound && higher.header.is_sound && header.terms == higher.header.terms;
  if (!header.is_sound)
    header.table_bytes = 0;
  if (header.table_bytes > 0) {
    if (shift)
      shift(higher.table(), header.rows);
    join(lower.table(), higher.table());
  }
  header.rows += higher.header.rows;
}

/// Returns the message of all ranks, which is one of the two. Partners make the same join of the
/// same bytes, so all ranks end with the same bits. To leave a power of two, the first few ranks
/// pair up, and the lower of each pair sits out.
Message& double_recursively(const Communicator& comm, Message* own, Message* other,
                            const Join& join, const ShiftRows& shift) {
  const int rank = comm.rank();
  const int players = static_cast<int>(std::bit_floor(static_cast<unsigned>(comm.size())));
  const int pairs = comm.size() - players;
  const bool is_paired = rank < 2 * pairs;
  if (is_paired && rank % 2 == 0) {
    exchange(comm, own->used(), rank + 1, other->whole(), rank + 1);
    return *other;
  }

  std::int64_t rows_before = 0;
  const auto join_with = [&](int partner) {
    if (partner < rank) {
      rows_before += other->header.rows;
      std::swap(own, other);
    }
    join_messages(*own, *other, join, shift);
  };
  if (is_paired) {
    exchange(comm, {}, MPI_PROC_NULL, other->whole(), rank - 1);
    join_with(rank - 1);
  }
  const std::int64_t rows_of_pair = rows_before;
  const int player = is_paired ? rank / 2 : rank - pairs;
  for (int distance = 1; distance < players; distance *= 2) {
    const int opposite = player ^ distance;
    const int partner = opposite < pairs ? 2 * opposite + 1 : opposite + pairs;
    exchange(comm, own->used(), partner, other->whole(), partner);
    join_with(partner);
  }
  if (is_paired) {
    own->header.rows_before = rows_before - rows_of_pair;
    exchange(comm, own->used(), rank - 1, {}, MPI_PROC_NULL);
  }
  own->header.rows_before = rows_before;
  return *own;
}

int least_factor(int number) {
  for (int factor = 2; factor <= number / factor; ++factor)
    if (number % factor == 0)
      return factor;
  return number;
}

/// A reduce-scatter and then an allgather, with one level for each prime factor p of the number of
/// ranks. On entry, each block of `stride` adjacent ranks has joined its tables, and the ranks at
/// one place in their blocks hold the same `count` states from `first` on. The p such ranks of p
/// adjacent blocks each join one part of those, and pass it round once the deeper levels have made
/// it whole. So a rank sends 2 (P - 1) / P of the table for any number P of ranks.
void join_in_parts(const Communicator& comm, const RankTable& table, const Join& join,
                   std::int64_t first, std::int64_t count, int stride) {
  if (stride == comm.size())
    return;
  const int members = least_factor(comm.size() / stride);
  const int own = comm.rank() / stride % members;
  const auto part_of = [&](int member) {
    const std::int64_t begin = count * member / members;
    return Route{comm.rank() + (member - own) * stride, first + begin,
                 count * (member + 1) / members - begin};
  };
  const Route part = part_of(own);
  const auto place_in_spare = [&](int member) {
    return (member < own ? member : member - 1) * part.count;
  };

  Routes their_parts;
  Routes copies; // of this rank's part, in the spare room
  Routes own_part;
  for (int turn = 1; turn < members; ++turn) {
    const int member = (own + turn) % members;
    const Route theirs = part_of(member);
    their_parts.others.push_back(theirs);
    copies.others.push_back({theirs.rank, place_in_spare(member), part.count});
    own_part.others.push_back({theirs.rank, part.first, part.count});
  }

  std::byte* const states = table.states.data();
  const auto states_from = [&](int member) {
    return std::span(member == own ? states + part.first * table.state_bytes
                                   : table.spare + place_in_spare(member) * table.state_bytes,
                     part.count * table.state_bytes);
  };
  exchange_items(comm, states, their_parts, table.spare, copies, table.state_bytes);
  for (int member = 1; member < members; ++member)
    join(states_from(0), states_from(member));
  if (own != 0)
    std::ranges::copy(states_from(0), states_from(own).begin());
  join_in_parts(comm, table, join, part.first, part.count, stride * members);
  exchange_items(comm, states, own_part, states, their_parts, table.state_bytes);
}

Fingerprint fingerprint_of(const char* call, const RankTable& table) {
  const TableTerms& terms = table.terms;
  const auto& sizes = terms.extents.sizes;
  const std::array<std::int64_t, 9> numbers{
      terms.extents.rank, sizes[0],    sizes[1],
      sizes[2],           sizes[3],    terms.axis,
      terms.accumulates,  terms.drops, std::ssize(table.states)};
  return fingerprint(call, fingerprint_of_bytes(numbers, terms.operation));
}

/// Throws the same error on every rank. Speed no longer matters.
[[noreturn]] void explain(const Communicator& comm, const char* call, const TableTerms& own,
                          const std::exception_ptr& failure) {
  require_same(comm, call, "", [&] {
    if (failure)
      std::rethrow_exception(failure);
  });
  TableTerms first = own;
  broadcast(comm, std::as_writable_bytes(std::span(&first, 1)), 0);
  collectively(comm, [&] {
    const int rank = comm.rank();
    require(own.extents == first.extents && own.axis == first.axis, call,
            ": the results have shape ", first.extents, " with axis ", first.axis,
            " on rank 0, but shape ", own.extents, " with axis ", own.axis, " on rank ", rank,
            " (a mesh's axis is the tightest of its layout)");
    require(own.operation == first.operation, call, ": rank ", rank,
            " has another operator than rank 0, or other types of values or results");
    require(own.accumulates == first.accumulates && own.drops == first.drops, call, ": rank ", rank,
            " has other options than rank 0");
  });
  throw InvalidArgument(concatenate(call, ": the ranks' states differ in size"));
}

} // namespace

std::size_t spare_bytes(const Communicator& comm, std::size_t table_bytes,
                        std::size_t state_bytes) {
  const bool needs_none = comm.size() == 1 || table_bytes <= max_small_table_bytes;
  return needs_none ? 0 : table_bytes + comm.size() * state_bytes; // since parts are rounded up
}

Share all_reduce(const Communicator& comm, const char* call,
                 const std::function<RankTable()>& make_table, const Join& join,
                 const ShiftRows& shift) {
  RankTable table;
  std::exception_ptr failure;
  try {
    table = make_table();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }

  const bool is_small = table.states.size() <= max_small_table_bytes;
  Message own;
  Message other;
  own.header = {.terms = fingerprint_of(call, table), .rows = table.rows, .is_sound = !failure};
  if (is_small) {
    own.header.table_bytes = table.states.size();
    std::ranges::copy(table.states, own.room);
  }
  Message& all = double_recursively(comm, &own, &other, join, shift);
  if (!all.header.is_sound)
    explain(comm, call, table.terms, failure);

  const Share rows{.first = all.header.rows_before, .total = all.header.rows};
  if (is_small) {
    std::ranges::copy(all.table(), table.states.begin());
  } else {
    if (shift)
      shift(table.states, rows.first);
    join_in_parts(comm, table, join, 0, table.states.size() / table.state_bytes, 1);
  }
  return rows;
}

} // namespace keyfold::mpi::detail
