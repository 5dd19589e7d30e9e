#pragma once

#include "dynamic/operators.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace keyfold::dynamic {

/// A row-major array whose middle axis is the one that is reduced.
struct Extents {
  std::int64_t outer = 1;
  std::int64_t rows = 0;
  std::int64_t inner = 1;

  std::int64_t columns() const { return outer * inner; }
  std::int64_t size() const { return rows * columns(); }
};

/// The stretches of a window's rows that belong together, in ascending order. Some may be empty.
struct Pieces {
  std::span<const std::int64_t> starts; ///< Followed by the window's row count.
  std::span<const std::int64_t> lengths;
  bool gaps = false; ///< Whether some row is in no piece.

  std::int64_t size() const { return std::ssize(lengths); }
};

/// What a Stage's buffer has been filled with.
struct Values {
  Type type = Type::float64;
  Extents extents{};
  std::int64_t first_row = 0; ///< In the whole input.
  /// Values whose first eight bytes are these are skipped. As a double they are a normal number.
  std::optional<std::uint64_t> skip_mark{};
};

/// The bytes of a value with its weight: a float64 or complex128, then a float64, then any padding.
std::size_t weighted_size_of(Type type);

/// Whether kernels run beside the host, as on a GPU, so that a Stage holds two windows. For tests,
/// KEYFOLD_TEST_OVERLAP=1 or 0 in the environment says so on any back end.
bool kernels_overlap();

/// Holds one window where kernels can read it, for one Reducer after another. Its memory is reused
/// from window to window, and nothing is copied when kernels run on the host.
///
/// With `overlaps`, the buffers take the next window while the latest is being copied and reduced:
///
///     read(stage.buffer(bytes));   // beside the copies and kernels of the window before
///     stage.set_values(values);    // waits for those, and runs the steps that follow them
///     std::byte* states = reducer.fold(stage);
///     stage.then([=] { write(states); });
class Stage {
public:
  explicit Stage(bool overlaps = kernels_overlap());
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// Host memory to read values into, aligned for any Type. The old contents are lost.
  std::byte* buffer(std::size_t bytes);

  /// The same for the values paired with their weights, which weighted and periodic Reducers read.
  std::byte* weighted_buffer(std::size_t bytes);

  /// Call it once the buffers are filled. It first does a `wait`.
  void set_values(const Values& values);

  /// They hold for all values until the next call, and their memory must last as long.
  void set_pieces(const Pieces& pieces);

  /// Runs `step` once the states of the latest fold or scan have arrived: at once, or else in the
  /// next `wait`. It may use those states and the window's values, but not its pieces.
  void then(std::function<void()> step);

  /// Waits for all states, and runs the steps that were put off, in their order.
  void wait();

  struct Storage;
  Storage& storage() { return *storage_; }

private:
  std::unique_ptr<Storage> storage_;
};

} // namespace keyfold::dynamic
