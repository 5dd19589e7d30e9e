#include "job/spill/deal.hpp"

#include <keyfold/mpi/detail/routes.hpp>
#include <keyfold/mpi/detail/splitters.hpp>

#include <set>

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

/// Every so many keys of each batch, which then stand for as many records on all ranks.
std::vector<KeyWord> thinned_keys(const Store& store, const SortedBatches& batches,
                                  std::int64_t stride) {
  const int words = store.format().key_words();
  std::set<std::vector<KeyWord>> distinct;
  Bytes room;
  for (const SortedBatch& batch : batches) {
    const transport::SortedKeys keys = keys_in(store, batch, room);
    for (std::int64_t record = stride / 2; record < keys.count; record += stride) {
      const KeyWord* const key = keys.key(record);
      distinct.emplace(key, key + words);
    }
  }
  std::vector<KeyWord> keys;
  for (const std::vector<KeyWord>& key : distinct)
    keys.insert(keys.end(), key.begin(), key.end());
  return keys;
}

/// Gives what each rank has sent. `in_use` counts the bytes of records that are in memory.
SortedBatches deal_batch(const Context& context, const Store& store, const SortedBatch& mine,
                         const transport::Splitters& splitters, std::int64_t& in_use) {
  const Communicator& comm = context.comm;
  Bytes room;
  std::vector<std::int64_t> going;
  context.meter.agree(Phase::merge,
                      [&] { going = count_between(keys_in(store, mine, room), splitters); });
  const auto out = transport::make_routes(comm, going);
  const auto in = transport::make_routes(comm, transport::exchange_counts(comm, going));
  std::shared_ptr<SpillBuffer> inbox;
  context.meter.agree(Phase::merge,
                      [&] { inbox = store.make_buffer(in.items - in.own.count, in_use); });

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
  in_use += inbox->bytes_in_memory();
  return batches;
}

} // namespace

void prepare_deal(const Context& context, Store& store, SortedBatches& mine) {
  const std::size_t most = std::max<std::size_t>(store.fan_in() / context.comm.size(), 1);
  context.meter.agree(Phase::merge, [&] { store.merge_down(mine, most); });
  const auto scope = context.meter.during(Phase::merge);
  mine.resize(join_all(context.comm, std::int64_t{std::ssize(mine)}, larger),
              SortedBatch{mine.front().buffer, {}});
}

transport::Splitters choose_owners(const Context& context, const Store& store,
                                   const SortedBatches& mine, std::optional<std::int64_t> dense) {
  const auto scope = context.meter.during(Phase::merge);
  const Communicator& comm = context.comm;
  if (dense)
    return transport::even_splitters(comm, runtime::KeyEncoder::dense_zero, *dense);
  Bytes room;
  if (mine.size() == 1)
    return find_splitters(comm, keys_in(store, mine.front(), room));

  constexpr std::int64_t keys_per_batch = 256;
  const std::int64_t longest = join_all(comm, mine.front().records.size(), larger);
  std::vector<KeyWord> keys;
  context.meter.agree(Phase::merge,
                      [&] { keys = thinned_keys(store, mine, 1 + longest / keys_per_batch); });
  return find_splitters(comm, transport::sorted_keys(keys, store.format().key_words()));
}

SortedBatches deal(const Context& context, const Store& store, const SortedBatches& mine,
                   const transport::Splitters& splitters) {
  const auto scope = context.meter.during(Phase::merge);
  SortedBatches owned(mine.size() * context.comm.size());
  std::int64_t in_use = mine.front().buffer->bytes_in_memory();
  for (std::size_t turn = 0; turn < mine.size(); ++turn) {
    const SortedBatches arrived = deal_batch(context, store, mine[turn], splitters, in_use);
    for (std::size_t from = 0; from < arrived.size(); ++from)
      owned[from * mine.size() + turn] = arrived[from];
  }
  std::erase_if(owned, [](const SortedBatch& batch) { return batch.records.size() == 0; });
  return owned;
}

} // namespace keyfold::job
