#include "hdf5/input.hpp"

#include "hdf5/detail/base/cleanup.hpp"
#include "hdf5/detail/base/thread_pool.hpp"
#include "hdf5/detail/reconcile.hpp"

#include <algorithm>

namespace keyfold::hdf5 {
namespace {

// Applies the rule that a part holds all of the sources or none, and returns those with none.
std::vector<std::string> find_idle_parts(const std::vector<const SourceParts*>& sources) {
  for (const SourceParts* source : sources) {
    if (source->parts.size() != sources.front()->parts.size())
      fail("the ranks do not see the same files for ", source->name.path);
    // The part in which the path gets furthest knows best what was meant.
    const auto by_reach = [](const Finding& a, const Finding& b) { return a.reach < b.reach; };
    if (std::ranges::none_of(source->parts, &Finding::is_there))
      fail(std::max_element(source->parts.begin(), source->parts.end(), by_reach)->absence);
  }

  std::vector<std::string> idle;
  for (std::size_t part = 0; part < sources.front()->parts.size(); ++part) {
    const auto holds = [part](const SourceParts* source) { return source->parts[part].is_there(); };
    const auto lacking = std::find_if_not(sources.begin(), sources.end(), holds);
    if (lacking == sources.end())
      continue;
    if (std::any_of(sources.begin(), sources.end(), holds))
      fail((*lacking)->parts[part].absence);
    idle.push_back(sources.front()->parts[part].file);
  }
  return idle;
}

// One line for each caveat, with all the parts that have it.
void warn_of_caveats(const SourceParts& source, const Request& request,
                     std::vector<std::string>& warnings) {
  const auto is_read = [&](const std::string& path) {
    return std::ranges::any_of(request.sources,
                               [&](const SourceName& name) { return name.path == path; });
  };
  const bool has_parts = std::ranges::count_if(source.parts, &Finding::has_values) > 1;
  std::map<std::string, std::vector<std::string>> files_by_text;
  for (const Finding& part : source.parts)
    for (const Caveat& caveat : part.caveats)
      if (!is_read(caveat.remedy) && (has_parts || !caveat.needs_parts))
        files_by_text[caveat.text].push_back(part.file);
  for (const auto& [text, files] : files_by_text)
    if (std::string line = printable(list_some(files) + ":" + source.name.path + ": " + text);
        std::ranges::count(warnings, line) == 0)
      warnings.push_back(std::move(line));
}

std::shared_ptr<SourceParts> unopened_copy(const SourceParts& source, std::vector<Finding> parts) {
  auto copy = std::make_shared<SourceParts>();
  copy->name = source.name;
  copy->raw = source.raw;
  copy->parts = std::move(parts);
  copy->work = source.work;
  copy->watch = source.watch;
  copy->element = source.element;
  copy->units = source.units;
  copy->dimensions = source.dimensions;
  return copy;
}

// The ends tell one stretch of a coordinate from another, however long it is.
std::uint64_t hash_of_ends(Reader coordinate) {
  const Description& description = coordinate.description();
  if (description.shape.size() != 1 || description.shape[0] == 0)
    return 0;
  std::string ends = text_of(description.units, "units");
  ReadMemory work;
  for (const std::int64_t index : {std::int64_t{0}, description.shape[0] - 1}) {
    std::string text;
    double number = 0;
    std::uint8_t missing = 0;
    const bool is_text = description.element.scalar == Scalar::string;
    coordinate.read({{index}, {1}}, is_text ? Scalar::string : Scalar::float64,
                    is_text ? static_cast<void*>(&text) : &number,
                    description.can_be_missing ? &missing : nullptr, work);
    if (missing != 0)
      return 0;
    ends += concatenate(" ", text, std::hexfloat, number);
  }
  return std::hash<std::string>()(ends) | 1;
}

std::uint64_t hash_of_coordinates(const Location& user, const std::string& dimension) {
  const std::optional<Location> found = locate_around(user, dimension);
  try {
    return found ? hash_of_ends(Reader(found->file, found->path, false)) : 0;
  } catch (const Error&) {
    return 0; // A bare dimension, or coordinates that the job has no need to read.
  }
}

} // namespace

const Finding& SourceParts::model() const {
  auto found = std::ranges::find_if(parts, &Finding::has_values);
  if (found == parts.end())
    found = std::ranges::find_if(parts, &Finding::is_there);
  return found == parts.end() ? parts.front() : *found;
}

Source Source::with_cache(std::int64_t bytes) const {
  const auto parts = unopened_copy(*parts_, parts_->parts);
  parts->work =
      std::make_shared<ReadMemory>(parts->work->threads, bytes, parts->work->parallel_for);
  parts->work->members.expect(parts->model().members);
  Source result = *this;
  result.parts_ = parts;
  return result;
}

Input::Input(const Request& request) : Input(request, survey(request, 0, 1)) {}

Input::Input(const Request& request, std::span<const std::byte> surveys)
    : files_(request.files), watch_(std::make_shared<FileWatch>()) {
  const std::shared_ptr<const void> left_open = std::move(request.left_open);
  std::vector<std::shared_ptr<SourceParts>> sources;
  for (const SourceName& name : request.sources) {
    sources.push_back(std::make_shared<SourceParts>());
    sources.back()->name = name;
    sources.back()->raw = request.raw;
    sources.back()->watch = watch_;
    sources.back()->left_open = left_open;
  }
  const std::string this_process = process_name();
  for (Finding& finding : parse_findings(surveys)) {
    for (const FileStamp& stamp : finding.stamps) {
      files_.push_back(stamp.file);
      if (finding.surveyor == this_process)
        watch_->remember(stamp);
    }
    if (finding.description.shape.empty())
      finding.description.shape = {1};
    sources.at(finding.source)->parts.push_back(std::move(finding));
  }
  std::sort(files_.begin(), files_.end());
  files_.erase(std::unique(files_.begin(), files_.end()), files_.end());

  std::map<std::string, std::vector<const SourceParts*>> by_files;
  for (const auto& source : sources) {
    if (source->parts.empty())
      fail<InvalidArgument>("there is no input file to read ", source->name.path, " from");
    by_files[source->name.file].push_back(source.get());
  }
  for (const auto& [files, together] : by_files)
    if (const auto idle = find_idle_parts(together); !idle.empty())
      warnings_.push_back(
          printable(list_some(idle) + (idle.size() == 1
                                           ? " has none of the sources, and counts as no rows"
                                           : " have none of the sources, and count as no rows")));

  // Members of one compound share their chunks, and their part of the budget.
  std::map<std::string, std::vector<SourceParts*>> by_dataset;
  for (const auto& source : sources)
    by_dataset[source->name.file + ":" + source->model().dataset_path].push_back(source.get());
  const ParallelFor parallel_for = request.parallel_for ? request.parallel_for : make_thread_pool();
  for (const auto& [dataset, sharers] : by_dataset) {
    const auto work = std::make_shared<ReadMemory>(
        std::max(request.threads, 1),
        request.cache_bytes / std::ssize(sources) * std::ssize(sharers), parallel_for);
    for (SourceParts* source : sharers) {
      source->work = work;
      work->members.expect(source->model().members);
    }
  }

  for (const auto& source : sources) {
    warn_of_caveats(*source, request, warnings_);
    reconcile(*source, warnings_);
  }
  sources_.assign(sources.begin(), sources.end());
}

const Shape& SourceParts::typical_shape() const {
  // A part of one row does not show which axis the rows are on.
  const auto long_axes = [](const Finding& part) {
    const Shape& shape = part.description.shape;
    return std::count_if(shape.begin(), shape.end(), [](auto extent) { return extent > 1; });
  };
  const Finding* best = &model();
  for (const Finding& part : parts)
    if (part.has_values() && long_axes(part) > long_axes(*best))
      best = &part;
  return best->description.shape;
}

std::string SourceParts::label() const {
  return printable((parts.size() > 1 ? parts.front().file + " ... " : "") + label(parts.back()));
}

const Shape& Input::part_shape(std::size_t index) const {
  return sources_.at(index)->typical_shape();
}

const Dimensions& Input::part_dimensions(std::size_t index) const {
  return sources_.at(index)->dimensions;
}

std::size_t Input::part_count(std::size_t index) const { return sources_.at(index)->parts.size(); }

std::vector<PartAxis> Input::part_axes(std::size_t index, std::size_t part) const {
  const SourceParts& source = *sources_.at(index);
  const Finding& finding = source.parts.at(part);
  std::vector<PartAxis> axes(source.dimensions.size());
  if (!finding.has_values() || finding.description.dimensions.size() != axes.size())
    return axes;
  const Silence silence;
  const BlameCrashOn blame(finding.file);
  in_context(source.label(finding), [&] {
    const Location location = locate(File(finding.file), source.name.path);
    Extents most(max_dimensions);
    if (location.is_dataset())
      check(H5Sget_simple_extent_dims(Handle(H5Dget_space(location.object)), nullptr, most.data()));
    for (std::size_t a = 0; a < axes.size(); ++a)
      axes[a] = {finding.description.shape[a],
                 hash_of_coordinates(location, finding.description.dimensions[a]),
                 most[finding.order.empty() ? a : finding.order[a]] == H5S_UNLIMITED};
  });
  return axes;
}

void Input::keep_one_part(std::size_t index) {
  const SourceParts& all = *sources_.at(index);
  sources_[index] = unopened_copy(all, {all.model()});
}

Description Input::part_description(std::size_t index) const {
  Description description = open_first_part(index).description();
  description.shape = part_shape(index);
  description.chunk.clear();
  if (description.dimensions.size() != description.shape.size())
    description.dimensions.clear();
  return description;
}

std::vector<int> Input::uneven_axes(std::size_t index) const {
  const Shape& first = sources_.at(index)->model().description.shape;
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(first); ++axis)
    if (std::ranges::any_of(sources_[index]->parts, [&](const Finding& part) {
          const Shape& own = part.description.shape;
          return part.has_values() && own.size() == first.size() && own[axis] != first[axis];
        }))
      axes.push_back(axis);
  return axes;
}

