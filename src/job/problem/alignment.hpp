#pragma once

// Whether the items of two sources are paired as their writer meant: by shape, by part file and by
// the names of dimensions.

#include "job/sources/catalog.hpp"

#include <span>

namespace keyfold::job {

[[noreturn]] void refuse_shapes(const Source& a, const Source& b, const std::string& rule);

/// Whether two sources have the same files as their parts.
bool have_same_parts(const Source& a, const Source& b);

/// Throws if the same parts give them different numbers of rows.
void check_parts_agree(const Source& a, const Source& b);

/// The axes of `all` that have the names `own`, ascending. None unless each is there just once.
std::vector<int> find_axes(const hdf5::Dimensions& own, const hdf5::Dimensions& all);

/// The names of some axes; none if the axes have none.
hdf5::Dimensions names_of(std::span<const int> axes, const hdf5::Dimensions& all);

/// Opens a source with its axes in the order of `wanted`, and joins its parts along `axis` of that
/// order. Nothing unless it has just those dimensions.
std::optional<Source> open_by_name(Catalog& input, std::size_t index,
                                   const hdf5::Dimensions& wanted, int axis);

/// For a source whose axes are paired with `axes` of another. Throws InvalidArgument if that has
/// one of its dimensions on another axis. Adds a warning if it lacks one in the same files; the
/// names in different files need not agree.
void check_dimensions_agree(const Source& source, const Source& other, std::span<const int> axes,
                            std::vector<std::string>& warnings);

} // namespace keyfold::job
