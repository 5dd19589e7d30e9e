#include "hdf5/detail/objects/field.hpp"

#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/detail/base/convert.hpp"
#include "hdf5/detail/objects/string_heap.hpp"

#include <algorithm>
#include <array>

namespace keyfold::hdf5 {
namespace {

// The indices of the real and the imaginary member, under the names that writers give them.
std::optional<std::array<unsigned, 2>> complex_members(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2)
    return std::nullopt;
  const Handle first(H5Tget_member_type(type, 0));
  if (H5Tequal(first, Handle(H5Tget_member_type(type, 1))) <= 0)
    return std::nullopt;
  const bool floats = H5Tget_class(first) == H5T_FLOAT;
  const std::vector<std::string> names = member_names(type);
  for (const unsigned real : {0U, 1U}) {
    const std::string pair = names[real] + " " + names[1 - real];
    if (floats && (pair == "r i" || pair == "real imag" || pair == "re im" || pair == "Re Im"))
      return std::array{real, 1 - real};
  }
  return std::nullopt;
}

std::int64_t member_offset(hid_t compound, unsigned index) {
  const std::size_t offset = H5Tget_member_offset(compound, index);
  if (offset + type_bytes(Handle(H5Tget_member_type(compound, index))) > H5Tget_size(compound))
    fail("its type is corrupt: a member lies outside its compound");
  return static_cast<std::int64_t>(offset);
}

// The narrowest of our floats with as many digits and as wide a range, or else float64.
Scalar float_scalar(hid_t type) {
  std::size_t sign = 0, exponent_at = 0, exponent = 0, mantissa_at = 0, mantissa = 0;
  check(H5Tget_fields(type, &sign, &exponent_at, &exponent, &mantissa_at, &mantissa));
  const std::size_t bits = 8 * H5Tget_size(type);
  if (sign >= bits || exponent_at + exponent > bits || mantissa_at + mantissa > bits ||
      exponent > 32)
    fail("its type is corrupt: a float's bits lie outside it");
  const std::size_t bias = H5Tget_ebias(type);
  if (bits == 16 && exponent == 5 && mantissa == 10 && bias == 15)
    return Scalar::float16;
  const bool usual_bias = exponent > 0 && bias + 1 == std::size_t{1} << (exponent - 1);
  return exponent <= 8 && mantissa <= 23 && usual_bias ? Scalar::float32 : Scalar::float64;
}

} // namespace

