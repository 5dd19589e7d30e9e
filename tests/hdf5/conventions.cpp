#include "hdf5/support.hpp"

namespace keyfold::hdf5::test {
namespace {

using Conventions = InFolder;

Handle make_group(hid_t file, const char* name) {
  return Handle(H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

TEST_F(Conventions, OpenPmdConstantRecord) {
  {
    const Handle file = create_file("a.h5");
    const Handle charge = make_group(file, "charge");
    put_attribute(charge, "value", std::vector{-1.5F});
    put_attribute(charge, "shape", std::vector<std::uint64_t>{std::uint64_t{1} << 40, 2});
    write_attribute(charge, {"unitSI", 1.6e-19});
    const Handle bad = make_group(file, "bad");
    put_attribute(bad, "value", Doubles{1});
    put_attribute(bad, "shape", Integers{-3});
  }
  const Source source = open_source("a.h5:/charge");
  EXPECT_THAT(source.shape(), ElementsAre(std::int64_t{1} << 40, 2));
  EXPECT_EQ(source.element().scalar, Scalar::float32);
  EXPECT_EQ(source.description().units, (Attributes{{"unitSI", 1.6e-19}}));
  EXPECT_EQ(read_box<double>(source, {{std::int64_t{1} << 39, 0}, {3, 2}}), Doubles(6, -1.5));
  EXPECT_THAT(error_reading("a.h5:/bad"), HasSubstr("'shape' holds -3"));
}

TEST_F(Conventions, AnnDataCategoricalIsAnEnum) {
  {
    const Handle file = create_file("a.h5ad");
    write_attribute(make_group(file, "type"), {"encoding-type", "categorical"});
    put(file, "type/codes", std::vector<std::int8_t>{1, -1, 0});
    put_strings(file, "type/categories", {"B", "T"});
  }
  const Source source = open_source("a.h5ad:/type");
  EXPECT_EQ(source.element(), (Element{Scalar::int8, 0, {{"B", 0}, {"T", 1}}}));
  Integers codes(3);
  Marks missing(3);
  source.read(whole({3}), codes.data(), missing.data());
  EXPECT_THAT(codes, ElementsAre(1, 0, 0));
  EXPECT_THAT(missing, ElementsAre(0, 1, 0));
}

TEST_F(Conventions, AnnDataMaskMarksMissingValues) {
  {
    const Handle file = create_file("a.h5ad");
    write_attribute(make_group(file, "age"), {"encoding-type", "nullable-integer"});
    put(file, "age/values", Integers{30, 1, 50});
    put(file, "age/mask", Marks{0, 1, 0});
  }
  Doubles ages(3);
  Marks missing(3);
  EXPECT_EQ(open_source("a.h5ad:/age").read(whole({3}), ages.data(), missing.data()), 1);
  EXPECT_THAT(ages, ElementsAre(30, IsNan(), 50));
  EXPECT_THAT(missing, ElementsAre(0, 1, 0));
}

TEST_F(Conventions, PlaceholdersAreNotData) {
  {
    const Handle file = create_file("a.h5");
    put_attribute(put(file, "empty", Integers{0, 3}), "MATLAB_empty", Marks{1});
    put_attribute(put(file, "table", counting(6)), "MATLAB_object_decode", Integers{3});
    write_attribute(declare(file, "x", H5T_IEEE_F32BE, make_space({5})),
                    {"NAME", "This is a netCDF dimension but not a netCDF variable.         5"});
  }
  EXPECT_THAT(read_all<double>("a.h5:/empty"), IsEmpty());
  EXPECT_THAT(error_reading("a.h5:/table"), HasSubstr("MATLAB"));
  EXPECT_THAT(error_reading("a.h5:/x"), HasSubstr("netCDF dimension"));
}

} // namespace
} // namespace keyfold::hdf5::test
