// Ranks agree in one allreduce, of the lowest rank that has failed and of a fingerprint of their
// arguments. Every way of agreeing makes that same call, so even ranks that are in different verbs
// meet in it. Only if something is wrong do they go on, to find the words for it.

#include <keyfold/mpi/detail/agree.hpp>
#include <keyfold/mpi/detail/collectives.hpp>

#include <array>
#include <cstdlib>
#include <memory>
#include <sstream>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace keyfold::mpi::detail {
namespace {

using keyfold::detail::concatenate;

/// What a rank's arguments are, in phrases that follow "has".
using Phrases = std::vector<std::string>;

struct Failure {
  std::string message;
  bool is_invalid_argument = false;
};

/// Throws the culprit's failure on every rank, and says whose it is unless all have met it.
[[noreturn]] void throw_on_all(const Communicator& comm, int culprit,
                               const std::optional<Failure>& own) {
  Failure shared = own.value_or(Failure{});
  std::string place = place_of(comm);
  broadcast(comm, std::as_writable_bytes(std::span(&shared.is_invalid_argument, 1)), culprit);
  broadcast(comm, shared.message, culprit);
  broadcast(comm, place, culprit);
  if (on_any_rank(comm, !own || own->message != shared.message))
    shared.message += " (" + place + ")";
  if (shared.is_invalid_argument)
    throw InvalidArgument(shared.message);
  throw Error(shared.message);
}

/// Throws on every rank, since some rank's call or phrases are not those of the first.
[[noreturn]] void throw_difference(const Communicator& comm, const std::string& call,
                                   const Phrases& own) {
  std::string first_call = call;
  std::string first_phrases;
  for (const std::string& phrase : own)
    first_phrases += phrase + '\0';
  broadcast(comm, first_call);
  broadcast(comm, first_phrases);

  collectively(comm, [&] {
    const auto name = [](const std::string& text) { return text.empty() ? "another call" : text; };
    keyfold::detail::require(call == first_call, "keyfold: rank ", comm.rank(), " is in ",
                             name(call), ", but rank 0 is in ", name(first_call));
    std::istringstream phrases(first_phrases);
    std::string first;
    for (const std::string& phrase : own) {
      std::getline(phrases, first, '\0');
      keyfold::detail::require(phrase == first, call, ": rank ", comm.rank(), " has ", phrase,
                               ", but rank 0 has ", first);
    }
  });
  throw InvalidArgument(call + ": the ranks' arguments differ");
}

/// `step` returns the fingerprint of the arguments that `describe` puts in words. Returns
/// whether `condition` holds on any rank.
template <class Step, class Describe>
bool agree_on(const Communicator& comm, std::string_view call, const Step& step,
              const Describe& describe, bool condition = false) {
  std::optional<Failure> failure;
  std::int64_t print = 0;
  try {
    print = static_cast<std::int64_t>(fingerprint(call, step()));
  } catch (const std::exception& error) {
    failure = {error.what(), dynamic_cast<const InvalidArgument*>(&error) != nullptr};
  }
  // The least complement is that of the greatest fingerprint.
  std::array<std::int64_t, 4> least{failure ? comm.rank() : comm.size(), print, ~print,
                                    condition ? 0 : 1};
  check(MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN,
                      handle_of(comm)),
        "MPI_Allreduce");
  if (least[0] < comm.size())
    throw_on_all(comm, static_cast<int>(least[0]), failure);
  if (least[1] != ~least[2])
    throw_difference(comm, std::string(call), describe());
  return least[3] == 0;
}

/// A name from `typeid` as it stands in the source. Any other comes back as it is.
std::string readable(const char* name) {
#if __has_include(<cxxabi.h>)
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  if (demangled)
    return demangled.get();
#endif
  return name;
}

Fingerprint fingerprint_of(const Signature& signature) {
  const auto& [extents, axis, state_bytes, operation, name, plan, is_exclusive] = signature;
  const auto& sizes = extents.sizes;
  const std::array<std::int64_t, 9> numbers{extents.rank, sizes[0], sizes[1],
                                            sizes[2],     sizes[3], axis,
                                            state_bytes,  plan,     is_exclusive ? 1 : 0};
  return fingerprint_of_bytes(numbers, operation);
}

Phrases describe(const Signature& signature) {
  const auto& [extents, axis, state_bytes, operation, name, plan, is_exclusive] = signature;
  std::string shape;
  for (int other = 0; other < extents.rank; ++other)
    shape += (other > 0 ? ", " : "") + (other == axis ? "any" : std::to_string(extents[other]));
  return {concatenate("the communicator's plan number ", plan),
          concatenate("values of shape (", shape, ") with axis ", axis),
          concatenate(readable(name), " with types and parameters of fingerprint ", std::hex,
                      operation),
          concatenate("states of ", state_bytes, " bytes"),
          is_exclusive ? "an exclusive scan" : "an inclusive scan"};
}

} // namespace

void collectively(const Communicator& comm, const std::function<void()>& step) {
  require_same(comm, "", "", step);
}

bool on_any_rank(const Communicator& comm, bool condition) {
  return agree_on(
      comm, "", [] { return fingerprint(""); }, [] { return Phrases{}; }, condition);
}

void require_same(const Communicator& comm, const char* call, const std::string& arguments,
                  const std::function<void()>& step) {
  const auto run = [&] {
    if (step)
      step();
    return fingerprint(arguments);
  };
  agree_on(comm, call, run, [&] { return Phrases{arguments}; });
}

void agree(const Communicator& comm, const char* call, const std::function<Signature()>& step) {
  Signature own;
  agree_on(
      comm, call, [&] { return fingerprint_of(own = step()); }, [&] { return describe(own); });
}

} // namespace keyfold::mpi::detail