Handle native_type(Scalar scalar) {
  if (scalar == Scalar::float16) {
    Handle type(H5Tcopy(H5T_NATIVE_FLOAT));
    check(H5Tset_fields(type, 15, 10, 5, 0, 10));
    check(H5Tset_size(type, 2));
    check(H5Tset_ebias(type, 15));
    return type;
  }
  if (is_float(scalar))
    return Handle(H5Tcopy(scalar == Scalar::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  const std::array integers{H5T_NATIVE_INT8,   H5T_NATIVE_INT16, H5T_NATIVE_INT32,
                            H5T_NATIVE_INT64,  H5T_NATIVE_UINT8, H5T_NATIVE_UINT16,
                            H5T_NATIVE_UINT32, H5T_NATIVE_UINT64};
  return Handle(H5Tcopy(integers.at(static_cast<int>(scalar) - static_cast<int>(Scalar::int8))));
}

Handle compound_of(const std::vector<std::string>& names, hid_t member_type) {
  const std::size_t bytes = type_bytes(member_type);
  Handle compound(H5Tcreate(H5T_COMPOUND, names.size() * bytes));
  for (std::size_t i = 0; i < names.size(); ++i)
    check(H5Tinsert(compound, names[i].c_str(), i * bytes, member_type));
  return compound;
}

std::vector<std::string> member_names(hid_t compound) {
  std::vector<std::string> names(check(H5Tget_nmembers(compound)));
  for (unsigned i = 0; i < names.size(); ++i)
    names[i] = take_text(H5Tget_member_name(compound, i));
  return names;
}

bool is_complex_pair(hid_t type) { return complex_members(type).has_value(); }

bool holds_pointers(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ARRAY)
    return holds_pointers(Handle(H5Tget_super(type)));
  for (int i = 0; kind == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i)
    if (holds_pointers(Handle(H5Tget_member_type(type, i))))
      return true;
  return kind == H5T_VLEN || kind == H5T_REFERENCE ||
         (kind == H5T_STRING && H5Tis_variable_str(type) > 0);
}

Field::Field(const Handle& record_type, const std::vector<std::string>& members,
             const std::string& path)
    : members_(members) {
  const std::int64_t record_bytes = type_bytes(record_type);
  packed_type_ = descend(record_type, members, 0, path);
  whole_record_ = packed_bytes() == record_bytes && part_stride_ >= 0;
}

// Returns the packed form of `type`.
Handle Field::descend(const Handle& type, const std::vector<std::string>& members, std::size_t used,
                      const std::string& path) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ARRAY) {
    Extents extents(check(H5Tget_array_ndims(type)));
    check(H5Tget_array_dims2(type, extents.data()));
    const Shape shape(extents.begin(), extents.end());
    const Handle item(H5Tget_super(type));
    if (type_bytes(type) % type_bytes(item) != 0 ||
        element_count(shape) != type_bytes(type) / type_bytes(item))
      fail("its type is corrupt: an array's size does not match its shape");
    const Shape strides = strides_of(shape, type_bytes(item));
    shape_.insert(shape_.end(), shape.begin(), shape.end());
    strides_.insert(strides_.end(), strides.begin(), strides.end());
    return Handle(
        H5Tarray_create2(descend(item, members, used, path), extents.size(), extents.data()));
  }
  if (used == members.size())
    return describe_value(type);

  const std::string& step = members[used];
  if (kind != H5T_COMPOUND)
    fail<NotFound>(path, " is not a group or a compound, and so has no '", step, "'");
  const std::vector<std::string> names = member_names(type);
  // Unlike a link's, a member's name may hold slashes, and so take several steps of the path.
  for (std::string name; used < members.size(); name += '/') {
    name += members[used++];
    const auto index = std::find(names.begin(), names.end(), name) - names.begin();
    if (index == std::ssize(names))
      continue;
    offset_ += member_offset(type, index);
    const Handle member(H5Tget_member_type(type, index));
    return compound_of({name}, descend(member, members, used, concatenate(path, "/", name)));
  }
  fail<NotFound>(path, " has no member '", step, "'", suggest(step, names, path + "/"));
}

Handle Field::describe_value(const Handle& type) {
  switch (H5Tget_class(type)) {
  case H5T_INTEGER:
  case H5T_BITFIELD:
  case H5T_FLOAT:
    describe_number(type);
    return type;
  case H5T_ENUM:
    describe_enum(type);
    return type;
  case H5T_STRING:
    string_format_ = StringFormat(type);
    part_bytes_ = type_bytes(type);
    element_ = {Scalar::string, string_format_.is_variable() ? 0 : part_bytes_};
    if (part_bytes_ > max_string_bytes)
      fail("its strings of ", part_bytes_, " bytes are past the limit of ", max_string_bytes);
    return string_format_.is_variable() ? StringHeap::pointer_type() : type;
#if H5_VERSION_GE(2, 0, 0)
  case H5T_COMPLEX:
    describe_complex(Handle(H5Tget_super(type)), type_bytes(type) / 2);
    return type;
#endif
  case H5T_COMPOUND: {
    const std::vector<std::string> names = member_names(type);
    const auto pair = complex_members(type);
    if (!pair)
      fail("it is a compound; add one of its members to the path: ", list_some(names));
    const auto [real, imaginary] = *pair;
    offset_ += member_offset(type, real);
    describe_complex(Handle(H5Tget_member_type(type, real)),
                     member_offset(type, imaginary) - member_offset(type, real));
    return compound_of({names[real], names[imaginary]}, part_type_);
  }
  case H5T_VLEN:
    fail("it holds variable-length sequences, not numbers or strings");
  case H5T_REFERENCE:
    fail("it holds references, not numbers or strings");
  default:
    fail("it holds opaque data, not numbers or strings");
  }
}

