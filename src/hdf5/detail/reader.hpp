#pragma once

#include "hdf5/detail/base/values.hpp"
#include "hdf5/detail/meaning/categories.hpp"
#include "hdf5/detail/meaning/caveats.hpp"
#include "hdf5/detail/meaning/meaning.hpp"
#include "hdf5/detail/storage/storage.hpp"
#include "hdf5/input.hpp"

namespace keyfold::hdf5 {

/// By their labels. While a dataset is open, HDF5 opens it again at no cost.
using OpenDatasets = std::map<std::string, Handle>;

/// How many of them may be held for that alone. Each takes a file descriptor.
constexpr std::size_t max_left_open = 16;

/// One source in one file: stored records in, the caller's values out. Errors leave it to the
/// caller to name the file and the path.
class Reader {
public:
  /// Says what a dataset is to netCDF. That takes many objects to find out, so it is found once.
  using Describe = std::function<Variable(const Dataset&)>;

  /// Throws NotFound if the file has no such path. Without `describe`, dimensions are ignored.
  Reader(const File& file, const std::string& path, bool raw, Describe describe = {});

  /// Its shape is empty for a single value.
  const Description& description() const { return description_; }
  const Decoding& decoding() const { return decoding_; }
  const Variable& variable() const { return variable_; }
  const std::vector<std::string>& members() const { return field_->members(); }

  /// Null unless it is a categorical that is being decoded.
  Categories* categories() { return categories_ ? &*categories_ : nullptr; }

  /// The same for all members of a dataset.
  const std::string& dataset_path() const { return dataset_path_; }

  struct Verdict {
    std::vector<std::string> files; ///< The others that it depends on.
    std::vector<Caveat> caveats;
    OpenDatasets slow_to_open;
  };

  /// Checks the other files that it depends on, and looks for conventions that are not applied.
  /// Takes units that those make false out of the description, and adds the fill values
  /// of a virtual dataset's sources to it and to the variable.
  Verdict verify();

  /// As Source::read, for a box that is not empty, and with `missing` if any can be.
  std::int64_t read(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                    ReadMemory& work);

private:
  void open_dataset(Location location, bool raw);
  void apply_variable();
  void describe_missing();
  void open_constant(const Location& group);
  void open_categories(const std::string& path);
  void open_nullable(const Location& group);

  std::int64_t read_padded(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                           ReadMemory& work);
  std::int64_t read_categories(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                               ReadMemory& work);
  std::int64_t read_stored(const Box& box, Scalar as, void* values, std::uint8_t* missing,
                           ReadMemory& work);
  std::byte* read_packed(const Box& box, std::byte* room, ReadMemory& work);
  std::int64_t read_strings(const Box& box, std::string* values, std::uint8_t* missing,
                            ReadMemory& work);
  std::int64_t read_numbers(const Box& box, Scalar as, std::byte* values, std::uint8_t* missing,
                            ReadMemory& work);

  File file_; // The one that holds the object, past any link.
  bool raw_;
  Describe describe_;
  Description description_;
  Variable variable_;
  Shape stored_shape_;          // The part of the description's shape that has values.
  std::int64_t characters_ = 0; // In each string, if they lie along an axis that we hide.
  std::string dataset_path_;
  std::vector<std::string> files_;
  OpenDatasets slow_to_open_;
  std::optional<Field> field_;
  std::unique_ptr<Storage> storage_;
  Decoding decoding_;
  std::unique_ptr<Reader> mask_; // Marks the missing values, if a dataset does.
  std::optional<Categories> categories_;
  ValueBuffer unpadded_, codes_;
};

} // namespace keyfold::hdf5
