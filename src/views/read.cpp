#include "hdf5/input.hpp"
#include "hdf5/own_writes.hpp"
#include "views/common.hpp"

#include <algorithm>

namespace keyfold::hdf5::detail {
namespace {

constexpr const char* read_call = "keyfold::hdf5::read";

std::string describe(const Parts& parts, const std::string& source, int rank,
                     const ReadOptions& options) {
  std::string files;
  for (const std::string& file : parts.files)
    files += file + '\0';
  return concatenate(source, " of rank ", rank, " along axis ", options.axis,
                     options.rows ? " with rows" : "", options.raw ? ", raw," : "", " in ",
                     parts.files.size(), " files (list ", std::hex, std::hash<std::string>{}(files),
                     ")");
}

Input open_input(Parts& parts, const std::string& source, bool raw) {
  Request request{.files = order_parts(parts.files), .sources = {parse_source(source)}, .raw = raw};
  const std::string path = request.sources.front().path;
  std::string& first = parts.first_sources[path.substr(0, path.rfind('/'))];
  if (!first.empty() && first != source)
    request.sources.push_back(parse_source(first));
  // All ranks flush before any looks at a file.
  collectively(parts.comm, [&] {
    require_flushable(request.files);
    flush_own_writes();
  });
  Bytes found;
  collectively(parts.comm, [&] { found = survey(request, parts.comm.rank(), parts.comm.size()); });
  Input input(request, mpi::detail::gather_all(parts.comm, found));

  if (first.empty() && request.sources.front().file.empty())
    first = source;
  for (const std::string& warning : input.warnings())
    if (std::ranges::find(parts.warnings, warning) == parts.warnings.end())
      parts.warnings.push_back(warning);
  return input;
}

Box own_box(const mpi::Communicator& comm, const Source& source, int axis,
            std::optional<std::int64_t> rows) {
  const std::int64_t total = source.shape()[axis];
  Box box{Shape(source.shape().size(), 0), source.shape()};
  box.count[axis] =
      rows.value_or(total / comm.size() + (comm.rank() < total % comm.size() ? 1 : 0));
  collectively(comm, [&] {
    require(0 <= box.count[axis] && box.count[axis] <= total, read_call, ": rows is ",
            box.count[axis], ", but ", source.label(), " has ", total);
  });
  const auto share = mpi::detail::find_share(comm, box.count[axis]);
  require(share.total == total, read_call, ": the ranks' rows add up to ", share.total, ", but ",
          source.label(), " has ", total);
  box.start[axis] = share.first;
  return box;
}

} // namespace

void read_share(Parts& parts, const std::string& name, int rank, const ReadOptions& options,
                const std::function<Array(const Extents&)>& allocate) {
  // From here on, what fails outside `collectively` fails on all ranks alike.
  require_same(parts.comm, read_call, describe(parts, name, rank, options));
  Extents extents{rank};
  const int axis = keyfold::detail::checked_axis(read_call, options.axis, extents);
  const Input input = open_input(parts, name, options.raw);
  const Source source = rank == 1 ? input.open_vector(0) : input.open(0, axis);
  require(std::ssize(source.shape()) == rank, read_call, ": ", source.label(), " has shape ",
          to_string(source.shape()), ", but the view has rank ", rank);
  const Box box = own_box(parts.comm, source, axis, options.rows);
  std::ranges::copy(box.count, extents.sizes.begin());

  collectively(parts.comm, [&] {
    require_flushable(input.files());
    const Array array = allocate(extents);
    require(array.layout.extents == extents, read_call, ": this rank's share of ", source.label(),
            " has shape ", extents, ", but the view's type fixes it as ", array.layout.extents);
    const Scalar scalar = scalar_of(array);
    if (extents.items() == 0)
      return;
    const bool has_nan = is_float(scalar) || is_complex(scalar);
    std::vector<std::uint8_t> missing(
        has_nan && source.description().can_be_missing ? extents.items() : 0);
    RowMajor rows(array);
    source.read(box, scalar, rows.data(), missing.empty() ? nullptr : missing.data());
    rows.store();
  });
}

} // namespace keyfold::hdf5::detail
