#include "hdf5/support.hpp"

#include <array>
#include <cstring>

namespace keyfold::hdf5::test {
namespace {

using Types = InFolder;

Handle with_order(hid_t type, H5T_order_t order) {
  Handle copy(H5Tcopy(type));
  check(H5Tset_order(copy, order));
  return copy;
}

Handle integer_of(std::size_t bits, std::size_t bytes, std::size_t offset = 0) {
  Handle type(H5Tcopy(H5T_STD_I64LE));
  check(H5Tset_precision(type, bits));
  check(H5Tset_size(type, bytes));
  check(H5Tset_offset(type, offset));
  return type;
}

Handle array_of(hid_t item, const Extents& extents) {
  return Handle(H5Tarray_create2(item, extents.size(), extents.data()));
}

TEST_F(Types, EveryNumberInEitherByteOrder) {
  std::vector<std::pair<Handle, Scalar>> types;
  for (int s = static_cast<int>(Scalar::int8); s <= static_cast<int>(Scalar::float64); ++s)
    types.emplace_back(native_type(Scalar(s)), Scalar(s));
  types.emplace_back(integer_of(48, 6), Scalar::int64);
  types.emplace_back(integer_of(24, 3), Scalar::int32);
  types.emplace_back(integer_of(12, 2, 3), Scalar::int16);
  types.emplace_back(integer_of(128, 16), Scalar::int64);
  types.emplace_back(Handle(H5Tcopy(H5T_NATIVE_LDOUBLE)), Scalar::float64);
  const Handle bfloat16(H5Tcopy(H5T_IEEE_F32LE));
  check(H5Tset_fields(bfloat16, 15, 7, 8, 0, 7));
  check(H5Tset_size(bfloat16, 2));
  types.emplace_back(bfloat16, Scalar::float32);

  for (const auto& [type, scalar] : types) {
    for (const H5T_order_t order : {H5T_ORDER_LE, H5T_ORDER_BE}) {
      const Integers values = counting(120, is_unsigned(scalar) ? 100 : -60);
      put(create_file("a.h5"), "v", with_order(type, order), {10, 12}, values.data(), H5P_DEFAULT,
          H5T_NATIVE_INT64);
      const Source source = open_source("a.h5:/v");
      EXPECT_EQ(source.element().scalar, scalar);
      expect_boxes_match(source, values, 3);
    }
  }
}

TEST_F(Types, ValuesThatDoNotFitAreErrors) {
  {
    const Handle file = create_file("a.h5");
    put(file, "big", std::vector<std::uint64_t>{1, UINT64_MAX});
    const std::array<std::int64_t, 2> two_to_the_64{0, 1};
    put(file, "huge", integer_of(128, 16), {1}, two_to_the_64.data());
    put(file, "offsets", Doubles{0, 3, 7});
  }
  EXPECT_THAT(read_all<std::uint64_t>("a.h5:/big"), ElementsAre(1, UINT64_MAX));
  EXPECT_EQ(error_of([] { read_all<std::int64_t>("a.h5:/big"); }),
            "a.h5:/big: the value 18446744073709551615 does not fit in int64");
  EXPECT_THAT(error_reading("a.h5:/huge"), HasSubstr("does not fit"));
  EXPECT_THAT(read_all<std::int64_t>("a.h5:/offsets"), ElementsAre(0, 3, 7));
}

TEST_F(Types, EnumsBoolsAndBitFields) {
  {
    const Handle file = create_file("a.h5");
    const Handle flag(H5Tenum_create(H5T_NATIVE_INT8));
    check(H5Tenum_insert(flag, "FALSE", "\0"));
    check(H5Tenum_insert(flag, "TRUE", "\1"));
    put(file, "flag", flag, {3}, "\1\0\7");
    const Handle kind(H5Tenum_create(H5T_STD_I16BE));
    check(H5Tenum_insert(kind, "star", "\1\0"));
    check(H5Tenum_insert(kind, "gas", "\xff\xff"));
    put(file, "kind", kind, {2}, "\1\0\xff\xff");
    put(file, "bits", H5T_STD_B16BE, {1}, "\x80\1");
  }
  EXPECT_EQ(open_source("a.h5:/flag").element(), Element{Scalar::boolean});
  EXPECT_THAT(read_all<std::int64_t>("a.h5:/flag"), ElementsAre(1, 0, 1));
  EXPECT_EQ(open_source("a.h5:/kind").element(),
            (Element{Scalar::int16, 0, {{"gas", -1}, {"star", 256}}}));
  EXPECT_THAT(read_all<std::int16_t>("a.h5:/kind"), ElementsAre(256, -1));
  EXPECT_THAT(read_all<std::int64_t>("a.h5:/bits"), ElementsAre(0x8001));
}

TEST_F(Types, ComplexNumbersOfH5pyAndMatlab) {
  using Complex = std::complex<double>;
  const Doubles parts{1, 2, 3, 4};
  for (const Strings& names : {Strings{"r", "i"}, Strings{"real", "imag"}, Strings{"i", "r"}}) {
    for (const Scalar part : {Scalar::float16, Scalar::float32, Scalar::float64}) {
      put(create_file("a.h5"), "z", compound_of(names, with_order(native_type(part), H5T_ORDER_BE)),
          {2}, parts.data(), H5P_DEFAULT, compound_of(names, H5T_NATIVE_DOUBLE));
      EXPECT_EQ(read_all<Complex>("a.h5:/z"),
                (names[0] == "i" ? std::vector<Complex>{{2, 1}, {4, 3}}
                                 : std::vector<Complex>{{1, 2}, {3, 4}}));
      EXPECT_THAT(read_all<double>("a.h5:/z/" + names[1]), ElementsAre(2, 4));
    }
  }
}

#if H5_VERSION_GE(2, 0, 0)
TEST_F(Types, ComplexNumbersOfHdf5Itself) {
  using Complex = std::complex<double>;
  const std::vector<Complex> values{{1, 2}, {3, 4}};
  put(create_file("a.h5"), "z", H5T_COMPLEX_IEEE_F32BE, {2}, values.data(), H5P_DEFAULT,
      Handle(H5Tcomplex_create(H5T_NATIVE_DOUBLE)));
  EXPECT_EQ(read_all<Complex>("a.h5:/z"), values);
}
#endif

TEST_F(Types, MembersNestedAndInArrays) {
  struct Hit {
    std::int16_t channel;
    std::int64_t time[2];
  };
  struct Event {
    std::int32_t id;
    Hit hits[3];
    const char* label;
  };
  const Handle hit(H5Tcreate(H5T_COMPOUND, sizeof(Hit)));
  check(H5Tinsert(hit, "channel", offsetof(Hit, channel), H5T_NATIVE_INT16));
  check(H5Tinsert(hit, "time", offsetof(Hit, time), array_of(H5T_NATIVE_INT64, {2})));
  std::vector<Event> events(20);
  for (int e = 0; e < 20; ++e) {
    events[e] = {e, {}, e % 2 == 0 ? "even" : "odd"};
    for (int h = 0; h < 3; ++h)
      events[e].hits[h] = {static_cast<std::int16_t>(3 * e + h),
                           {6 * e + 2 * h, 6 * e + 2 * h + 1}};
  }

  // A string of variable length changes the layout on disk, and so the way of reading.
  for (const bool with_label : {false, true}) {
    for (const Handle& creation : {Handle(H5Pcreate(H5P_DATASET_CREATE)), chunked({7})}) {
      const Handle event(H5Tcreate(H5T_COMPOUND, sizeof(Event)));
      check(H5Tinsert(event, "run/id", offsetof(Event, id), H5T_NATIVE_INT32));
      check(H5Tinsert(event, "hits", offsetof(Event, hits), array_of(hit, {3})));
      if (with_label)
        check(H5Tinsert(event, "label", offsetof(Event, label), string_type(H5T_VARIABLE)));
      put(create_file("a.h5"), "events", event, {20}, events.data(), creation);

      expect_boxes_match(open_source("a.h5:/events/run/id"), counting(20));
      expect_boxes_match(open_source("a.h5:/events/hits/channel"), counting(60));
      const Source times = open_source("a.h5:/events/hits/time");
      EXPECT_THAT(times.shape(), ElementsAre(20, 3, 2));
      expect_boxes_match(times, counting(120));
      if (with_label) {
        EXPECT_THAT(read_box<std::string>(open_source("a.h5:/events/label"), {{6}, {2}}),
                    ElementsAre("even", "odd"));
      }
    }
  }
}

TEST_F(Types, StringsLoseTheirPaddingAlone) {
  {
    const Handle file = create_file("a.h5");
    put(file, "c", string_type(4, H5T_STR_NULLTERM), {2}, "a\0xxfull");
    put(file, "numpy", string_type(4), {3}, "a \0\0a\0b\0\0\0\0");
    put(file, "fortran", string_type(4, H5T_STR_SPACEPAD), {2}, " a      ");
    put_strings(file, "python", {"", "größe", std::string(max_string_bytes, 'x')});
    declare(file, "unwritten", string_type(H5T_VARIABLE), make_space({2}));
  }
  EXPECT_THAT(read_all<std::string>("a.h5:/c"), ElementsAre("a", "full"));
  EXPECT_THAT(read_all<std::string>("a.h5:/numpy"), ElementsAre("a ", std::string("a\0b", 3), ""));
  EXPECT_THAT(read_all<std::string>("a.h5:/fortran"), ElementsAre(" a", ""));
  EXPECT_THAT(read_all<std::string>("a.h5:/python"),
              ElementsAre("", "größe", std::string(max_string_bytes, 'x')));
  EXPECT_THAT(read_all<std::string>("a.h5:/unwritten"), ElementsAre("", ""));
  EXPECT_THAT(error_reading("a.h5:/c"), HasSubstr("cannot be read as float64"));
}

TEST_F(Types, SingleValuesAndEmptyDatasets) {
  {
    const Handle file = create_file("a.h5");
    const double value = 4.5;
    put(file, "single", H5T_NATIVE_DOUBLE, {}, &value);
    declare(file, "null", H5T_NATIVE_INT, Handle(H5Screate(H5S_NULL)));
    put(file, "empty", Doubles{}, {0, 3});
  }
  EXPECT_THAT(read_all<double>("a.h5:/single"), ElementsAre(4.5));
  EXPECT_THAT(open_source("a.h5:/null").shape(), ElementsAre(0));
  EXPECT_THAT(read_all<double>("a.h5:/empty"), IsEmpty());
}

} // namespace
} // namespace keyfold::hdf5::test
