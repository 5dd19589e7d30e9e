#pragma once

// Views from and to HDF5 files, split across ranks. Every call is collective and waits; if it
// throws, it throws on every rank.

#include <keyfold/detail/arguments.hpp>
#include <keyfold/hdf5/detail/arrays.hpp>
#include <keyfold/mpi/detail/records.hpp>

#include <any>

namespace keyfold::hdf5 {
namespace detail {

using namespace keyfold::detail;

template <class View>
inline constexpr bool is_on_host =
    Kokkos::SpaceAccessibility<Kokkos::HostSpace, typename View::memory_space>::accessible;

/// A view of numbers of rank 1 to 4, on the host or where `Exec` works.
template <class View, class Exec>
concept StorableOn = AnyView<View> && Number<item_of<View>> &&
                     (view_rank<View> >= 1 && view_rank<View> <= max_rank) &&
                     (is_on_host<View> || ViewOn<View, Exec>);

template <class T>
inline constexpr Kind kind_of = std::is_same_v<T, bool> ? Kind::boolean
                                : Complex<T>            ? Kind::complex
                                : Floating<T>           ? Kind::real
                                : std::is_signed_v<T>   ? Kind::signed_integer
                                                        : Kind::unsigned_integer;

template <class Exec>
auto copier_on(const Exec& exec) {
  return [exec](void* to, const void* from, std::size_t bytes, bool to_host) {
    mpi::detail::copy_bytes(exec, to, from, bytes, to_host);
  };
}

template <class View, int... Axis>
View allocate_share(const Extents& extents, std::integer_sequence<int, Axis...> /*axes*/) {
  return View(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("keyfold::hdf5::share")),
              static_cast<std::size_t>(extents[Axis])...);
}

} // namespace detail

/// Reads sources from one file, or from the part files of one input.
class ViewReader {
public:
  /// Opens nothing yet. Names that differ only in one number are taken in numeric order.
  ViewReader(const mpi::Communicator& comm, std::vector<std::string> files)
      : parts_{comm, std::move(files)} {}

  /// This rank's share of `source`, which is `[FILE:]/path`, in a new view such as
  /// `Kokkos::View<float*[3]>`. Values may round on their way to a float type; any other that the
  /// type cannot hold is an error. Missing values become NaN, and are an error in integers.
  template <class View, detail::ExecutionSpace Exec>
  requires detail::StorableOn<View, Exec> View read(const Exec& exec, const std::string& source,
                                                    const ReadOptions& options = {}) {
    const detail::Region region("keyfold::hdf5::read");
    using Share = typename View::non_const_type;
    Share share;
    detail::read_share(parts_, source, detail::view_rank<View>, options, [&](const auto& extents) {
      share = detail::allocate_share<Share>(
          extents,
          std::make_integer_sequence<int, static_cast<int>(Share::traits::rank_dynamic)>{});
      detail::Array array{detail::kind_of<detail::item_of<View>>, detail::layout_of<Exec>(share)};
      if (!detail::is_on_host<View>)
        array.copy = detail::copier_on(exec);
      return array;
    });
    return share;
  }

  /// One line each, from all reads so far: parts that hold nothing, units that differ.
  const std::vector<std::string>& warnings() const { return parts_.warnings; }

private:
  detail::Parts parts_;
};

/// This rank's share of a dataset to be written. It shares the view's memory and copies nothing.
template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Dataset {
public:
  template <detail::StorableOn<Exec> View>
  Dataset(const std::string& path, const View& view, const DatasetOptions& options = {})
      : named_{path,
               options,
               {detail::kind_of<detail::item_of<View>>, detail::layout_of<Exec>(view)}},
        is_on_host_(detail::is_on_host<View>),
        owner_(view) {}

  friend detail::NamedArray array_of(const Dataset& dataset, const Exec& exec,
                                     detail::Internal /*tag*/) {
    detail::NamedArray named = dataset.named_;
    if (!dataset.is_on_host_)
      named.array.copy = detail::copier_on(exec);
    return named;
  }

private:
  detail::NamedArray named_;
  bool is_on_host_;
  std::any owner_;
};

/// Writes a new file, in which each dataset is the ranks' views end to end:
///
///     write(comm, exec, "halos.h5", {{"/id", ids}, {"/mass", masses, {.units = "Msun"}}});
///
/// Each rank writes its own share. The file gets its name only when it is whole.
template <detail::ExecutionSpace Exec>
void write(const mpi::Communicator& comm, const Exec& exec, const std::string& file,
           const std::vector<Dataset<std::type_identity_t<Exec>>>& datasets,
           const WriteOptions& options = {}) {
  const detail::Region region("keyfold::hdf5::write");
  std::vector<detail::NamedArray> arrays;
  arrays.reserve(datasets.size());
  for (const auto& dataset : datasets)
    arrays.push_back(array_of(dataset, exec, detail::Internal{}));
  detail::fence(exec, "keyfold::hdf5::write");
  detail::write_shares(comm, file, arrays, options);
}

} // namespace keyfold::hdf5
