// Chunked datasets. HDF5 finds and reads the stored chunks, on one thread; we decode them, on all.

#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/detail/storage/storage.hpp"

#include <algorithm>
#include <atomic>

namespace keyfold::hdf5 {
namespace {

// What one call of read() wants.
struct Target {
  const Box& box;
  const Field& field;
  std::byte* packed;
  Shape strides;
};

// A chunk on its way from the file.
struct ChunkRead {
  Box box;                           // Full size, even at the dataset's edge.
  std::optional<Box> wanted;         // Nothing for a chunk that is read ahead.
  std::span<const std::byte> stored; // Empty if the chunk needs no decoding.
  std::uint32_t skipped_filters = 0;
  std::byte* chunk = nullptr; // In `held`, or else in place in the target.
  DecodedChunk held;
  std::exception_ptr error;

  template <class Step>
  void attempt(const Step& step) noexcept {
    try {
      if (!error)
        step();
    } catch (...) {
      error = std::current_exception();
    }
  }
};

class ChunkedStorage : public Storage {
public:
  ChunkedStorage(std::shared_ptr<Dataset> dataset, std::vector<Filter> filters)
      : dataset_(std::move(dataset)),
        filters_(std::move(filters)),
        record_strides_(strides_of(dataset_->chunk, dataset_->record_bytes)),
        grid_(chunks_under(whole(dataset_->shape)).count),
        grid_strides_(strides_of(grid_, 1)) {
    // Without filters HDF5 does not tell a chunk's true size, and has nothing to be slow at.
    we_decode_ =
        !filters_.empty() && std::all_of(filters_.begin(), filters_.end(),
                                         [](const Filter& filter) { return has_codec(filter.id); });
    unsigned options = 0;
    check(H5Pget_chunk_opts(dataset_->creation, &options));
    edges_differ_ = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
  }

  void read(const Box& box, const Field& field, std::byte* packed, ReadMemory& work) override {
    // Unfiltered chunks of whole rows are stretches of the result, which HDF5 reads in place.
    if (filters_.empty() && field.is_whole_record() && has_whole_rows(dataset_->chunk) &&
        has_whole_rows(box.count))
      return dataset_->read_box(box, dataset_->type, packed, box.count, work);

    const Target target{box, field, packed, strides_of(box.count, field.packed_bytes())};
    number_ = work.chunks.number_of(dataset_->label());

    // Hits come first, before a miss can evict them.
    const Box touched = chunks_under(box);
    std::vector<Shape> misses;
    Shape index = touched.start;
    do {
      const Box chunk = box_of(index);
      const Box wanted = *intersect(chunk, box);
      if (const DecodedChunk* cached =
              work.chunks.use(key_of(chunk), finishes(wanted, chunk, field)))
        deliver(*cached, chunk, wanted, target);
      else
        misses.push_back(index);
    } while (advance(index, touched));

    const std::size_t batch = batch_size(work);
    if (!misses.empty() && misses.size() < batch)
      read_ahead(touched, batch, misses, work);
    for (std::size_t first = 0; first < misses.size(); first += batch)
      load(std::span(misses).subspan(first, std::min(batch, misses.size() - first)), target, work);
    if (!misses.empty())
      dataset_->file.require_intact();
  }

private:
  bool has_whole_rows(const Shape& count) const {
    return std::equal(count.begin() + 1, count.end(), dataset_->shape.begin() + 1);
  }

  Box chunks_under(const Box& box) const {
    Box chunks = box;
    for (std::size_t a = 0; a < box.start.size(); ++a) {
      const std::int64_t extent = dataset_->chunk[a];
      chunks.start[a] = box.start[a] / extent;
      chunks.count[a] = (box.start[a] + box.count[a] + extent - 1) / extent - chunks.start[a];
    }
    return chunks;
  }

  Box box_of(const Shape& index) const {
    Box chunk{index, dataset_->chunk};
    for (std::size_t a = 0; a < index.size(); ++a)
      chunk.start[a] *= chunk.count[a];
    return chunk;
  }

