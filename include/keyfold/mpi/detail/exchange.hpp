#pragma once
// Moves items from device to device along routes, by way of the host if MPI needs that.

#include <keyfold/mpi/detail/records.hpp>
#include <keyfold/mpi/detail/routes.hpp>

#include <array>

namespace keyfold::mpi::detail {

template <class Exec>
inline constexpr Memory memory_of = is_cpu<Exec>                  ? Memory::host
                                    : has_plain_cuda_memory<Exec> ? Memory::cuda
                                    : has_plain_rocm_memory<Exec> ? Memory::rocm
                                                                  : Memory::other_device;

/// What an exchange borrows.
struct ExchangeContext {
  const Communicator& comm;
  const Workspace& workspace;
  Bytes& staged;
};

/// The two buffers of an exchange, with the items of a share side by side.
template <class Exec, class T>
class Exchange {
public:
  /// Allocates, and does not yet communicate.
  Exchange(const Exec& exec, const ExchangeContext& context, const Routes& out, const Routes& in,
           const Shape& shape)
      : exec_(exec),
        context_(context),
        out_(out),
        in_(in),
        shape_(shape),
        sent_(reserve<T>(context.workspace, Buffer::sent, exec, out.items * shape.lines)),
        received_(reserve<T>(context.workspace, Buffer::received, exec, in.items * shape.lines)) {
    if (must_stage(context.comm, memory))
      context.staged.resize(greater(context.staged.size(), bytes(out.items + in.items)));
  }

  Lines<T> sent() const { return lines_of(sent_); }
  Lines<const T> received() const { return lines_of<const T>(received_); }

  /// The same buffers, for the way back.
  Exchange reversed() const { return Exchange(*this, in_, out_); }

  void run() const {
    if (must_stage(context_.comm, memory)) {
      std::byte* const sent = context_.staged.data();
      std::byte* const received = sent + bytes(out_.items);
      for (const auto& [first, count] : others(out_))
        copy_bytes(exec_, sent + bytes(first), sent_ + first * shape_.lines, bytes(count), true);
      exchange_items(context_.comm, sent, out_, received, in_, bytes(1));
      for (const auto& [first, count] : others(in_))
        copy_bytes(exec_, received_ + first * shape_.lines, received + bytes(first), bytes(count),
                   false);
    } else {
      fence(exec_, "keyfold::mpi::exchange");
      exchange_items(context_.comm, sent_, out_, received_, in_, bytes(1));
    }
    if (out_.own.count > 0)
      Kokkos::deep_copy(exec_, own_bytes(received_, in_), own_bytes(sent_, out_));
  }

private:
  Exchange(const Exchange& there, const Routes& out, const Routes& in)
      : exec_(there.exec_),
        context_(there.context_),
        out_(out),
        in_(in),
        shape_(there.shape_),
        sent_(there.received_),
        received_(there.sent_) {}

  static constexpr Memory memory = memory_of<Exec>;

  std::size_t bytes(std::int64_t shares) const { return shares * shape_.lines * sizeof(T); }

  template <class U>
  Lines<U> lines_of(U* items) const {
    return {items, shape_.lines, {1, shape_.inner, shape_.inner * shape_.middle}};
  }

  /// The shares before and after this rank's own, each as a first and a count.
  static std::array<std::array<std::int64_t, 2>, 2> others(const Routes& routes) {
    const std::int64_t after = routes.own.first + routes.own.count;
    return {{{0, routes.own.first}, {after, routes.items - after}}};
  }

  auto own_bytes(T* items, const Routes& routes) const {
    return Kokkos::View<char*, typename Exec::memory_space, Kokkos::MemoryUnmanaged>(
        reinterpret_cast<char*>(items) + bytes(routes.own.first), bytes(routes.own.count));
  }

  const Exec& exec_;
  ExchangeContext context_;
  const Routes& out_;
  const Routes& in_;
  Shape shape_;
  T* sent_;
  T* received_;
};

} // namespace keyfold::mpi::detail
