// All that uses Kokkos but knows no operator: starting it, and the stage's memory.

#include "dynamic/runtime.hpp"
#include "dynamic/storage.hpp"

#include <algorithm>
#include <cstdlib>

namespace keyfold::dynamic {
namespace {

constexpr bool on_cpu = detail::is_cpu<Exec>;

template <class View>
void grow(View& view, const char* label, std::size_t bytes) {
  view = {};
  view = View(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), bytes);
}

template <class To, class From>
void copy(const Exec& exec, const To& to, const From& from, std::size_t bytes) {
  const Kokkos::pair<std::size_t, std::size_t> range(0, bytes);
  if (!on_cpu)
    Kokkos::deep_copy(exec, Kokkos::subview(to, range), Kokkos::subview(from, range));
}

struct ZeroMarked {
  const double* from;
  double* to;
  double mark;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const { to[i] = from[i] == mark ? 0 : from[i]; }
};

} // namespace

Runtime::Runtime(const std::vector<std::string>& flags, int threads) {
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

Runtime::~Runtime() { Kokkos::finalize(); }

std::string back_end() {
  return detail::concatenate("Kokkos ", KOKKOS_VERSION / 10000, ".", KOKKOS_VERSION / 100 % 100,
                             ".", KOKKOS_VERSION % 100, " (", Exec::name(), ")");
}

std::int64_t best_window_size() {
  return on_cpu ? (std::int64_t{1} << 15) * Exec().concurrency() : std::int64_t{1} << 22;
}

bool kernels_overlap() {
  const char* const forced = std::getenv("KEYFOLD_TEST_OVERLAP");
  return forced != nullptr ? forced == std::string_view("1") : !on_cpu;
}

void TwinBuffer::reserve(std::size_t bytes) {
  if (bytes <= host_.size())
    return;
  // With some room to spare, since the number of pieces differs from window to window.
  bytes += bytes / 4;
  grow(host_, "keyfold::stage::host", bytes);
  if (!on_cpu)
    grow(device_, "keyfold::stage::device", bytes);
}

std::byte* TwinBuffer::on_host() const { return reinterpret_cast<std::byte*>(host_.data()); }

std::byte* TwinBuffer::on_device() const {
  return on_cpu ? on_host() : reinterpret_cast<std::byte*>(device_.data());
}

void TwinBuffer::upload(const Exec& exec, std::size_t bytes) const {
  copy(exec, device_, host_, bytes);
}

void TwinBuffer::download(const Exec& exec, std::size_t bytes) const {
  copy(exec, host_, device_, bytes);
}

void Stage::Storage::plan() {
  if (has_whole_lines() || std::exchange(planned, true))
    return;

  const std::int64_t* starts = pieces.starts.data();
  const std::int64_t* lengths = pieces.lengths.data();
  if (!on_cpu) {
    const std::size_t start_bytes = pieces.starts.size_bytes();
    const std::size_t bytes = start_bytes + (pieces.gaps ? pieces.lengths.size_bytes() : 0);
    bound_bytes.reserve(bytes);
    auto* const bounds = reinterpret_cast<std::int64_t*>(bound_bytes.on_host());
    std::copy_n(starts, pieces.size() + 1, bounds);
    std::copy_n(lengths, pieces.gaps ? pieces.size() : 0, bounds + pieces.size() + 1);
    bound_bytes.upload(exec, bytes);
    starts = reinterpret_cast<const std::int64_t*>(bound_bytes.on_device());
    lengths = starts + pieces.size() + 1;
  }

  using Bounds = Kokkos::View<const std::int64_t*, Exec::memory_space, Kokkos::MemoryUnmanaged>;
  if (pieces.gaps)
    segments.update(exec, Bounds(starts, pieces.size()), Bounds(lengths, pieces.size()));
  else
    segments.update(exec, Bounds(starts, pieces.size() + 1));
}

Window<const double> Stage::Storage::view_zeroed_values() {
  auto marked = view_values<double>();
  if (!values.skip_mark)
    return marked;
  const Extents& extents = values.extents;
  if (const std::size_t bytes = marked.size() * sizeof(double); bytes > zeroed_bytes.size())
    grow(zeroed_bytes, "keyfold::stage::zeroed", bytes);
  auto* const zeroed = reinterpret_cast<double*>(zeroed_bytes.data());
  detail::launch_range(
      "keyfold::stage::zero", exec, extents.size(),
      ZeroMarked{marked.data(), zeroed, detail::bit_cast<double>(*values.skip_mark)});
  return Window<const double>(zeroed, extents.outer, extents.rows, extents.inner);
}

const TwinBuffer& Stage::Storage::reserve_states(std::int64_t rows, std::size_t state_bytes) {
  state_buffers.resize(std::max(state_buffers.size(), steps.size() + 1));
  TwinBuffer& states = state_buffers[steps.size()];
  states.reserve(values.extents.columns() * rows * state_bytes);
  return states;
}

Stage::Stage(bool overlaps) : storage_(std::make_unique<Storage>()) {
  storage_->overlaps = overlaps;
}

// After an error, copies may still be under way.
Stage::~Stage() { detail::fence(storage_->exec, "keyfold::stage::end"); }

std::byte* Stage::buffer(std::size_t bytes) {
  TwinBuffer& twins = storage_->inputs[storage_->next].plain.bytes;
  twins.reserve(bytes);
  return twins.on_host();
}

std::byte* Stage::weighted_buffer(std::size_t bytes) {
  TwinBuffer& twins = storage_->inputs[storage_->next].weighted.bytes;
  twins.reserve(bytes);
  return twins.on_host();
}

void Stage::set_values(const Values& values) {
  wait();
  Storage& stage = *storage_;
  stage.values = values;
  stage.current = stage.next;
  Storage::Inputs& inputs = stage.inputs[stage.current];
  inputs.plain.uploaded = inputs.weighted.uploaded = false;
}

void Stage::set_pieces(const Pieces& pieces) {
  storage_->pieces = pieces;
  storage_->planned = false;
}

void Stage::then(std::function<void()> step) {
  Storage& stage = *storage_;
  stage.steps.push_back(std::move(step));
  if (stage.overlaps)
    stage.next = 1 - stage.current;
  else
    wait();
}

void Stage::wait() {
  detail::fence(storage_->exec, "keyfold::stage::wait");
  for (const auto& step : std::exchange(storage_->steps, {}))
    step();
}

} // namespace keyfold::dynamic