void Field::describe_number(const Handle& type) {
  const H5T_class_t kind = H5Tget_class(type);
  part_type_ = type;
  part_bytes_ = type_bytes(type);
  const auto precision = static_cast<std::int64_t>(H5Tget_precision(type));
  const int padding = check(H5Tget_offset(type));
  if (part_bytes_ > 32 || precision == 0 || padding + precision > 8 * part_bytes_)
    fail("its type is corrupt: a number of ", precision, " bits in ", part_bytes_, " bytes");
  if (kind == H5T_BITFIELD) { // HDF5 does not convert these to integers.
    part_type_ = Handle(H5Tcopy(H5Tget_order(type) == H5T_ORDER_BE ? H5T_STD_U8BE : H5T_STD_U8LE));
    check(H5Tset_size(part_type_, part_bytes_));
    check(H5Tset_precision(part_type_, precision));
    check(H5Tset_offset(part_type_, padding));
  }
  part_scalar_ = kind == H5T_FLOAT
                     ? float_scalar(type)
                     : integer_scalar(H5Tget_sign(part_type_) == H5T_SGN_2, part_bytes_);
  element_.scalar = part_scalar_;

  const Handle usual = native_type(part_scalar_);
  const H5T_order_t order = H5Tget_order(type);
  swapped_ = order != H5Tget_order(usual);
  odd_ = order != H5T_ORDER_LE && order != H5T_ORDER_BE;
  if (!odd_) {
    check(H5Tset_order(usual, order));
    odd_ = H5Tequal(part_type_, usual) <= 0;
  }
}

void Field::describe_enum(const Handle& type) {
  describe_number(Handle(H5Tget_super(type)));
  if (part_bytes_ != type_bytes(type))
    fail("its type is corrupt: an enum's size is not that of its integers");
  const Scalar wide = integer_scalar(is_signed(part_scalar_), 8);
  const std::vector<std::string> names = member_names(type);
  for (unsigned i = 0; i < names.size(); ++i) {
    alignas(8) std::array<std::byte, 32> stored{};
    check(H5Tget_member_value(type, i, stored.data()));
    make_native(stored.data(), 1);
    convert(part_scalar_, stored.data(), wide,
            &element_.names.emplace_back(EnumName{names[i]}).value, 1);
  }
  std::sort(element_.names.begin(), element_.names.end(),
            [](const EnumName& a, const EnumName& b) { return a.value < b.value; });
  const std::vector<EnumName> h5py_bool{{"FALSE", 0}, {"TRUE", 1}};
  if (part_bytes_ == 1 && element_.names == h5py_bool)
    element_ = {Scalar::boolean};
}

void Field::describe_complex(const Handle& part, std::int64_t distance) {
  describe_number(part);
  parts_ = 2;
  part_stride_ = distance;
  if (part_scalar_ == Scalar::float16) {
    part_scalar_ = Scalar::float32;
    odd_ = true;
  }
  element_.scalar = part_scalar_ == Scalar::float32 ? Scalar::complex64 : Scalar::complex128;
}

void Field::gather(const std::byte* records, Shape record_strides, std::byte* packed,
                   Shape packed_strides, Shape count) const {
  const auto append = [](Shape& to, const Shape& array_axes, std::int64_t part_axis) {
    to.insert(to.end(), array_axes.begin(), array_axes.end());
    to.push_back(part_axis);
  };
  append(count, shape_, parts_);
  append(record_strides, strides_, part_stride_);
  append(packed_strides, strides_of(shape_, value_bytes()), part_bytes_);
  copy_strided(records + offset_, record_strides, packed, packed_strides, count, part_bytes_);
}

void Field::make_native(std::byte* values, std::int64_t count) const {
  if (odd_)
    check(H5Tconvert(part_type_, native_type(part_scalar_), count * parts_, values, nullptr,
                     exact_transfer()),
          "convert to a 64-bit type");
  else if (swapped_)
    swap_bytes(values, part_bytes_, count * parts_);
  if (element_.scalar == Scalar::boolean)
    std::transform(values, values + count, values,
                   [](std::byte value) { return std::byte{value != std::byte{0}}; });
}

} // namespace keyfold::hdf5
