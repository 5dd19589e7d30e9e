#include "hdf5/detail/reader.hpp"

#include "hdf5/detail/meaning/conventions.hpp"
#include "hdf5/detail/meaning/virtual_sources.hpp"
#include "hdf5/detail/storage/mappings.hpp"

#include <cmath>

namespace keyfold::hdf5 {
namespace {

Location child_dataset(const Location& group, const std::string& name) {
  Location child = locate(group.file, group.path + "/" + name);
  if (!child.is_dataset())
    fail(child.path, " is not a dataset");
  return child;
}

} // namespace

Reader::Reader(const File& file, const std::string& path, bool raw, Describe describe)
    : file_(file), raw_(raw), describe_(std::move(describe)) {
  Location location = locate(file, path);
  file_ = location.file;
  files_ = location.files;
  dataset_path_ = location.path;
  if (location.is_dataset()) {
    const auto categories = raw ? std::nullopt : categories_beside(location);
    open_dataset(std::move(location), raw || categories);
    if (categories)
      open_categories(*categories);
  } else if (H5Iget_type(location.object) != H5I_GROUP) {
    fail("it is a named type, not a dataset");
  } else if (is_constant_record(location.object)) {
    open_constant(location);
  } else if (is_categorical(location.object)) {
    open_dataset(child_dataset(location, "codes"), true);
    open_categories(location.path + "/categories");
  } else if (is_nullable(location.object)) {
    open_nullable(location);
  } else {
    const std::vector<std::string> children = children_of(location.object);
    if (sparse_major_axis(location) >= 0)
      fail("it is a sparse matrix, which can only be --values by itself, and no part of an "
           "expression, and must be sparse in all part files");
    fail("it is a group, not a dataset; it ", children.empty() ? "is empty" : "has ",
         list_some(children));
  }
  describe_ = {};

  for (Shape* shape : {&description_.shape, &stored_shape_})
    shape->insert(shape->end(), field_->shape().begin(), field_->shape().end());
  if (description_.shape.size() > max_dimensions)
    fail("its ", description_.shape.size(), " dimensions are past the limit of ", max_dimensions);
  element_count(description_.shape);
  if (description_.dimensions.size() != description_.shape.size())
    description_.dimensions.clear();
  description_.stored_bytes = std::max(field_->value_bytes(), characters_);
  description_.has_float32_precision = decoding_.unpacks_in_float32;
  describe_missing();
  if (categories_)
    description_.element = categories_->element();
  else if (decoding_.packed)
    description_.element = {Scalar::float64};
  else if (description_.element.scalar != decoding_.stored)
    description_.element = {decoding_.stored};
}

void Reader::describe_missing() {
  description_.can_be_missing =
      decoding_.marks_missing || mask_ || stored_shape_ != description_.shape;
  if (!categories_ && !decoding_.packed)
    description_.fill_values = decoding_.missing_integers();
}

void Reader::open_dataset(Location location, bool raw) {
  const std::vector<std::string> members = location.members;
  auto dataset = std::make_shared<Dataset>(std::move(location));
  field_.emplace(dataset->type, members, dataset->path);
  refuse_placeholder(dataset->handle);
  variable_ = describe_ ? describe_(*dataset) : Variable{dataset->shape, dataset->shape};
  description_.element = field_->element();
  description_.shape = stored_shape_ = variable_.stored_shape;
  description_.dimensions = variable_.dimensions;
  if (Shape& chunk = description_.chunk = dataset->chunk; !chunk.empty())
    chunk.insert(chunk.end(), field_->shape().begin(), field_->shape().end());

  Meaning meaning = meaning_of(*dataset, *field_, variable_, raw);
  decoding_ = std::move(meaning.decoding);
  description_.units = std::move(meaning.units);
  if (!raw)
    apply_variable();
  if (is_worth_keeping_open(*dataset))
    slow_to_open_.emplace(dataset->label(), dataset->handle);
  if (const auto shape = stand_in_shape(dataset->handle))
    description_.shape = stored_shape_ = *shape;
  storage_ = open_storage(std::move(dataset));
}

void Reader::apply_variable() {
  description_.shape = variable_.shape;
  if (!members().empty() || !variable_.holds_characters)
    return;
  description_.element.string_bytes = characters_ = stored_shape_.back();
  if (characters_ > max_string_bytes)
    fail("its strings of ", characters_, " bytes are past the limit of ", max_string_bytes);
  for (Shape* shape : {&description_.shape, &stored_shape_, &description_.chunk})
    if (!shape->empty())
      shape->pop_back();
  if (!description_.dimensions.empty())
    description_.dimensions.pop_back();
  for (std::string& fill : decoding_.text_fills)
    if (fill.size() == 1)
      fill.assign(characters_, fill.front());
}

void Reader::open_constant(const Location& group) {
  const Handle value(H5Aopen(group.object, "value", H5P_DEFAULT));
  const Handle type(H5Aget_type(value));
  if (element_count(shape_of(Handle(H5Aget_space(value)))) != 1 || holds_pointers(type))
    fail("its attribute 'value' is not a single number");
  std::vector<std::byte> record(type_bytes(type));
  check(H5Aread(value, type, record.data()), "read the attribute 'value'");

  const AttributeValues extents = read_attribute(group.object, "shape");
  if (!extents.texts.empty())
    fail("its attribute 'shape' is not a list of extents");
  for (const long double extent : extents.numbers) {
    if (extent < 0 || extent > max_elements || extent != std::floor(extent))
      fail("its attribute 'shape' holds ", extent, ", which is not an extent from 0 to 2^56");
    description_.shape.push_back(static_cast<std::int64_t>(extent));
  }
  stored_shape_ = description_.shape;
  field_.emplace(type, std::vector<std::string>{}, group.path);
  description_.element = field_->element();
  description_.units = unit_attributes(group.object);
  decoding_ = {field_->element().scalar};
  storage_ = constant_storage(std::move(record));
}

// The open dataset holds codes into the list at `path`, and a negative one is missing.
void Reader::open_categories(const std::string& path) {
  if (!is_integer(decoding_.stored))
    fail("its codes are not integers");
  const auto open_list = [&] {
    try {
      if (const Location at = locate(file_, path); !at.is_dataset() && is_categorical(at.object))
        fail("its categories are themselves categorical");
      return Reader(file_, path, true); // Read raw, even a nullable list has no missing names.
    } catch (const NotFound& error) {
      fail("its categories cannot be read: ", error.what()); // The codes were found.
    }
  };
  // pandas writes no list if there are no categories.
  if (!members().empty() && !try_to_locate(file_, parent_of(path))) {
    categories_.emplace(std::vector<std::string>(), decoding_.stored);
  } else {
    Reader list = open_list();
    const auto& [element, shape] = std::tie(list.description().element, list.description().shape);
    if (shape.size() != 1 || shape[0] > max_categories)
      fail("its categories have the shape ", to_string(shape), ", but must be a list of at most ",
           max_categories);
    ReadMemory work;
    if (element.scalar == Scalar::string || shape[0] == 0) {
      std::vector<std::string> names(shape[0]);
      if (!names.empty())
        list.read(whole(shape), Scalar::string, names.data(), nullptr, work);
      categories_.emplace(std::move(names), decoding_.stored);
    } else {
      std::vector<std::byte> numbers(shape[0] * size_of(element.scalar));
      list.read(whole(shape), element.scalar, numbers.data(), nullptr, work);
      categories_.emplace(element.scalar, std::move(numbers));
    }
  }

  if (raw_) {
    description_.element.names = categories_->element().names;
    categories_.reset();
  } else {
    decoding_.least = 0;
    decoding_.marks_missing = true;
  }
}

void Reader::open_nullable(const Location& group) {
  open_dataset(child_dataset(group, "values"), true);
  if (raw_)
    return;
  const Location mask = child_dataset(group, "mask");
  mask_ = std::make_unique<Reader>(mask.file, mask.path, true);
  if (mask_->description().shape != description_.shape || !field_->shape().empty())
    fail("its mask has the shape ", to_string(mask_->description().shape), " and its values ",
         to_string(description_.shape));
}

Reader::Verdict Reader::verify() {
  Verdict verdict{files_, {}, slow_to_open_};
  VirtualSources sources;
  storage_->verify(verdict.files, [&](const Dataset& source) {
    if (members().empty())
      sources.add(source);
    if (verdict.slow_to_open.size() < max_left_open && is_worth_keeping_open(source))
      verdict.slow_to_open.emplace(source.label(), source.handle);
  });
  // Under _Unsigned the fill values of the sources would no longer be found.
  if (!raw_ && !categories_ && !mask_ && decoding_.stored == field_->element().scalar) {
    variable_.inherited_fills = sources.shared_fills();
    for (const long double fill : variable_.inherited_fills)
      decoding_.imply_fill(fill);
    describe_missing();
  }
  verdict.caveats = sources.caveats({decoding_, description_.units});
  if (members().empty() && !dataset_path_.empty())
    for (Caveat& caveat : find_caveats(file_, dataset_path_, locate(file_, dataset_path_).object))
      verdict.caveats.push_back(std::move(caveat));
  if (!decoding_.warning.empty())
    verdict.caveats.push_back({decoding_.warning});

  for (const Caveat& caveat : verdict.caveats)
    if (caveat.voids_units)
      description_.units.clear();
  if (raw_)
    verdict.caveats.clear();
  return verdict;
}

} // namespace keyfold::hdf5
