#include "hdf5/names.hpp"
#include "hdf5/output.hpp"
#include "views/common.hpp"

#include <filesystem>

namespace keyfold::hdf5::detail {
namespace {

constexpr const char* call = "keyfold::hdf5::write";

/// Describes the whole dataset, and sets `box` to this rank's part of it.
OutputDataset place(const mpi::Communicator& comm, const NamedArray& named, Box& box) {
  const Extents& extents = named.array.layout.extents;
  int axis = 0;
  OutputDataset dataset{named.path, {}, shape_of(extents)};
  collectively(comm, [&] {
    axis = keyfold::detail::checked_axis(call, named.options.axis, extents);
    dataset.element.scalar = scalar_of(named.array);
  });
  std::string shape;
  for (int other = 0; other < extents.rank; ++other)
    shape += (other > 0 ? ", " : "") + (other == axis ? "n" : std::to_string(extents[other]));
  require_same(comm, call,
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

} // namespace

void write_shares(const mpi::Communicator& comm, const std::string& path,
                  const std::vector<NamedArray>& arrays, const WriteOptions& options) {
  require_same(comm, call, concatenate(arrays.size(), " datasets for ", printable(path)));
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
    require(options.force || !std::filesystem::exists(path, ignored), call, ": ", printable(path),
            " already exists, and force is false");
    placements =
        file.emplace(path, std::vector<std::string>(), options.force).lay_out(datasets, {});
  });
  std::string temporary_path = file ? file->temporary_path() : "";
  mpi::detail::broadcast(comm, temporary_path);
  mpi::detail::broadcast(comm, placements);

  collectively(comm, [&] {
    BoxWriter writer(temporary_path, path);
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      RowMajor rows(arrays[i].array);
      rows.fetch();
      if (element_count(boxes[i].count) > 0)
        writer.write(placements[i], boxes[i], placements[i].scalar, rows.data());
    }
    writer.close();
  });
  collectively(comm, [&] {
    if (file)
      file->commit();
  });
}

} // namespace keyfold::hdf5::detail
