#include "hdf5/support.hpp"

namespace keyfold::hdf5::test {
namespace {

TEST(SourceText, ParsesEveryForm) {
  const std::pair<const char*, SourceName> cases[] = {
      {"/v", {"v", "", "/v"}},
      {"m=/PartType1/Masses", {"m", "", "/PartType1/Masses"}},
      {"ids.h5:/a/b", {"b", "ids.h5", "/a/b"}},
      {"id=/data/z=0/ids.h5:/b", {"id", "/data/z=0/ids.h5", "/b"}},
      {"./z=0.h5:/b", {"b", "./z=0.h5", "/b"}},
      {"/T=300/x:y", {"x:y", "", "/T=300/x:y"}},
      {"12:30.h5:/Step:/x", {"x", "12:30.h5", "/Step:/x"}},
      {":/Step:/x", {"x", "", "/Step:/x"}},
      {"//a/./b/", {"b", "", "/a/b"}}};
  for (const auto& [text, source] : cases)
    EXPECT_EQ(parse_source(text), source) << text;
}

TEST(SourceText, RefusesWhatIsNotOne) {
  for (const char* text : {"", "v", "/", "=/v", ".=/v", "m=", "a.h5:v", "a.h5:/", "/./"})
    EXPECT_THROW(parse_source(text), InvalidArgument) << text;
  EXPECT_THROW(parse_source({"/a\0b", 4}), InvalidArgument);
}

TEST(PartOrder, FollowsTheOneNumberThatDiffers) {
  EXPECT_THAT(order_parts({"s_7.1.h5", "s_7.10.h5", "s_7.2.h5"}),
              ElementsAre("s_7.1.h5", "s_7.2.h5", "s_7.10.h5"));
  EXPECT_THAT(order_parts({"p100", "p11", "p1"}), ElementsAre("p1", "p11", "p100"));
  EXPECT_THAT(order_parts({"100000000000000000000/a", "009/a", "10/a"}),
              ElementsAre("009/a", "10/a", "100000000000000000000/a"));
}

TEST(PartOrder, LeavesOtherListsAsGiven) {
  for (const Strings& files : {Strings{"b.h5", "a.h5"}, Strings{"2/2.h5", "1/1.h5"},
                               Strings{"a2.h5", "a1.h5", "a.h5"}, Strings{"a2.nc", "a1.h5"}})
    EXPECT_EQ(order_parts(files), files);
}

TEST(Printable, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("Ångström µ 質量 \\omega"), "Ångström µ 質量 \\omega");
  EXPECT_EQ(printable("a\x1b[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
  EXPECT_EQ(printable("\xc2\x9b \x9b"), "\\xc2\\x9b \\x9b");
  EXPECT_EQ(printable("\xe0\x80\x9b \xe2\x82"), "\\xe0\\x80\\x9b \\xe2\\x82");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\xe2\\x80\\xae");
}

TEST(Nearest, FindsMisspellingsAndNothingElse) {
  const Strings names{"Coordinates", "Masses", "Velocities", "k", "v"};
  EXPECT_EQ(nearest("Velocitise", names), "Velocities");
  EXPECT_EQ(nearest("mass", names), "Masses");
  EXPECT_EQ(nearest("Coords", names), "Coordinates");
  EXPECT_EQ(nearest("x", names), "");
  EXPECT_EQ(nearest("Temperature", names), "");
}

} // namespace
} // namespace keyfold::hdf5::test
