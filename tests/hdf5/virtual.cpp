#include "hdf5/support.hpp"

#include <sys/resource.h>

#include <fstream>

namespace keyfold::hdf5::test {
namespace {

using Virtual = InFolder;

struct Piece {
  Handle here;
  std::string file;
  Handle there;
};

Handle growing(const Shape& shape) {
  Extents most = to_extents(shape);
  most[0] = H5S_UNLIMITED;
  return Handle(
      H5Screate_simple(static_cast<int>(shape.size()), to_extents(shape).data(), most.data()));
}

Handle every(Handle space, hsize_t start, hsize_t stride, hsize_t count, hsize_t block = 1) {
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &stride, &count, &block));
  return space;
}

// The dataset /v, with the fill value -1, from datasets of the same name.
void put_virtual(const std::string& file, const std::vector<Piece>& pieces,
                 hid_t type = H5T_NATIVE_INT64) {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  const int fill = -1;
  check(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
  for (const Piece& piece : pieces)
    check(H5Pset_virtual(creation, piece.here, piece.file.c_str(), "v", piece.there));
  const Handle space(H5Scopy(pieces.front().here));
  check(H5Sselect_all(space));
  declare(create_file(file), "v", type, space, creation);
}

TEST_F(Virtual, BlocksOfOtherRanksWithGaps) {
  put(create_file("column.h5"), "v", Integers{1, 2, 3});
  put(create_file("tile.h5"), "v", counting(9, 10), {3, 3}, chunked({2, 2}));
  put(create_file("flat 100%.h5"), "v", counting(4, 20));
  put_virtual("v.h5", {{select_box({3, 6}, {{0, 0}, {3, 1}}), "column.h5", make_space({3})},
                       {select_box({3, 6}, {{1, 1}, {2, 2}}), "tile.h5",
                        select_box({3, 3}, {{1, 0}, {2, 2}})},
                       {select_box({3, 6}, {{0, 4}, {2, 2}}), "flat 100%%.h5", make_space({4})}});
  expect_boxes_match(open_source("v.h5:/v"),
                     {1, -1, -1, -1, 20, 21, //
                      2, 13, 14, -1, 22, 23, //
                      3, 16, 17, -1, -1, -1},
                     100);
}

TEST_F(Virtual, InterleavedConvertedAndNested) {
  put(create_file("even.h5"), "v", std::vector<std::int16_t>{0, 2, 4, 6});
  put(create_file("odd.h5"), "v", Integers{1, 9, 3, 9, 5, 9, 7});
  put_virtual("v.h5",
              {{every(make_space({8}), 0, 2, 4), "even.h5", make_space({4})},
               {every(make_space({8}), 1, 2, 4), "odd.h5", every(make_space({7}), 0, 2, 4)}});
  expect_boxes_match(open_source("v.h5:/v"), counting(8));
  put_virtual("outer.h5", {{make_space({2, 4}), "v.h5", make_space({8})}});
  expect_boxes_match(open_source("outer.h5:/v"), counting(8));
  EXPECT_THAT(Input(request_for({"outer.h5"}, {"/v"})).files(),
              ElementsAre("even.h5", "odd.h5", "outer.h5", "v.h5"));
}

TEST_F(Virtual, UnlimitedMappingsFollowTheirSources) {
  put(create_file("a.h5"), "v", Integers{0, 1, 4, 5, 8});
  put(create_file("b.h5"), "v", Integers{2, 3});
  const Handle all = every(growing({0}), 0, 1, 1, H5S_UNLIMITED);
  put_virtual("v.h5", {{every(growing({0}), 0, 4, H5S_UNLIMITED, 2), "a.h5", all},
                       {every(growing({0}), 2, 4, H5S_UNLIMITED, 2), "b.h5", all}});
  expect_boxes_match(open_source("v.h5:/v"), {0, 1, 2, 3, 4, 5, -1, -1, 8});
  std::filesystem::remove("a.h5");
  EXPECT_THAT(error_reading("v.h5:/v"), HasSubstr("its source a.h5:v"));
}

TEST_F(Virtual, ANumberedSeriesWithAHoleIsRefused) {
  for (int i = 0; i < 4; ++i)
    put(create_file(concatenate("f", i, ".h5")), "v", counting(3, 3 * i));
  put_virtual("v.h5", {{every(growing({0}), 0, 3, H5S_UNLIMITED, 3), "f%b.h5", make_space({3})}});
  expect_boxes_match(open_source("v.h5:/v"), counting(12));
  std::filesystem::remove("f2.h5");
  EXPECT_THAT(error_reading("v.h5:/v"), HasSubstr("its source f2.h5:v"));
}

TEST_F(Virtual, MoreSourcesThanFilesMayBeOpen) {
  std::vector<Piece> pieces;
  for (int i = 0; i < 100; ++i) {
    pieces.push_back({select_box({200}, {{2 * i}, {2}}), concatenate(i, ".h5"), make_space({2})});
    put(create_file(pieces.back().file), "v", counting(2, 2 * i));
  }
  put_virtual("v.h5", pieces);
  const Limit limit(RLIMIT_NOFILE, 32);
  expect_boxes_match(open_source("v.h5:/v"), counting(200), 3);
}

TEST_F(Virtual, AnySourceThatCannotBeReadIsRefusedAtOnce) {
  std::filesystem::create_directory("run");
  put_virtual("run/v.h5", {{make_space({4}), "s.h5", make_space({4})}});
  const auto refusal = [] { return error_of([] { open_source("run/v.h5:/v"); }); };

  put(create_file("s.h5"), "v", counting(4)); // A stranger in the working directory.
  EXPECT_THAT(refusal(), HasSubstr("run/v.h5:/v: its source s.h5:v: there is no such file"));
  std::ofstream("run/s.h5") << "text";
  EXPECT_THAT(refusal(), HasSubstr("not an HDF5 file"));
  put(create_file("run/s.h5"), "w", counting(4));
  EXPECT_THAT(refusal(), HasSubstr("has no 'v'"));
  put(create_file("run/s.h5"), "v", counting(3));
  EXPECT_THAT(refusal(), HasSubstr("(3), but 4 values are mapped"));
  put_strings(create_file("run/s.h5"), "v", {"a", "b", "c", "d"});
  EXPECT_THAT(refusal(), HasSubstr("its type"));
  put_virtual("run/s.h5", {{make_space({4}), "v.h5", make_space({4})}});
  EXPECT_THAT(refusal(), HasSubstr("in a circle"));
}

TEST_F(Virtual, ASourceIsNeverClampedToTheVirtualType) {
  put(create_file("s.h5"), "v", Integers{1, 300});
  put_virtual("v.h5", {{make_space({2}), "s.h5", make_space({2})}}, H5T_NATIVE_INT8);
  EXPECT_THAT(error_reading("v.h5:/v"), HasSubstr("does not fit"));
}

} // namespace
} // namespace keyfold::hdf5::test
