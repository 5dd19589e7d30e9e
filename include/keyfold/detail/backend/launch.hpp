#pragma once

// How kernels start. A team kernel is a struct with a number of `threads`, a `Scratch` that carves
// its arrays out of a ScratchArena, and `operator()(team, scratch, task)`. `launch_teams` builds
// the `Scratch` once on the host to learn its size, and again in each team on the team's own
// memory. A kernel that needs no team goes through `launch_range`, `launch_reduce` or
// `launch_scan`.

#include <keyfold/detail/backend/tuning.hpp>
#include <keyfold/detail/base/bits.hpp>
#include <keyfold/detail/base/compat.hpp>

#include <cstdint>

namespace keyfold::detail {

/// A team's size on this instance, given one from the tuning.
template <class Exec>
int team_size_on(const Exec& exec, int tuned) {
  return tuned > 0 ? tuned : exec.concurrency();
}

/// Carves arrays out of team scratch or, given no memory, adds up how much they need. A kernel thus
/// lays out its scratch once, in the constructor of its `Scratch`.
class ScratchArena {
public:
  static constexpr int alignment = 16;
  /// Of the first array. A GPU copies whole cache lines fastest into whole rows of banks.
  static constexpr int first_alignment = 128;

  KOKKOS_FUNCTION explicit ScratchArena(char* memory = nullptr) : memory_(memory) {}

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* take(int count) {
    static_assert(alignof(T) <= alignment, "keyfold: values and states may be aligned to 16 bytes");
    T* const items = memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + bytes_);
    bytes_ += divide_up(count * sizeof(T), alignment) * alignment;
    return items;
  }

  /// Also keeps the memory that a copy of this arena has carved.
  KOKKOS_FUNCTION void cover(const ScratchArena& other) { bytes_ = greater(bytes_, other.bytes_); }

  KOKKOS_FUNCTION int bytes() const { return bytes_; }

private:
  char* memory_;
  int bytes_ = 0;
};

struct NoScratch {
  KOKKOS_FUNCTION NoScratch(ScratchArena& /*arena*/, int /*team_size*/) {}
};

/// An *errand* does not depend on a kernel, and may share its launch. It has `launch(exec)`, and
/// for sharing `tasks()` and `kernel<Exec, Threads>()`. This errand does nothing.
struct NoErrand {
  struct Kernel {
    using Scratch = NoScratch;
    template <class Team>
    KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& /*scratch*/,
                                    std::int64_t /*task*/) const {}
  };

  template <class Exec>
  void launch(const Exec& /*exec*/) const {}
  static std::int64_t tasks() { return 0; }
  template <class Exec, int Threads>
  static Kernel kernel() {
    return {};
  }
};

/// A `Scratch` whose size is known only at run time also takes its kernel.
template <class Kernel>
KOKKOS_FORCEINLINE_FUNCTION auto scratch_of(const Kernel& kernel, ScratchArena& arena,
                                            int threads) {
  if constexpr (std::is_constructible_v<typename Kernel::Scratch, ScratchArena&, int, Kernel>)
    return typename Kernel::Scratch(arena, threads, kernel);
  else
    return typename Kernel::Scratch(arena, threads);
}

template <class Kernel, int Level>
struct TeamLaunch {
  static constexpr int alignment = ScratchArena::first_alignment;

  Kernel kernel;
  std::int64_t first_task;
  int scratch_bytes;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    run(team,
        static_cast<char*>(team.team_scratch(Level).get_shmem(scratch_bytes + alignment, Level)));
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, char* memory) const {
    memory += -reinterpret_cast<std::uintptr_t>(memory) % alignment;
    if constexpr (Level == 0)
      Warp<typename Team::execution_space>::assume_in_scratch(memory);
    ScratchArena arena(memory);
    kernel(team,
           scratch_of(kernel, arena, Kernel::threads > 0 ? Kernel::threads : team.team_size()),
           first_task + team.league_rank());
  }
};

template <class Kernel>
concept BoundsItsRegisters = (Kernel::resident_threads > 0);

/// A kernel may say how many threads are to share a multiprocessor's registers, which holds where
/// the tuning bounds them at all. They are declared as one team: given several, Kokkos refuses to
/// launch wherever the scratch of all does not fit.
template <class Exec, class Kernel>
auto launch_bounds() {
  if constexpr (tuning<Exec>.resident_threads > 0 && BoundsItsRegisters<Kernel>)
    return Kokkos::LaunchBounds<Kernel::resident_threads, 1>();
  else
    return Kokkos::LaunchBounds<Kernel::threads, 0>();
}

