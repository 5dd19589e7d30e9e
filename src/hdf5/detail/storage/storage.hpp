#pragma once

#include "hdf5/detail/storage/dataset.hpp"

namespace keyfold::hdf5 {

/// The way to a dataset's bytes, of which there is one for each layout.
class Storage {
public:
  virtual ~Storage() = default;

  /// Packs the field of a box of records, which is not empty, in row-major order.
  virtual void read(const Box& box, const Field& field, std::byte* packed, ReadMemory& work) = 0;

  /// Announces that one member of a box is about to be read, perhaps in several slabs.
  virtual void prepare(const Box& /*box*/, const Field& /*field*/, ReadMemory& /*work*/) {}

  using SourceVisitor = std::function<void(const Dataset&)>;

  /// Checks the other files that hold its values, and adds their names. A virtual dataset also
  /// shows its sources to `visit`.
  virtual void verify(std::vector<std::string>& /*files*/, const SourceVisitor& /*visit*/) {}

  /// The size of read that suits it, when the values must pass through a buffer.
  virtual std::int64_t slab_bytes(int /*threads*/) const { return std::int64_t{8} << 20; }

  /// Whether whole records reach `packed` without a buffer that grows with the box.
  virtual bool reads_in_place() const { return false; }
};

/// `depth` counts the virtual datasets through which this one was reached.
std::unique_ptr<Storage> open_storage(std::shared_ptr<Dataset> dataset, int depth = 0);

/// The same record everywhere.
std::unique_ptr<Storage> constant_storage(std::vector<std::byte> record);

std::unique_ptr<Storage> chunked_storage(std::shared_ptr<Dataset> dataset,
                                         std::vector<Filter> filters);
std::unique_ptr<Storage> virtual_storage(std::shared_ptr<Dataset> dataset, int depth);

} // namespace keyfold::hdf5
