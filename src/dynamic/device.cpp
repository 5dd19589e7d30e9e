// All that uses Kokkos but knows no operator: starting it, and the stage's memory.

#include "dynamic/runtime.hpp"
#include "dynamic/storage.hpp"

#include <algorithm>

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
  detail::fence(exec, "keyfold::stage::copy");
}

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

Stage::Stage() : storage_(std::make_unique<Storage>()) {}
Stage::~Stage() = default;

std::byte* Stage::buffer(std::size_t bytes) {
  storage_->plain.bytes.reserve(bytes);
  return storage_->plain.bytes.on_host();
}

std::byte* Stage::weighted_buffer(std::size_t bytes) {
  storage_->weighted.bytes.reserve(bytes);
  return storage_->weighted.bytes.on_host();
}

void Stage::set_values(const Values& values) {
  storage_->values = values;
  storage_->plain.uploaded = storage_->weighted.uploaded = false;
}

void Stage::set_pieces(const Pieces& pieces) {
  Storage& stage = *storage_;
  stage.pieces = pieces;
  stage.whole_lines = pieces.size() == 1 && !pieces.gaps;
  if (stage.whole_lines)
    return;

  const std::int64_t* starts = pieces.starts.data();
  const std::int64_t* lengths = pieces.lengths.data();
  if (!on_cpu) {
    const std::size_t start_bytes = pieces.starts.size_bytes();
    const std::size_t bytes = start_bytes + (pieces.gaps ? pieces.lengths.size_bytes() : 0);
    stage.bound_bytes.reserve(bytes);
    auto* const next = reinterpret_cast<std::int64_t*>(stage.bound_bytes.on_host());
    std::copy_n(starts, pieces.size() + 1, next);
    std::copy_n(lengths, pieces.gaps ? pieces.size() : 0, next + pieces.size() + 1);
    stage.bound_bytes.upload(stage.exec, bytes);
    starts = reinterpret_cast<const std::int64_t*>(stage.bound_bytes.on_device());
    lengths = starts + pieces.size() + 1;
  }

  using Bounds = Kokkos::View<const std::int64_t*, Exec::memory_space, Kokkos::MemoryUnmanaged>;
  if (pieces.gaps)
    stage.segments.update(stage.exec, Bounds(starts, pieces.size()),
                          Bounds(lengths, pieces.size()));
  else
    stage.segments.update(stage.exec, Bounds(starts, pieces.size() + 1));
}

} // namespace keyfold::dynamic
