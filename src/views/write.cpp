#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/names.hpp"
#include "mpi/first_failure.hpp"
#include "views/common.hpp"
#include "writers/file_sink.hpp"
#include "writers/root_writer.hpp"

#include <filesystem>

namespace keyfold::hdf5::detail {
namespace {

constexpr const char* write_call = "keyfold::hdf5::write";
constexpr std::int64_t block_bytes = std::int64_t{4} << 20;

/// Describes the whole dataset, and sets `box` to this rank's part of it.
OutputDataset place(const mpi::Communicator& comm, const NamedArray& named, Box& box) {
  const Extents& extents = named.array.layout.extents;
  int axis = 0;
  OutputDataset dataset{named.path, {}, shape_of(extents)};
  collectively(comm, [&] {
    axis = keyfold::detail::checked_axis(write_call, named.options.axis, extents);
    dataset.element.scalar = scalar_of(named.array);
  });
  std::string shape;
  for (int other = 0; other < extents.rank; ++other)
    shape += (other > 0 ? ", " : "") + (other == axis ? "n" : std::to_string(extents[other]));
  require_same(comm, write_call,
               concatenate(printable(named.path), " as ", to_string(dataset.element.scalar),
                           " of shape (", shape, ")"));

  const auto share = mpi::detail::find_share(comm, extents[axis]);
  box = {Shape(extents.rank, 0), dataset.shape};
  box.start[axis] = share.first;
  dataset.shape[axis] = share.total;
  if (!named.options.units.empty())
    dataset.attributes.push_back({"units", named.options.units});
  return dataset;
}

/// Writes in blocks, so that one writer needs no room for another rank's whole share.
void write_share(const Array& array, int dataset, const Box& box, writers::BlockSink& sink) {
  if (element_count(box.count) == 0)
    return;
  RowMajor rows(array);
  rows.fetch();
  const std::int64_t item_bytes = array.layout.item_bytes;
  for_each_slab(box, block_bytes / item_bytes, [&](const Box& slab, std::int64_t before) {
    sink.write({dataset, slab, scalar_of(array), rows.data() + before * item_bytes});
  });
}

} // namespace

void write_shares(const mpi::Communicator& comm, const std::string& path,
                  const std::vector<NamedArray>& arrays, const WriteOptions& options) {
  require_same(comm, write_call, concatenate(arrays.size(), " datasets for ", printable(path)));
  std::vector<OutputDataset> datasets(arrays.size());
  std::vector<Box> boxes(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i)
    datasets[i] = place(comm, arrays[i], boxes[i]);

  std::optional<OutputFile> file;
  std::vector<Placement> placements(arrays.size());
  collectively(comm, [&] {
    if (comm.rank() != 0)
      return;
    std::error_code ignored;
    require(options.force || !std::filesystem::exists(path, ignored), write_call, ": ",
            printable(path), " already exists, and force is false");
    placements =
        file.emplace(path, std::vector<std::string>(), options.force).lay_out(datasets, {});
  });
  writers::FileSink sink(comm, file, std::move(placements), path, options.one_writer);
  std::optional<writers::RootWriter> root_writer;
  if (sink.has_one_writer())
    root_writer.emplace(comm, &sink, block_bytes);
  mpi::detail::FirstFailure failure;
  for (std::size_t i = 0; i < arrays.size(); ++i)
    failure.attempt([&] {
      write_share(arrays[i].array, static_cast<int>(i), boxes[i],
                  root_writer ? static_cast<writers::BlockSink&>(*root_writer) : sink);
    });
  if (root_writer)
    failure.attempt_anyway([&] { root_writer->drain(); });
  failure.attempt([&] { sink.close(); });
  failure.throw_on_all_ranks(comm);
  collectively(comm, [&] {
    if (file)
      file->commit();
  });
}

} // namespace keyfold::hdf5::detail
