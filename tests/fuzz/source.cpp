// Any text as a SOURCE, as a list of part files and as a name to be printed.

#include "expect.hpp"
#include "hdf5/names.hpp"

#include <keyfold/error.hpp>

#include <algorithm>
#include <cstdint>

using namespace keyfold::hdf5;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  const std::string safe = printable(text);
  expect(printable(safe) == safe, "printable text stays as it is");
  expect(std::none_of(safe.begin(), safe.end(), [](unsigned char c) { return c < 32 || c == 127; }),
         "printable text has no control codes");

  try {
    const SourceName source = parse_source(text);
    expect(!source.name.empty() && source.name != "." && source.name.find('/') == std::string::npos,
           "the name can be a dataset's");
    expect(source.path.size() > 1 && source.path[0] == '/', "the path is absolute");
    const SourceName again = parse_source("x=" + source.file + ":" + source.path);
    expect(again.file == source.file && again.path == source.path, "a source can be spelt out");
  } catch (const keyfold::InvalidArgument& error) {
    expect(printable(error.what()) == error.what(), "the error is printable");
  }

  std::vector<std::string> files;
  std::istringstream list(text);
  for (std::string file; std::getline(list, file, ' ');)
    files.push_back(file);
  const std::vector<std::string> ordered = order_parts(files);
  expect(std::is_permutation(files.begin(), files.end(), ordered.begin(), ordered.end()),
         "no part is lost");
  expect(order_parts(ordered) == ordered, "ordered parts stay in order");
  if (!files.empty() && files[0].size() <= 256)
    expect(nearest(files[0], files) == files[0], "a name is nearest to itself");
  return 0;
}
