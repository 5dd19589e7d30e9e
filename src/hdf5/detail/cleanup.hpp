#pragma once

#include <cstddef>
#include <string>

namespace keyfold::hdf5 {

/// While it lives, a signal that set_up_process() catches removes the file.
class RemoveOnSignal {
public:
  explicit RemoveOnSignal(const std::string& path);
  ~RemoveOnSignal();
  RemoveOnSignal(const RemoveOnSignal&) = delete;
  RemoveOnSignal& operator=(const RemoveOnSignal&) = delete;

private:
  std::size_t slot_;
};

} // namespace keyfold::hdf5
