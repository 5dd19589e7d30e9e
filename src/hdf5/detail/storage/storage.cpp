#include "hdf5/detail/storage/storage.hpp"

#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/detail/storage/external.hpp"
#include "hdf5/detail/storage/filters.hpp"

#include <algorithm>
#include <cstring>

namespace keyfold::hdf5 {
namespace {

constexpr std::int64_t cached_bytes = 256 << 10; // Stays in a core's own cache.
constexpr std::int64_t min_bytes_per_thread = 128 << 10;

class ConstantStorage : public Storage {
public:
  explicit ConstantStorage(std::vector<std::byte> record) : record_(std::move(record)) {}

  void read(const Box& box, const Field& field, std::byte* packed, ReadMemory&) override {
    field.gather(record_.data(), {0}, packed, {field.packed_bytes()}, {element_count(box.count)});
  }

private:
  std::vector<std::byte> record_;
};

// Reads the file itself, where it can straight into the caller's buffer.
class ContiguousStorage : public Storage {
public:
  explicit ContiguousStorage(std::shared_ptr<Dataset> dataset) : dataset_(std::move(dataset)) {
    if (H5Pget_external_count(dataset_->creation) > 0)
      external_.emplace(*dataset_);
    else
      find_address();
    strides_ = strides_of(dataset_->shape, dataset_->record_bytes);
  }

  void verify(std::vector<std::string>& files, const SourceVisitor&) override {
    if (external_)
      std::ranges::copy(external_->names(), std::back_inserter(files));
  }

  void prepare(const Box& box, const Field& field, ReadMemory& work) override {
    if (run_length(box.count, dataset_->shape) == element_count(box.count))
      work.members.load(*dataset_, field, rows_of(box),
                        std::bind_front(&ContiguousStorage::read_bytes, this), work);
  }

  void read(const Box& box, const Field& field, std::byte* packed, ReadMemory& work) override {
    const std::int64_t records = element_count(box.count);
    const std::int64_t runs = records / run_length(box.count, dataset_->shape);
    const std::int64_t first = offset_of(box.start, strides_);
    const std::int64_t wanted = records * dataset_->record_bytes;
    if (runs == 1 && field.is_whole_record())
      return read_on_threads(first, wanted, packed, work);
    if (const std::byte* held =
            runs == 1 ? work.members.find(*dataset_, field, rows_of(box)) : nullptr) {
      std::memcpy(packed, held, records * field.packed_bytes());
      return;
    }

    // Reading over a short gap is cheaper than another system call.
    constexpr std::int64_t short_gap = 4096;
    std::int64_t span = dataset_->record_bytes;
    for (std::size_t a = 0; a < strides_.size(); ++a)
      span += (box.count[a] - 1) * strides_[a];
    if (records == 1 || (span <= cached_bytes && span - wanted <= (runs - 1) * short_gap)) {
      read_bytes(first, span, work.records.reserve(span));
      return field.gather(work.records.data(), strides_, packed,
                          strides_of(box.count, field.packed_bytes()), box.count);
    }
    for_each_slab(box, records / 2, [&](const Box& slab, std::int64_t before) {
      read(slab, field, packed + before * field.packed_bytes(), work);
    });
  }

  std::int64_t slab_bytes(int threads) const override {
    return std::min(threads * cached_bytes, Storage::slab_bytes(threads));
  }

  bool reads_in_place() const override { return true; }

private:
  void find_address() {
    address_ = static_cast<std::int64_t>(H5Dget_offset(dataset_->handle));
    const std::int64_t size = dataset_->file.size();
    const std::int64_t records = element_count(dataset_->shape);
    if (address_ < 0 || address_ > size || records > (size - address_) / dataset_->record_bytes)
      fail("the file is truncated or corrupt: it ends before the dataset does");
    if (H5Dget_storage_size(dataset_->handle) <
        static_cast<hsize_t>(records) * dataset_->record_bytes)
      fail("it is corrupt: it stores too few bytes for its shape ", to_string(dataset_->shape));
  }

  // Of a box whose records follow each other.
  MemberCache::Rows rows_of(const Box& box) const {
    return {offset_of(box.start, strides_) / dataset_->record_bytes, element_count(box.count)};
  }

  void read_bytes(std::int64_t offset, std::int64_t bytes, std::byte* output) const {
    if (external_)
      external_->read(offset, bytes, output);
    else
      dataset_->file.read(address_ + offset, bytes, output);
  }

  // One thread copies from the page cache far more slowly than a GPU or a team can reduce.
  void read_on_threads(std::int64_t first, std::int64_t bytes, std::byte* output,
                       const ReadMemory& work) const {
    const std::int64_t parts =
        std::clamp<std::int64_t>(bytes / min_bytes_per_thread, 1, work.threads);
    work.run_tasks(static_cast<int>(parts), [&](int part) {
      const std::int64_t begin = bytes * part / parts;
      read_bytes(first + begin, bytes * (part + 1) / parts - begin, output + begin);
    });
  }

  std::shared_ptr<Dataset> dataset_;
  std::optional<ExternalFiles> external_;
  std::int64_t address_ = 0;
  Shape strides_;
};

// Leaves the work to H5Dread.
class LibraryStorage : public Storage {
public:
  explicit LibraryStorage(std::shared_ptr<Dataset> dataset) : dataset_(std::move(dataset)) {}

  void read(const Box& box, const Field& field, std::byte* packed, ReadMemory& work) override {
    dataset_->read_box(box, field.packed_type(), packed, box.count, work);
  }

  void verify(std::vector<std::string>& files, const SourceVisitor&) override {
    if (H5Pget_external_count(dataset_->creation) > 0)
      std::ranges::copy(ExternalFiles(*dataset_).names(), std::back_inserter(files));
  }

private:
  std::shared_ptr<Dataset> dataset_;
};

} // namespace

std::unique_ptr<Storage> constant_storage(std::vector<std::byte> record) {
  return std::make_unique<ConstantStorage>(std::move(record));
}

std::unique_ptr<Storage> open_storage(std::shared_ptr<Dataset> dataset, int depth) {
  if (dataset->layout == H5D_VIRTUAL)
    return virtual_storage(std::move(dataset), depth);

  const bool plain = !holds_pointers(dataset->type);
  if (dataset->layout == H5D_CHUNKED) {
    std::vector<Filter> filters = filters_of(dataset->creation);
    provide_filters(filters);
    dataset->set_library_cache(!plain);
    // HDF5 reads part of a large unfiltered chunk in place, where we would have to hold it all.
    if (plain && (!filters.empty() || dataset->chunk_bytes <= std::int64_t{4} << 20))
      return chunked_storage(std::move(dataset), std::move(filters));
  } else if (plain && dataset->layout == H5D_CONTIGUOUS) {
    // With a user block, some versions give an address even to a dataset that has no storage.
    if (H5Pget_external_count(dataset->creation) > 0 ||
        (H5Dget_offset(dataset->handle) != HADDR_UNDEF && H5Dget_storage_size(dataset->handle) > 0))
      return std::make_unique<ContiguousStorage>(std::move(dataset));
  }
  return std::make_unique<LibraryStorage>(std::move(dataset));
}

} // namespace keyfold::hdf5
