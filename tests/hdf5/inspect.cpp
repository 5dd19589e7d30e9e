#include "hdf5/inspect.hpp"

#include "hdf5/support.hpp"

namespace keyfold::hdf5::test {
namespace {

using Inspect = InFolder;

TEST_F(Inspect, ListsDatasetsMembersAndLinks) {
  {
    const Handle file = create_file("a.h5");
    const Handle creation = chunked({2, 3});
    check(H5Pset_shuffle(creation));
    check(H5Pset_deflate(creation, 1));
    const Handle height = declare(file, "g/höhe", H5T_STD_I16BE, make_space({4, 3}), creation);
    write_attribute(height, {"units", "m\a"});
    write_attribute(height, {"scale_factor", 0.5});
    declare(file, "t", compound_of({"x", "y"}, string_type(6)), make_space({5}));
    check(H5Lcreate_hard(file, "g", file, "g/loop", H5P_DEFAULT, H5P_DEFAULT));
    check(H5Lcreate_soft("/g", file, "u", H5P_DEFAULT, H5P_DEFAULT));
  }
  EXPECT_EQ(inspect("a.h5"),
            "a.h5\n"
            "  /g/höhe  (4, 3)  int16 big-endian  chunks (2, 3) shuffle gzip  "
            "units m\\x07; decodes scale_factor to float64\n"
            "  /g/loop                                                        "
            "another name for a group above\n"
            "  /t       (5)     compound          contiguous\n"
            "  /t/x     (5)     string[6]         member\n"
            "  /t/y     (5)     string[6]         member\n"
            "  /u               group                                         link to /g\n");
}

TEST_F(Inspect, GoesOnPastWhatItCannotRead) {
  {
    const Handle file = create_file("a.h5");
    check(H5Lcreate_external("gone.h5", "/v", file, "a", H5P_DEFAULT, H5P_DEFAULT));
    declare(file, "b", H5T_STD_REF_OBJ, make_space({2}));
    put(file, "c", counting(2));
  }
  const std::vector<Entry> entries = list_file("a.h5");
  ASSERT_EQ(entries.size(), 3);
  EXPECT_THAT(entries[0].notes, HasSubstr("gone.h5"));
  EXPECT_THAT(entries[1].notes, HasSubstr("references"));
  EXPECT_EQ(entries[2].type, "int64");
}

} // namespace
} // namespace keyfold::hdf5::test