/// Without this hint, CUDA passes a large functor through constant memory and the host waits. It is
/// part of each policy's type, since Kokkos's `require` loses a TeamPolicy's Serial instance.
using LightWeight = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

/// On a CPU both levels are the same memory, and the second has room for large states.
template <class Exec>
inline constexpr int scratch_level = is_cpu<Exec> ? 1 : 0;

template <class Kernel, class Exec>
auto team_policy(const Exec& exec, const League& league) {
  using Bounds = decltype(launch_bounds<Exec, Kernel>());
  Kokkos::TeamPolicy<Exec, Bounds, LightWeight> policy(exec, league.teams, league.threads);
  policy.set_scratch_size(scratch_level<Exec>, Kokkos::PerTeam(league.scratch_bytes));
  return policy;
}

/// Calls `kernel(team, scratch, task)` for each task, on teams of `Kernel::threads`.
template <class Exec, class Kernel>
void launch_teams(const char* label, const Exec& exec, std::int64_t tasks, const Kernel& kernel) {
  constexpr std::int64_t largest_league = 1 << 30; // it is an `int`
  static_assert(Kernel::threads % Warp<Exec>::width == 0, "keyfold: teams must be of whole warps");
  const int threads = team_size_on(exec, Kernel::threads);
  ScratchArena arena;
  scratch_of(kernel, arena, threads);

  const auto lock = lock_shared_scratch<Exec>();
  for (std::int64_t first = 0; first < tasks; first += largest_league) {
    const League league{static_cast<int>(lesser(tasks - first, largest_league)), threads,
                        arena.bytes() + ScratchArena::first_alignment};
    const TeamLaunch<Kernel, scratch_level<Exec>> functor{kernel, first, arena.bytes()};
    if constexpr (Backend<Exec>::launches_teams)
      Backend<Exec>::launch_teams(label, exec, league, functor);
    else
      Kokkos::parallel_for(label, team_policy<Kernel>(exec, league), functor);
  }
}

template <class Exec>
auto range_policy(const Exec& exec, std::int64_t count) {
  return Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, LightWeight>(exec, 0, count);
}

/// Calls `kernel(i)` for each i below `count`.
template <class Exec, class Kernel>
void launch_range(const char* label, const Exec& exec, std::int64_t count, const Kernel& kernel) {
  if (count > 0)
    Kokkos::parallel_for(label, range_policy(exec, count), kernel);
}

/// The same as a `parallel_reduce`, which waits for its result.
template <class Exec, class Kernel, class Result>
void launch_reduce(const char* label, const Exec& exec, std::int64_t count, const Kernel& kernel,
                   Result&& result) {
  const auto lock = lock_shared_scratch<Exec>();
  Kokkos::parallel_reduce(label, range_policy(exec, count), kernel, std::forward<Result>(result));
}

/// The same as a `parallel_scan`, which waits if it is asked for the total.
template <class Exec, class Kernel, class... Total>
void launch_scan(const char* label, const Exec& exec, std::int64_t count, const Kernel& kernel,
                 Total&... total) {
  const auto lock = lock_shared_scratch<Exec>();
  Kokkos::parallel_scan(label, range_policy(exec, count), kernel, total...);
}

/// Gives `Each` items to each task, so that neighbouring tasks get neighbouring items.
template <int Each>
struct InterleavedItems {
  static constexpr std::int64_t width = Each > 1 ? 128 : 1;

  static std::int64_t tasks(std::int64_t items) { return divide_up(items, width * Each) * width; }
  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t item(std::uint64_t task, int turn) {
    return (task / width * Each + turn) * width + task % width;
  }
};

template <class Kernel, int Each>
struct SeveralItemsEach {
  Kernel kernel;
  std::int64_t count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t task) const {
    KEYFOLD_UNROLL(4)
    for (int turn = 0; turn < Each; ++turn)
      if (const std::int64_t i = InterleavedItems<Each>::item(task, turn); i < count)
        kernel(i);
  }
};

/// `launch_range` for a kernel that does less for an item than a GPU does to start a thread.
template <class Exec, class Kernel>
void launch_light(const char* label, const Exec& exec, std::int64_t count, const Kernel& kernel) {
  constexpr int each = is_cpu<Exec> ? 1 : 8;
  launch_range(label, exec, InterleavedItems<each>::tasks(count),
               SeveralItemsEach<Kernel, each>{kernel, count});
}

} // namespace keyfold::detail