  ChunkCache::Key key_of(const Box& chunk) const {
    return {number_, offset_of(chunks_under(chunk).start, grid_strides_)};
  }

  // Whether a pass has now reached the chunk's last value. Another member may yet want a compound.
  bool finishes(const Box& wanted, const Box& chunk, const Field& field) const {
    for (std::size_t a = 0; a < chunk.start.size(); ++a)
      if (wanted.start[a] + wanted.count[a] <
          std::min(chunk.start[a] + chunk.count[a], dataset_->shape[a]))
        return false;
    return field.is_whole_record();
  }

  // Undoing the shuffle on the way to each target spares a copy of the chunk. It takes a vector of
  // plain numbers, any part of which is a stretch of whole records.
  bool can_stay_shuffled() const {
    const H5T_class_t kind = H5Tget_class(dataset_->type);
    return we_decode_ && dataset_->shape.size() == 1 &&
           (kind == H5T_INTEGER || kind == H5T_FLOAT) && filters_[0].id == filter_id::shuffle &&
           !filters_[0].parameters.empty() && filters_[0].parameters[0] == dataset_->record_bytes;
  }

  void deliver(const DecodedChunk& held, const Box& chunk, const Box& wanted,
               const Target& target) const {
    const std::byte* const bytes = held.buffer.data();
    std::byte* const packed = target.packed + offset_within(wanted, target.box, target.strides);
    if (held.shuffled)
      unshuffle_items(bytes + (wanted.start[0] - chunk.start[0]), chunk.count[0], packed,
                      wanted.count[0], dataset_->record_bytes);
    else
      target.field.gather(bytes + offset_within(wanted, chunk, record_strides_), record_strides_,
                          packed, target.strides, wanted.count);
  }

  // Enough chunks to be worth waking each thread for, as far as the cache's budget goes.
  std::size_t batch_size(const ReadMemory& work) const {
    if (work.threads == 1 || !we_decode_)
      return 1;
    const std::int64_t bytes = dataset_->chunk_bytes;
    const std::int64_t for_each_thread = std::clamp<std::int64_t>((1 << 20) / bytes, 1, 64);
    return std::clamp<std::int64_t>(work.chunks.budget() / bytes, 1,
                                    work.threads * for_each_thread);
  }

  // Gives idle threads the chunks that come next, if only one axis is left to move along.
  void read_ahead(const Box& touched, std::size_t batch, std::vector<Shape>& misses,
                  const ReadMemory& work) const {
    std::vector<std::size_t> open_axes;
    for (std::size_t a = 0; a < grid_.size(); ++a)
      if (touched.count[a] < grid_[a])
        open_axes.push_back(a);
    if (open_axes.size() != 1)
      return;
    const std::size_t axis = open_axes.front();
    Box next = touched;
    next.count[axis] = 1;
    for (next.start[axis] += touched.count[axis]; next.start[axis] < grid_[axis];
         ++next.start[axis]) {
      Shape index = next.start;
      do {
        if (misses.size() == batch || work.chunks.holds(key_of(box_of(index))))
          return;
        misses.push_back(index);
      } while (advance(index, next));
    }
  }

