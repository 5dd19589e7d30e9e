#include "runtime/window_fold.hpp"

#include "runtime/kernels/exec.hpp"

#include <keyfold/detail/streaming/state_table.hpp>
#include <keyfold/detail/streaming/stream_carry.hpp>

namespace keyfold::runtime {

struct WindowFold::State {
  const Reducer& reducer;
  std::int64_t lines = 0;
  detail::StreamCarry carry{};
  DeviceBuffer head{};
  bool has_carry = false;
  bool began_here = false; ///< Some window has started with a group of its own.
  bool in_head = false;

  std::size_t tails_bytes() const { return lines * reducer.sizes().tail_bytes; }

  BoundaryTails advance(const Pieces& pieces, bool continued) {
    BoundaryTails boundary{.incoming = continued && has_carry ? carry.latest() : nullptr};
    if (pieces.is_open())
      boundary.tail = carry.renew(Exec(), tails_bytes());
    has_carry = pieces.is_open();
    began_here |= !continued || !pieces.is_open();
    return boundary;
  }

  Array reserve_results(const WindowShape& shape, Room& room) const {
    return results_at(room.results.reserve(bytes_of_results(reducer, shape)), reducer, shape);
  }

  const void* download(const Array& results, Room& room) const {
    return room.results_on_host.download(
        results.data, bytes_of_results(reducer, {1, results.extents.items(), 1}));
  }
};

WindowFold::WindowFold(const Reducer& reducer) : state_(new State{reducer}) {}
WindowFold::WindowFold(WindowFold&&) noexcept = default;
WindowFold::~WindowFold() { wait(); }

void WindowFold::begin(std::int64_t lines) {
  state_->lines = lines;
  state_->has_carry = state_->began_here = state_->in_head = false;
}

WindowFold::Results WindowFold::reduce(const Values& values, const Pieces& pieces, bool continued,
                                       Room& room) {
  State& own = *state_;
  own.in_head |= continued && !own.has_carry;
  BoundaryTails boundary = own.advance(pieces, continued);
  const std::int64_t heads = own.in_head && pieces.closed() > 0 ? 1 : 0;
  if (heads > 0) {
    boundary.head = own.head.reserve(own.tails_bytes());
    own.in_head = false;
  }

  const Array& numbers = values.numbers;
  const std::size_t state_bytes = own.reducer.sizes().state_bytes;
  const std::int64_t groups = pieces.grouping().groups;
  const auto stride = static_cast<std::int64_t>(own.lines * state_bytes);
  std::byte* const states = room.states.reserve(groups * stride);
  own.reducer.reduce(values, pieces.grouping(), table_of_states(states, numbers, groups), false,
                     boundary);

  const WindowShape shape{numbers.extents[0], pieces.closed() - heads, numbers.extents[2]};
  if (shape.rows == 0)
    return {nullptr, 0};
  if (shape.outer == 1 && own.reducer.states_are(own.reducer.result_type()))
    return {room.results_on_host.download(states + heads * stride, shape.rows * stride),
            shape.rows};
  const Array results = own.reserve_results(shape, room);
  own.reducer.finish({states + heads * stride, stride}, state_bytes, results);
  return {own.download(results, room), shape.rows};
}

const void* WindowFold::scan(const Values& values, const Pieces& pieces, bool continued,
                             bool exclusive, Room* room) {
  State& own = *state_;
  const BoundaryTails boundary = own.advance(pieces, continued);
  if (room == nullptr) {
    if (boundary.tail != nullptr)
      own.reducer.scan(values, pieces.grouping(), nullptr, exclusive, boundary);
    return nullptr;
  }
  const detail::Extents& extents = values.numbers.extents;
  const Array results = own.reserve_results({extents[0], extents[1], extents[2]}, *room);
  own.reducer.scan(values, pieces.grouping(), &results, exclusive, boundary);
  return own.download(results, *room);
}

WindowFold::Bytes WindowFold::carry() const {
  const State& own = *state_;
  const Reducer::Sizes& sizes = own.reducer.sizes();
  Bytes tails(own.tails_bytes());
  if (own.has_carry)
    copy_to_host(tails.data(), own.carry.latest(), tails.size());
  else
    own.reducer.clear_tails(tails);
  for (std::size_t at = sizes.state_bytes; own.began_here && at < tails.size();
       at += sizes.tail_bytes)
    tails[at] = std::byte{1};
  return tails;
}

void WindowFold::begin_after(const Bytes& lower) {
  copy_to_device(state_->carry.renew(Exec(), lower.size()), lower.data(), lower.size());
  state_->has_carry = true;
}

const void* WindowFold::finish_head(Bytes lower, Room& room) const {
  State& own = *state_;
  const Reducer::Sizes& sizes = own.reducer.sizes();
  std::byte* const head = own.head.reserve(lower.size());
  Bytes tails(lower.size());
  copy_to_host(tails.data(), head, tails.size());
  // The head's end lies after its rows, and does not part them from the lower ranks'.
  for (std::size_t at = sizes.state_bytes; at < tails.size(); at += sizes.tail_bytes)
    tails[at] = std::byte{0};
  own.reducer.join_tails(lower, tails);
  copy_to_device(head, lower.data(), lower.size());

  const Array results = own.reserve_results({1, 1, own.lines}, room);
  own.reducer.finish({head, 0}, sizes.tail_bytes, results);
  return own.download(results, room);
}

} // namespace keyfold::runtime
