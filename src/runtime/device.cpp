#include "runtime/device.hpp"

#include "runtime/kernels/exec.hpp"

#include <algorithm>

namespace keyfold::runtime {
namespace {

using HostExec = Kokkos::DefaultHostExecutionSpace;
#if KOKKOS_VERSION >= 40000 && defined(KOKKOS_HAS_SHARED_HOST_PINNED_SPACE)
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

template <class Space>
auto bytes_at(const void* first, std::size_t bytes) {
  return Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged>(
      static_cast<char*>(const_cast<void*>(first)), bytes);
}

template <class Space>
std::shared_ptr<void> allocate(std::size_t bytes) {
  const auto view = std::make_shared<Kokkos::View<char*, Space>>(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("keyfold::buffer")), bytes);
  // After an error, kernels and copies may still be under way.
  return {view->data(), [view](void* /*first*/) { wait(); }};
}

void start_copy_to_device(void* to, const void* from, std::size_t bytes) {
  const Exec exec;
  if (bytes > 0)
    Kokkos::deep_copy(exec, bytes_at<Exec::memory_space>(to, bytes),
                      bytes_at<Kokkos::HostSpace>(from, bytes));
}

} // namespace

KokkosScope::KokkosScope(const std::vector<std::string>& flags, int threads) {
  const std::string threads_flag =
      KOKKOS_VERSION >= 30700 ? "--kokkos-num-threads" : "--kokkos-threads";
  const auto sets_threads = [&](const std::string& flag) { return flag.starts_with(threads_flag); };

  std::vector<std::string> words{"keyfold"};
  words.insert(words.end(), flags.begin(), flags.end());
  if (threads > 0 && std::none_of(flags.begin(), flags.end(), sets_threads))
    words.push_back(threads_flag + "=" + std::to_string(threads));
  // Every rank would repeat Kokkos's advice on binding threads. Its own flags get its own warnings.
  if (flags.empty())
    words.emplace_back("--kokkos-disable-warnings");

  std::vector<char*> argv(words.size() + 1, nullptr);
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& w) { return w.data(); });
  int argc = static_cast<int>(words.size());
  Kokkos::initialize(argc, argv.data());
}

KokkosScope::~KokkosScope() { Kokkos::finalize(); }

bool kokkos_is_running() { return Kokkos::is_initialized(); }

std::string back_end() {
  return detail::concatenate("Kokkos ", KOKKOS_VERSION / 10000, ".", KOKKOS_VERSION / 100 % 100,
                             ".", KOKKOS_VERSION % 100, " (", Exec::name(), ")");
}

bool device_is_apart() { return !detail::is_cpu<Exec>; }

std::int64_t best_window_size() {
  return device_is_apart() ? std::int64_t{1} << 22 : (std::int64_t{1} << 15) * Exec().concurrency();
}

int host_threads() { return HostExec().concurrency(); }

void run_on_host_threads(int tasks, const std::function<void(int)>& run) {
  const HostExec exec;
  Kokkos::parallel_for("keyfold::host_tasks", Kokkos::RangePolicy<HostExec>(exec, 0, tasks),
                       [&run](int task) { run(task); });
  detail::fence(exec, "keyfold::host_tasks");
}

void wait() { detail::fence(Exec(), "keyfold::runtime::wait"); }

void copy_to_device(void* to, const void* from, std::size_t bytes) {
  start_copy_to_device(to, from, bytes);
  wait();
}

void copy_to_host(void* to, const void* from, std::size_t bytes) {
  const Exec exec;
  if (bytes > 0)
    Kokkos::deep_copy(exec, bytes_at<Kokkos::HostSpace>(to, bytes),
                      bytes_at<Exec::memory_space>(from, bytes));
  wait();
}

std::byte* GrowingBuffer::reserve(std::size_t bytes) {
  if (bytes > bytes_) {
    // With some room to spare, since the number of groups differs from window to window.
    const std::size_t room = std::exchange(bytes_, 0) == 0 ? bytes : bytes + bytes / 4;
    memory_.reset();
    memory_ = is_on_host_ ? allocate<PinnedSpace>(room) : allocate<Exec::memory_space>(room);
    bytes_ = room;
  }
  return static_cast<std::byte*>(memory_.get());
}

const void* DeviceBuffer::upload(const void* from, std::size_t bytes) {
  if (!device_is_apart())
    return from;
  std::byte* const to = reserve(bytes);
  start_copy_to_device(to, from, bytes);
  return to;
}

const void* HostBuffer::download(const void* from, std::size_t bytes) {
  if (!device_is_apart()) {
    wait();
    return from;
  }
  std::byte* const to = reserve(bytes);
  copy_to_host(to, from, bytes);
  return to;
}

std::byte* InputBuffer::next(std::size_t bytes) {
  if (std::exchange(is_in_flight_, false))
    turn_ = 1 - turn_;
  bytes_ = bytes;
  return filled_ = turns_[turn_].reserve(bytes);
}

const void* InputBuffer::upload() {
  if (device_is_apart()) {
    wait(); // for the copy from the other room, which is filled next
    is_in_flight_ = true;
  }
  return on_device_.upload(filled_, bytes_);
}

} // namespace keyfold::runtime
