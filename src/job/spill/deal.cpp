#include "job/spill/deal.hpp"

#include <keyfold/mpi/detail/routes.hpp>
#include <keyfold/mpi/detail/splitters.hpp>

namespace keyfold::job {

namespace {

std::span<const std::byte> read_records(const SortedBatch& batch, std::int64_t first,
                                        std::int64_t count, Bytes& room) {
  const std::int64_t begin = batch.records.begin + first;
  return batch.buffer->read({begin, begin + count}, room);
}

transport::SortedKeys keys_in(const Store& store, const SortedBatch& batch, Bytes& room) {
  return {store.format().key_words(), batch.records.size(),
          [&](std::int64_t record) { return key_of(read_records(batch, record, 1, room).data()); }};
}

} // namespace

transport::Splitters choose_owners(const Context& context, const Store& store,
                                   const SortedBatch& mine, std::optional<std::int64_t> dense) {
  const auto scope = context.meter.during(Phase::merge);
  Bytes room;
  return dense ? transport::even_splitters(context.comm, runtime::KeyEncoder::dense_zero, *dense)
               : find_splitters(context.comm, keys_in(store, mine, room));
}

SortedBatches deal(const Context& context, const Store& store, const SortedBatch& mine,
                   const transport::Splitters& splitters) {
  const auto scope = context.meter.during(Phase::merge);
  const Communicator& comm = context.comm;
  Bytes room;
  std::vector<std::int64_t> going;
  context.meter.agree(Phase::merge,
                      [&] { going = count_between(keys_in(store, mine, room), splitters); });
  const auto out = transport::make_routes(comm, going);
  const auto in = transport::make_routes(comm, transport::exchange_counts(comm, going));
  std::shared_ptr<SpillBuffer> inbox;
  context.meter.agree(Phase::merge, [&] {
    inbox = store.make_buffer(in.items - in.own.count, mine.buffer->bytes_in_memory());
  });

  SortedBatches batches(comm.size());
  const std::int64_t first_kept = mine.records.begin + out.own.first;
  batches[comm.rank()] = {mine.buffer, {first_kept, first_kept + out.own.count}};
  exchange_in_portions(
      comm, out, in, store.format().bytes(), store.portion(),
      [&](std::int64_t first, std::int64_t count) {
        const auto records = read_records(mine, first, count, room);
        context.meter.count(std::ssize(records));
        return records;
      },
      [&](int from, std::span<const std::byte> records) {
        if (!batches[from].buffer)
          batches[from] = {inbox, {inbox->size(), inbox->size()}};
        inbox->append(records);
        batches[from].records.end = inbox->size();
      });
  std::erase_if(batches, [](const SortedBatch& batch) { return batch.records.size() == 0; });
  return batches;
}

} // namespace keyfold::job