bool Input::has_one_axis_in_all_parts(std::size_t index) const {
  return std::ranges::all_of(sources_.at(index)->parts, [](const Finding& part) {
    return !part.is_there() || part.description.shape.size() == 1;
  });
}

std::string Input::label(std::size_t index) const { return sources_.at(index)->label(); }

Source Input::open_first_part(std::size_t index) const {
  const SourceParts& all = *sources_.at(index);
  return join(unopened_copy(all, {all.model()}), 0, false);
}

const std::string& Input::first_file(std::size_t index) const {
  return sources_.at(index)->model().file;
}

void Input::require_unchanged() const { watch_->require_unchanged(); }

Source Input::open(std::size_t index, int axis) const {
  const auto fixed = joined_axes_.find(index);
  return join(sources_.at(index), fixed == joined_axes_.end() ? axis : fixed->second, false);
}

Source Input::open_vector(std::size_t index) const { return join(sources_.at(index), 0, true); }

Source Input::join(const std::shared_ptr<const SourceParts>& own, int axis, bool as_vector) {
  const SourceParts& parts = *own;
  const Finding& model = parts.model();
  const auto shape_of_part = [&](const Finding& part) {
    const Shape& shape = part.description.shape;
    const std::int64_t count = element_count(shape);
    if (as_vector && count > 0 && count != *std::max_element(shape.begin(), shape.end()))
      fail(parts.label(part), ": it has the shape ", to_string(shape),
           ", but must be a vector: N, N x 1 or 1 x N");
    return as_vector ? Shape{count} : shape;
  };

  Source source;
  source.name_ = parts.name;
  source.parts_ = own;
  source.axis_ = axis;
  source.as_vector_ = as_vector;
  Description& joined = source.description_ = model.description;
  joined.element = parts.element;
  joined.units = parts.units;
  joined.dimensions = parts.dimensions;
  joined.shape = shape_of_part(model);
  if (axis < 0 || axis >= std::ssize(joined.shape))
    fail<InvalidArgument>(parts.label(model), ": there is no axis ", axis, " in the shape ",
                          to_string(joined.shape));
  if (as_vector) {
    const Shape& shape = parts.typical_shape();
    const auto along = std::max_element(shape.begin(), shape.end()) - shape.begin();
    joined.chunk = joined.chunk.size() == shape.size() ? Shape{joined.chunk[along]} : Shape{};
    joined.dimensions = joined.dimensions.size() == shape.size()
                            ? Dimensions{joined.dimensions[along]}
                            : Dimensions{};
  }

  source.part_starts_ = {0};
  for (const Finding& part : parts.parts) {
    const Shape shape = shape_of_part(part);
    if (shape.size() == joined.shape.size())
      joined.shape[axis] = shape[axis];
    // Writers give an empty part any shape and any type.
    const bool fits = part.is_there() && shape == joined.shape;
    if (part.has_values()) {
      if (!fits)
        fail(parts.label(part), ": its shape ", to_string(shape), " cannot be joined along axis ",
             axis, " to the shape ", to_string(model.description.shape), " of ",
             parts.label(model));
      joined.has_float32_precision &=
          part.description.has_float32_precision && !part.time_conversion;
      std::erase_if(joined.fill_values, [&](std::int64_t fill) {
        return part.time_conversion || std::ranges::count(part.description.fill_values, fill) == 0;
      });
      joined.can_be_missing |= part.description.can_be_missing;
    }
    joined.shape[axis] = source.part_starts_.back() + (fits ? shape[axis] : 0);
    in_context(parts.label(part), [&] { element_count(joined.shape); });
    source.part_starts_.push_back(joined.shape[axis]);
  }
  return source;
}

} // namespace keyfold::hdf5
