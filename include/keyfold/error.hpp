#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace keyfold {

/// The base of everything that keyfold throws.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A call's arguments are wrong, or do not fit each other.
class InvalidArgument : public Error {
public:
  using Error::Error;
};

namespace detail {

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Throws InvalidArgument, with the parts as its message, unless the condition holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition)
    throw InvalidArgument(concatenate(parts...));
}

} // namespace detail
} // namespace keyfold
