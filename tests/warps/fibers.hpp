#pragma once

// A GPU's team on one host thread. Each of its threads is a fiber, which runs until it must wait
// for others. The next is then drawn at random, so a missing barrier soon gives a wrong result. A
// barrier or a vote that some thread never reaches ends the program.

#include <array>
#include <cstdint>
#include <functional>

namespace support::fibers {

using Lanes = std::uint64_t;
using Words = std::array<std::uint64_t, 64>;

/// Runs `body` on `threads` fibers, in warps of `width`.
void run_team(int threads, int width, const std::function<void()>& body);

/// This thread's rank in its team. Outside of a team, a thread is the first and only lane.
int rank();

void team_barrier();

/// Waits for the lanes `among`, and returns the word that each has offered. Those of the other
/// lanes are rubbish. They last until this lane's next call.
const Words& gather(std::uint64_t word, Lanes among);

/// Waits until no lane of the warp can go on, and returns those that have made this call.
Lanes present_lanes();

} // namespace support::fibers
