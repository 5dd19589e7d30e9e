#pragma once

// What a survey learns, and how that travels between ranks.

#include "hdf5/detail/meaning/time_conversion.hpp"
#include "hdf5/detail/reader.hpp"

namespace keyfold::hdf5 {

/// One source in one file.
struct Finding {
  std::int64_t source = 0; ///< Its index in the request.
  std::string file{};
  std::string absence{}; ///< The error to give if it turns out to be needed; empty if it is there.
  std::size_t reach = 0; ///< How much of an absent path is there, in characters.
  Description description{};
  std::string dataset_path{};
  std::vector<std::string> members{};
  Variable variable{};
  std::int64_t categories = -1; ///< How many, if it is a categorical.
  std::vector<Caveat> caveats{};
  std::vector<FileStamp> stamps{}; ///< Of `file`, and then of the others that it depends on.
  std::string surveyor{};          ///< The process that took the stamps.
  std::string host{};              ///< Of that process.

  // How it is read so as to fit the other parts. Each rank works these out for itself.
  std::vector<int> order{}; ///< The description is of the part transposed in this way, if at all.
  std::optional<TimeConversion> time_conversion{};

  bool is_there() const { return absence.empty(); }
  bool has_values() const { return is_there() && element_count(description.shape) > 0; }
};

/// The findings in the bytes of any number of surveys.
std::vector<Finding> parse_findings(std::span<const std::byte> surveys);

/// A source's parts, and the one of them that is open.
struct SourceParts {
  SourceName name;
  bool raw = false;
  std::vector<Finding> parts;
  std::shared_ptr<ReadMemory> work;
  std::shared_ptr<FileWatch> watch;
  std::shared_ptr<const void> left_open; ///< By the survey; see Request.

  // What all parts are read as, once they are reconciled.
  Element element;
  Attributes units;
  Dimensions dimensions;

  /// The first part that has values, or else the first that is there.
  const Finding& model() const;

  /// As Input::part_shape() and Source::label().
  const Shape& typical_shape() const;
  std::string label() const;

  std::string label(const Finding& part) const { return part.file + ":" + name.path; }

  /// Opens the part, in place of the one that was open.
  Reader& reader(const Finding& part) const;

  mutable std::optional<Reader> open_reader;
  mutable const Finding* open_part = nullptr;
  mutable ValueBuffer piece, times, unwanted_marks;
};

} // namespace keyfold::hdf5
