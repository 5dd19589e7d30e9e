// The checked _longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "warps/fibers.hpp"

#include <ucontext.h>

#include <bit>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace support::fibers {
namespace {

constexpr std::size_t stack_bytes = 256 << 10;
constexpr std::uint64_t rubbish = 0xa5a5a5a5a5a5a5a5;

[[noreturn]] void fail(const char* why) {
  std::fprintf(stderr, "emulated team: %s\n", why);
  std::abort();
}

struct Fiber {
  std::jmp_buf place;
  std::unique_ptr<char[]> stack{new char[stack_bytes]};
  Lanes among = 0; ///< that it waits for, or has been found present with
  std::uint64_t offer = 0;
  Words gathered;
};

/// Which of a warp's lanes wait, and for what.
struct WarpState {
  Lanes running = 0;
  Lanes gathering = 0;
  Lanes presenting = 0;
};

/// A fiber gets its stack from `makecontext`, once, and then serves team after team. Later switches
/// are by `_longjmp`, since `swapcontext` makes a system call for each.
class Scheduler {
public:
  static Scheduler& own() {
    thread_local Scheduler scheduler;
    return scheduler;
  }

  void run(int threads, int width, const std::function<void()>& body) {
    if (threads % width != 0)
      fail("the team is not of whole warps");
    while (std::ssize(fibers_) < threads)
      add_fiber();
    body_ = &body;
    threads_ = unfinished_ = threads;
    width_ = width;
    warps_.assign(threads / width, {});
    for (int thread = 0; thread < threads; ++thread)
      wake(thread);
    if (_setjmp(caller_) == 0)
      resume_any();
    body_ = nullptr;
    rank_ = 0;
  }

  int rank() const { return rank_; }

  void team_barrier() {
    if (++at_barrier_ == threads_) {
      at_barrier_ = 0;
      for (int thread = 0; thread < threads_; ++thread)
        if (thread != rank_)
          wake(thread);
      ready_.push_back(rank_);
      return switch_away();
    }
    wait();
  }

  const Words& gather(std::uint64_t word, Lanes among) {
    if ((among & own_bit()) == 0 || (body_ == nullptr && among != 1))
      fail("a lane names lanes that it is not among");
    if (body_ == nullptr) {
      alone_.fill(rubbish);
      alone_[0] = word;
      return alone_;
    }
    Fiber& fiber = fibers_[rank_];
    fiber.offer = word;
    fiber.among = among;
    WarpState& warp = own_warp();
    warp.gathering |= own_bit();
    if ((warp.gathering & among) != among) {
      wait();
      return fiber.gathered;
    }

    Words words;
    words.fill(rubbish);
    for_each(among, [&](int thread) { words[thread % width_] = fibers_[thread].offer; });
    warp.gathering &= ~among;
    for_each(among, [&](int thread) {
      if (fibers_[thread].among != among)
        fail("lanes disagree on which of them take part");
      fibers_[thread].gathered = words;
      wake(thread);
    });
    switch_away();
    return fiber.gathered;
  }

  Lanes present_lanes() {
    if (body_ == nullptr)
      return 1;
    own_warp().presenting |= own_bit();
    wait();
    return fibers_[rank_].among;
  }

private:
  Lanes own_bit() const { return Lanes{1} << rank_ % width_; }
  WarpState& own_warp() { return warps_[rank_ / width_]; }

  /// Calls `visit(rank)` for some lanes of this thread's warp.
  template <class Visit>
  void for_each(Lanes lanes, const Visit& visit) const {
    for (const int first = rank_ / width_ * width_; lanes != 0; lanes &= lanes - 1)
      visit(first + std::countr_zero(lanes));
  }

  void wake(int thread) {
    warps_[thread / width_].running |= Lanes{1} << thread % width_;
    ready_.push_back(thread);
  }

  void wait() {
    WarpState& warp = own_warp();
    warp.running &= ~own_bit();
    if (warp.running == 0) {
      const Lanes present = std::exchange(warp.presenting, 0);
      for_each(present, [&](int thread) {
        fibers_[thread].among = present;
        wake(thread);
      });
    }
    switch_away();
  }

  [[gnu::noinline]] void switch_away() {
    if (_setjmp(fibers_[rank_].place) == 0)
      resume_any();
  }

  [[noreturn]] void resume_any() {
    if (unfinished_ == 0)
      _longjmp(caller_, 1);
    if (ready_.empty())
      fail("threads wait for others that will never come");
    std::swap(ready_[std::uint64_t{random_()} * ready_.size() >> 31], ready_.back());
    rank_ = ready_.back();
    ready_.pop_back();
    _longjmp(fibers_[rank_].place, 1);
  }

  [[gnu::noinline]] void add_fiber() {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {};
    context.uc_stack.ss_sp = fibers_.emplace_back().stack.get();
    context.uc_stack.ss_size = stack_bytes;
    context.uc_link = nullptr;
    makecontext(&context, serve, 0);
    if (_setjmp(caller_) == 0)
      setcontext(&context);
  }

  static void serve() {
    if (_setjmp(own().fibers_.back().place) == 0)
      _longjmp(own().caller_, 1);
    for (Scheduler& scheduler = own();; scheduler.wait()) {
      (*scheduler.body_)();
      --scheduler.unfinished_;
    }
  }

  std::deque<Fiber> fibers_;
  std::vector<WarpState> warps_;
  std::vector<int> ready_;
  std::minstd_rand random_;
  std::jmp_buf caller_;
  Words alone_;
  const std::function<void()>* body_ = nullptr;
  int threads_ = 0;
  int width_ = 1;
  int rank_ = 0;
  int at_barrier_ = 0;
  int unfinished_ = 0;
};

} // namespace

void run_team(int threads, int width, const std::function<void()>& body) {
  Scheduler::own().run(threads, width, body);
}
int rank() { return Scheduler::own().rank(); }
void team_barrier() { Scheduler::own().team_barrier(); }
const Words& gather(std::uint64_t word, Lanes among) {
  return Scheduler::own().gather(word, among);
}
Lanes present_lanes() { return Scheduler::own().present_lanes(); }

} // namespace support::fibers
