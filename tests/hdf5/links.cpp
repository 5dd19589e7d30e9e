#include "hdf5/support.hpp"

namespace keyfold::hdf5::test {
namespace {

using Links = InFolder;

void link_to(hid_t file, const char* name, const char* other_file, const char* path) {
  check(other_file == nullptr
            ? H5Lcreate_soft(path, file, name, H5P_DEFAULT, H5P_DEFAULT)
            : H5Lcreate_external(other_file, path, file, name, H5P_DEFAULT, H5P_DEFAULT));
}

TEST_F(Links, SoftAndExternalOnesAreFollowed) {
  std::filesystem::create_directory("run");
  put(create_file("run/data.h5"), "g/v", counting(3));
  {
    const Handle file = create_file("run/master.h5");
    put(file, "entry/own", counting(2));
    link_to(file, "entry/near", nullptr, "own");
    link_to(file, "entry/data", "data.h5", "/g");
    link_to(file, "moved", "/no/longer/here/data.h5", "g/v");
    link_to(file, "short", nullptr, "/entry/data/v");
  }
  EXPECT_EQ(read_all<std::int64_t>("run/master.h5:/entry/near"), counting(2));
  for (const char* path : {"/entry/data/v", "/moved", "/short"}) {
    EXPECT_EQ(read_all<std::int64_t>(path, {"run/master.h5"}), counting(3));
    EXPECT_THAT(Input(request_for({"run/master.h5"}, {path})).files(),
                ElementsAre("run/data.h5", "run/master.h5"));
  }
}

TEST_F(Links, ADeadOneIsAnErrorAndNotAnEmptyPart) {
  put(create_file("good.h5"), "v", counting(3));
  std::filesystem::create_directory("run");
  link_to(create_file("run/lost.h5"), "v", "good.h5", "/v"); // Only the working directory has one.
  link_to(create_file("soft.h5"), "v", nullptr, "/gone");
  link_to(create_file("circle.h5"), "v", nullptr, "/v");
  EXPECT_THAT(error_reading("/v", {"good.h5", "run/lost.h5"}),
              HasSubstr("run/lost.h5:/v: /v is a link to good.h5:/v"));
  EXPECT_THAT(error_reading("/v", {"good.h5", "soft.h5"}), HasSubstr("link to /gone"));
  EXPECT_THAT(error_reading("circle.h5:/v"),
              AllOf(HasSubstr("in a circle"), testing::SizeIs(testing::Lt(200))));
}

} // namespace
} // namespace keyfold::hdf5::test