  void load(std::span<const Shape> indices, const Target& target, ReadMemory& work) const {
    work.chunks.make_room(indices.size(), dataset_->chunk_bytes);
    work.stored_chunks.resize(std::max(work.stored_chunks.size(), indices.size()));
    std::vector<ChunkRead> reads(indices.size());
    for (std::size_t i = 0; i < reads.size(); ++i) {
      ChunkRead& pending = reads[i];
      pending.box = box_of(indices[i]);
      pending.wanted = intersect(pending.box, target.box);
      if (pending.wanted && pending.wanted->count == pending.box.count &&
          target.field.is_whole_record() &&
          run_length(pending.box.count, target.box.count) == element_count(pending.box.count)) {
        pending.chunk = target.packed + offset_within(pending.box, target.box, target.strides);
      } else {
        pending.held.buffer = work.chunks.recycle();
        pending.chunk = pending.held.buffer.reserve(dataset_->chunk_bytes);
      }
      pending.attempt([&] { fetch(pending, work.stored_chunks[i], work); });
    }

    decode(reads, target, work);

    for (ChunkRead& pending : reads) {
      if (pending.error && pending.wanted)
        in_context("the chunk at " + to_string(pending.box.start), [&] {
          dataset_->file.require_intact();
          std::rethrow_exception(pending.error);
        });
      if (!pending.error && pending.held.buffer.data() != nullptr)
        work.chunks.keep(key_of(pending.box), std::move(pending.held), dataset_->chunk_bytes,
                         pending.wanted && finishes(*pending.wanted, pending.box, target.field));
    }
  }

  void fetch(ChunkRead& pending, ByteBuffer& room, ReadMemory& work) const {
    const Extents start = to_extents(pending.box.start);
    const Box present = *intersect(pending.box, whole(dataset_->shape));
    // Asking for the size fails for a chunk that was never written, and in a corrupt index.
    // H5Dread can tell the two apart.
    hsize_t bytes = 0;
    if (!we_decode_ || (edges_differ_ && present.count != pending.box.count) ||
        H5Dget_chunk_storage_size(dataset_->handle, start.data(), &bytes) < 0 || bytes == 0)
      return dataset_->read_box(present, dataset_->type, pending.chunk, pending.box.count, work);

    if (bytes > static_cast<hsize_t>(dataset_->file.size()))
      fail("it is corrupt: it claims to be stored in ", bytes, " bytes");
    std::byte* const stored = room.reserve(static_cast<std::int64_t>(bytes));
#if H5_VERSION_GE(2, 0, 0)
    std::size_t capacity = bytes;
    check(H5Dread_chunk2(dataset_->handle, H5P_DEFAULT, start.data(), &pending.skipped_filters,
                         stored, &capacity),
          "read it");
#else
    check(H5Dread_chunk(dataset_->handle, H5P_DEFAULT, start.data(), &pending.skipped_filters,
                        stored),
          "read it");
#endif
    pending.stored = {stored, static_cast<std::size_t>(bytes)};
    if (pending.held.buffer.data() != nullptr && (pending.skipped_filters & 1) == 0 &&
        can_stay_shuffled()) {
      pending.held.shuffled = true;
      pending.skipped_filters |= 1;
    }
  }

  void decode(std::vector<ChunkRead>& reads, const Target& target, ReadMemory& work) const {
    const int threads = static_cast<int>(std::min<std::size_t>(work.threads, reads.size()));
    work.decoders.resize(work.threads);
    std::atomic<std::size_t> next = 0;
    work.run_tasks(threads, [&](int thread) {
      for (std::size_t i = next++; i < reads.size(); i = next++) {
        ChunkRead& pending = reads[i];
        pending.attempt([&] {
          if (!pending.stored.empty())
            work.decoders[thread].decode(
                filters_, pending.skipped_filters, pending.stored,
                {pending.chunk, static_cast<std::size_t>(dataset_->chunk_bytes)});
          if (pending.wanted && pending.held.buffer.data() != nullptr)
            deliver(pending.held, pending.box, *pending.wanted, target);
        });
      }
    });
  }

  std::shared_ptr<Dataset> dataset_;
  std::vector<Filter> filters_;
  Shape record_strides_;
  Shape grid_; // How many chunks lie along each axis.
  Shape grid_strides_;
  std::size_t number_ = 0; // In the cache.
  bool we_decode_ = false;
  bool edges_differ_ = false;
};

} // namespace

std::unique_ptr<Storage> chunked_storage(std::shared_ptr<Dataset> dataset,
                                         std::vector<Filter> filters) {
  return std::make_unique<ChunkedStorage>(std::move(dataset), std::move(filters));
}

} // namespace keyfold::hdf5
