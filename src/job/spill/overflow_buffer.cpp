#include "job/spill/overflow_buffer.hpp"

namespace keyfold::job {

OverflowBuffer::OverflowBuffer(const Context& context, std::int64_t memory_bytes)
    : context_(context), capacity_(memory_bytes), memory_(1, memory_bytes) {}

Range OverflowBuffer::append(std::span<const std::byte> bytes) {
  const std::int64_t first = size();
  const std::size_t fitting = std::min<std::size_t>(bytes.size(), capacity_ - memory_.size());
  memory_.append(bytes.first(fitting));
  if (fitting < bytes.size()) {
    if (!file_)
      file_.emplace(1, spill_folder(context_.options), context_.meter);
    file_->append(bytes.subspan(fitting));
  }
  return {first, size()};
}

void OverflowBuffer::truncate(std::int64_t size) {
  memory_.truncate(std::min(size, capacity_));
  if (file_)
    file_->truncate(larger(0, size - capacity_));
}

void OverflowBuffer::copy(Range bytes, std::byte* to) const {
  const std::int64_t border = std::clamp(capacity_, bytes.begin, bytes.end);
  if (bytes.begin < border)
    memory_.copy({bytes.begin, border}, to);
  if (border < bytes.end)
    file_->copy({border - capacity_, bytes.end - capacity_}, to + (border - bytes.begin));
}

std::span<const std::byte> OverflowBuffer::read(Range bytes, Bytes& room) const {
  if (is_in_memory(bytes))
    return memory_.read(bytes, room);
  room.resize(bytes.size());
  copy(bytes, room.data());
  return room;
}

std::vector<Range> OverflowBuffer::exchange(const std::vector<std::int64_t>& going,
                                            std::int64_t item_bytes, std::int64_t portion,
                                            const transport::ReadItems& read) {
  const auto scope = context_.meter.during(Phase::merge);
  const Communicator& comm = context_.comm;
  std::vector<Range> arrived(comm.size());
  exchange_in_portions(
      comm, transport::make_routes(comm, going),
      transport::make_routes(comm, transport::exchange_counts(comm, going)), item_bytes,
      larger(1, portion / item_bytes),
      [&](std::int64_t first, std::int64_t count) {
        const auto items = read(first, count);
        context_.meter.count(std::ssize(items));
        return items;
      },
      [&](int from, std::span<const std::byte> items) {
        const Range place = append(items);
        arrived[from] = {arrived[from].size() > 0 ? arrived[from].begin : place.begin, place.end};
      });
  return arrived;
}

} // namespace keyfold::job
