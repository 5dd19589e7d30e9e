#include "job/sources/sparse_matrix.hpp"

#include "job/sources/parts.hpp"

namespace keyfold::job {
namespace {

using hdf5::SparseFormat;

/// The first part that has rows and columns.
const SparseFormat& model_of(const std::vector<SparseFormat>& parts) {
  const auto found = std::ranges::find_if(
      parts, [](const SparseFormat& part) { return part.shape[0] > 0 && part.shape[1] > 0; });
  return found != parts.end() ? *found : *std::ranges::max_element(parts, {}, &SparseFormat::shape);
}

Outline join_parts(const std::vector<SparseFormat>& parts, const Source& values, int axis,
                   const std::string& label) {
  Outline outline = SparseMatrix::outline_of(parts, values.description());
  Shape& shape = outline.description.shape;
  const SparseFormat& model = model_of(parts);
  Shape starts{0};
  for (const SparseFormat& part : parts) {
    if (part.shape[axis] > 0 &&
        (part.shape[1 - axis] != shape[1 - axis] || part.major_axis != model.major_axis))
      throw Error(detail::concatenate(
          label, ": its parts ",
          part.major_axis != model.major_axis
              ? "are not all CSR or all CSC"
              : detail::concatenate(
                    "cannot be joined along axis ", axis, ", since one has the shape ",
                    hdf5::to_string({part.shape[0], part.shape[1]}), " and another ",
                    hdf5::to_string({model.shape[0], model.shape[1]}))));
    starts.push_back(starts.back() + part.shape[axis]);
  }
  shape[axis] = starts.back();
  hdf5::in_context(label, [&] { return hdf5::element_count(shape); });
  outline.parts_file = values.name().file;
  if (parts.size() > 1) {
    outline.joined_axis = axis;
    outline.part_starts = starts;
  }
  return outline;
}

} // namespace

std::vector<SparseFormat> find_sparse_parts(const std::vector<std::string>& files,
                                            const std::string& path, const Communicator& comm) {
  // So that dense input is not opened once more, the first file that has the path decides.
  std::vector<int> is_sparse(1);
  transport::collectively(comm, [&] {
    for (std::size_t file = 0; comm.rank() == 0 && file < files.size(); ++file)
      if (const auto found = hdf5::look_up_sparse_format(files[file], path)) {
        is_sparse[0] = found->major_axis >= 0 ? 1 : 0;
        break;
      }
  });
  broadcast(comm, is_sparse);
  if (is_sparse[0] == 0)
    return {};
  return examine_parts<SparseFormat>(comm, files.size(), [&](std::size_t file) {
    const auto found = hdf5::look_up_sparse_format(files[file], path);
    if (found && found->major_axis < 0)
      throw Error(files[file] + ":" + path + " is no sparse matrix, but in another part it is");
    return std::vector{found.value_or(SparseFormat{})};
  });
}

Outline SparseMatrix::outline_of(const std::vector<SparseFormat>& parts, hdf5::Description values) {
  values.shape = {model_of(parts).shape[0], model_of(parts).shape[1]};
  values.chunk.clear();
  values.dimensions.clear();
  return {.description = std::move(values), .origins = {{}, {}}};
}

SparseMatrix::SparseMatrix(const std::vector<SparseFormat>& parts, Datasets datasets, int axis,
                           const std::string& label)
    : Term(join_parts(parts, datasets.values, axis, label)),
      datasets_(std::move(datasets)),
      major_axis_(model_of(parts).major_axis) {
  for (const Source* numbers : {&datasets_.indices, &datasets_.offsets})
    if (!is_integer(numbers->element().scalar))
      throw Error(numbers->label() + " holds " + to_string(numbers->element().scalar) +
                  ", but must hold integers");
  if (datasets_.values.part_starts() != datasets_.indices.part_starts())
    throw Error(label + ": its data and its indices differ in length");
  const auto range_of = [](const Source& source, std::size_t part) {
    return Range{source.part_starts()[part], source.part_starts()[part + 1]};
  };
  std::int64_t start = 0;
  for (std::size_t i = 0; i < parts.size(); start += parts[i++].shape[axis]) {
    Part part{whole({parts[i].shape[0], parts[i].shape[1]}), range_of(datasets_.offsets, i),
              range_of(datasets_.values, i)};
    if (hdf5::element_count(part.box.count) == 0)
      continue;
    part.box.start[axis] = start;
    if (const std::int64_t lines = part.box.count[major_axis_]; part.offsets.size() != lines + 1)
      throw Error(detail::concatenate(datasets_.offsets.label(part.offsets.begin), " has ",
                                      part.offsets.size(), " items, but a ",
                                      major_axis_ == 0 ? "CSR" : "CSC", " matrix of shape ",
                                      hdf5::to_string(part.box.count), " needs ", lines + 1));
    parts_.push_back(std::move(part));
  }
}

bool SparseMatrix::read(const Box& /*box*/, Scalar /*as*/, void* /*items*/,
                        std::uint8_t* /*flaws*/) {
  throw InvalidArgument("a sparse matrix cannot be read as a dense one");
}

} // namespace keyfold::job
