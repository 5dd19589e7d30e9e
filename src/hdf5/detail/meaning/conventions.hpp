#pragma once

// What the programs that write HDF5 mean by their groups and attributes.

#include "hdf5/detail/objects/locate.hpp"

namespace keyfold::hdf5 {

/// An openPMD group that stands for a dataset of one repeated value.
bool is_constant_record(hid_t group);

/// An AnnData group of `codes` into `categories`.
bool is_categorical(hid_t group);

/// An AnnData group of `values` and a `mask` that marks the missing ones.
bool is_nullable(hid_t group);

/// Where the categories are if the dataset holds their codes, as do the columns of a pandas table
/// and of AnnData 0.7.
std::optional<std::string> categories_beside(const Location& dataset);

/// Whether they are those of a time or a duration.
bool are_time_units(const Attributes& units);

/// Whether xarray or pandas would read the dataset, or its member, as times or durations.
bool holds_times(hid_t dataset, const std::vector<std::string>& members, const Attributes& units);

/// The shape that a dataset stands for, when that is not its own: MATLAB stores an empty array as
/// the list of its extents.
std::optional<Shape> stand_in_shape(hid_t dataset);

/// Throws for a dataset whose numbers are not data, and would only look like it.
void refuse_placeholder(hid_t dataset);

/// The attributes that say what one of the values is worth.
Attributes unit_attributes(hid_t object);

/// The axis that is compressed, if it is one of AnnData's sparse matrices, and otherwise -1.
int sparse_major_axis(const Location& object);

} // namespace keyfold::hdf5
