// Virtual datasets. We open the sources ourselves: HDF5 keeps all of them open, and quietly reads
// fill values for one that it cannot open.

#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/detail/storage/mappings.hpp"
#include "hdf5/detail/storage/storage.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <numeric>

namespace keyfold::hdf5 {
namespace {

constexpr int max_depth = 8;
constexpr std::size_t few_sources = 4; // So many may always stay open.

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

std::int64_t selected(hid_t selection) { return check(H5Sget_select_npoints(selection)); }

// HDF5 converts other types too, but drops members and cuts strings as it does.
bool converts_safely(hid_t from, hid_t to) {
  const auto is_number = [](hid_t type) {
    return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT;
  };
  const auto is_fixed_string = [](hid_t type) {
    return H5Tget_class(type) == H5T_STRING && !holds_pointers(type);
  };
  return (is_number(from) && is_number(to)) ||
         (is_fixed_string(from) && is_fixed_string(to) && type_bytes(from) <= type_bytes(to));
}

// Each open file takes a descriptor and about half a MiB, and other datasets need theirs.
bool may_open_more_files() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE)) <
             std::min<rlim_t>(limit.rlim_cur / 4, 256);
}

// Finds the mappings that a box meets without looking at all, of which there may be one per frame.
class MappingIndex {
public:
  MappingIndex(const std::vector<Mapping>& mappings, const Shape& shape)
      : mappings_(mappings), by_start_(mappings.size()) {
    std::iota(by_start_.begin(), by_start_.end(), 0);
    if (shape.empty())
      return;
    // The axis on which the mappings overlap least.
    std::vector<double> cover(shape.size());
    for (const Mapping& mapping : mappings)
      for (std::size_t a = 0; a < shape.size(); ++a)
        cover[a] += static_cast<double>(mapping.bounds.count[a]) / static_cast<double>(shape[a]);
    axis_ = std::ranges::min_element(cover) - cover.begin();
    std::ranges::sort(by_start_, {}, [this](std::size_t i) { return start_of(i); });
    std::int64_t reach = 0;
    for (const std::size_t i : by_start_)
      reach_.push_back(reach = std::max(reach, start_of(i) + mappings[i].bounds.count[axis_]));
  }

  // In their stored order, since the later of two that overlap wins.
  std::vector<std::size_t> find(const Box& box) const {
    if (box.start.empty())
      return by_start_;
    std::vector<std::size_t> found;
    const std::int64_t end = box.start[axis_] + box.count[axis_];
    for (auto i = by_start_.begin() +
                  (std::ranges::upper_bound(reach_, box.start[axis_]) - reach_.begin());
         i != by_start_.end() && start_of(*i) < end; ++i)
      if (intersect(box, mappings_[*i].bounds))
        found.push_back(*i);
    std::ranges::sort(found);
    return found;
  }

private:
  std::int64_t start_of(std::size_t i) const { return mappings_[i].bounds.start[axis_]; }

  const std::vector<Mapping>& mappings_;
  std::size_t axis_ = 0;
  std::vector<std::size_t> by_start_;
  Shape reach_; // The furthest end of the mappings up to each in `by_start_`.
};

class VirtualStorage : public Storage {
public:
  VirtualStorage(std::shared_ptr<Dataset> dataset, int depth)
      : dataset_(std::move(dataset)),
        depth_(depth),
        mappings_(mappings_of(*dataset_)),
        index_(mappings_, dataset_->shape),
        routes_(mappings_.size()) {}

  // Source by source, so that each is opened once.
  void verify(std::vector<std::string>& files, const SourceVisitor& visit) override {
    std::map<std::string, std::vector<std::size_t>> by_source;
    for (std::size_t i = 0; i < mappings_.size(); ++i)
      by_source[mappings_[i].label()].push_back(i);
    for (const auto& [label, indices] : by_source) {
      in_context(label, [&, &indices = indices] {
        open_.clear();
        const OpenSource& source = open(mappings_[indices.front()]);
        for (const std::size_t i : indices)
          route_of(i, source);
        files.insert(files.end(), source.files.begin(), source.files.end());
        visit(*source.dataset);
        source.storage->verify(files, visit);
      });
    }
  }

  void read(const Box& box, const Field& field, std::byte* packed, ReadMemory& work) override {
    ++reads_;
    bool filled = false;
    for (const std::size_t i : index_.find(box)) {
      in_context(mappings_[i].label(), [&] {
        OpenSource& source = open(mappings_[i]);
        const Route& route = route_of(i, source);
        const auto ranks = route.is_regular ? ranks_within(route.here, box) : std::nullopt;
        if (!std::exchange(filled, true) && !(ranks && ranks->count == box.count))
          dataset_->fill(field.packed_type(), packed, element_count(box.count));
        if (ranks)
          read_regular(source, route, *ranks, {box, field, packed}, work);
        else if (!route.is_regular)
          read_irregular(source, mappings_[i].here, route.selection, {box, field, packed}, work);
      });
    }
    if (!filled)
      dataset_->fill(field.packed_type(), packed, element_count(box.count));
  }

private:
  struct OpenSource {
    std::string file, path; // As the mappings name it.
    std::vector<std::string> files;
    std::shared_ptr<Dataset> dataset;
    std::unique_ptr<Storage> storage;
    std::optional<Field> own_field; // If its type is not the virtual dataset's.
    bool has_library_cache = false;
    std::int64_t last_read = 0;
  };

  // How a mapping's values get from its source to their places.
  struct Route {
    bool is_regular = false; // Both selections are, and have one shape but for axes of length 1.
    Lattice here, there;
    Handle selection; // In the source, unless it is regular.
  };

  struct Target {
    const Box& box;
    const Field& field;
    std::byte* packed;
  };

  // Interleaved sources all take part in every read, so those of the last read stay open too. If
  // they are too many, the newest gives way: the oldest is the first that the next read wants.
  void make_room() {
    while (open_.size() >= few_sources) {
      const auto stale = std::ranges::find_if(
          open_, [this](const OpenSource& source) { return source.last_read + 1 < reads_; });
      if (stale != open_.end())
        open_.erase(stale);
      else if (!may_open_more_files())
        open_.pop_back();
      else
        return;
    }
  }

  OpenSource& open(const Mapping& mapping) {
    auto found = std::ranges::find_if(open_, [&](const OpenSource& source) {
      return source.file == mapping.file && source.path == mapping.path;
    });
    if (found == open_.end()) {
      make_room();
      Location location = locate_source(*dataset_, mapping);
      OpenSource source{mapping.file, mapping.path, location.files, {}, {}, {}};
      source.dataset = std::make_shared<Dataset>(std::move(location));
      if (const Handle& type = source.dataset->type; check(H5Tequal(type, dataset_->type)) == 0) {
        if (!converts_safely(type, dataset_->type))
          fail("its type is not that of the virtual dataset");
        source.own_field.emplace(type, std::vector<std::string>(), mapping.path);
      }
      source.storage = open_storage(source.dataset, depth_ + 1);
      found = open_.insert(open_.end(), std::move(source));
    }
    found->last_read = reads_;
    return *found;
  }

  const Route& route_of(std::size_t index, const OpenSource& source) {
    std::optional<Route>& route = routes_[index];
    if (route)
      return *route;
    const Mapping& mapping = mappings_[index];
    const Handle selection = fit_selection(mapping.there, source.dataset->shape);
    if (const std::int64_t count = selected(mapping.here); selected(selection) != count)
      fail("it has the shape ", to_string(source.dataset->shape), ", but ", count,
           " values are mapped from it");
    const auto here = mapping.lattice_here ? mapping.lattice_here : lattice_of(mapping.here);
    const auto there = mapping.lattice_there ? mapping.lattice_there : lattice_of(selection);
    if (here && there && without_ones(lengths_of(*here)) == without_ones(lengths_of(*there)))
      return route.emplace(Route{true, *here, *there, {}});
    return route.emplace(Route{false, {}, {}, selection});
  }

  // The axes that are longer than 1 pair up in order.
  static Box ranks_there(const Route& route, const Box& ranks) {
    Box there = whole(lengths_of(route.there));
    for (std::size_t a = 0, b = 0; a < ranks.start.size(); ++a) {
      if (route.here[a].length == 1)
        continue;
      while (route.there[b].length == 1)
        ++b;
      there.start[b] = ranks.start[a];
      there.count[b++] = ranks.count[a];
    }
    return there;
  }

  void read_regular(const OpenSource& source, const Route& route, const Box& ranks,
                    const Target& target, ReadMemory& work) {
    const std::int64_t count = element_count(ranks.count);
    const std::int64_t bytes = target.field.packed_bytes();
    const Box there = ranks_there(route, ranks);
    if (const Box place = bounds_of(route.here, ranks);
        !source.own_field && place.count == ranks.count &&
        run_length(place.count, target.box.count) == count)
      return read_points(source, route.there, there, target.field,
                         target.packed +
                             offset_within(place, target.box, strides_of(target.box.count, bytes)),
                         work);

    const Field& stored = source.own_field ? *source.own_field : target.field;
    std::byte* const points = points_.reserve(count * std::max(bytes, stored.packed_bytes()));
    read_points(source, route.there, there, stored, points, work);
    if (source.own_field)
      check(H5Tconvert(source.dataset->type, dataset_->type, count, points, nullptr,
                       exact_transfer()),
            "convert its values");
    transfer_points(Transfer::scatter, route.here, ranks, target.box, target.packed, points, bytes);
  }

  // Reads across the gaps between the points, in pieces small enough for that to be cheap.
  void read_points(const OpenSource& source, const Lattice& lattice, const Box& ranks,
                   const Field& field, std::byte* points, ReadMemory& work) {
    const Box bounds = bounds_of(lattice, ranks);
    if (bounds.count == ranks.count)
      return source.storage->read(bounds, field, points, work);
    const std::int64_t bytes = field.packed_bytes();
    if (constexpr std::int64_t most_bytes = 256 << 10;
        element_count(bounds.count) > most_bytes / bytes)
      return for_each_slab(
          ranks, element_count(ranks.count) / 2, [&](const Box& some, std::int64_t before) {
            read_points(source, lattice, some, field, points + before * bytes, work);
          });
    source.storage->read(bounds, field, with_gaps_.reserve(element_count(bounds.count) * bytes),
                         work);
    transfer_points(Transfer::gather, lattice, ranks, bounds, with_gaps_.data(), points, bytes);
  }

  void read_irregular(OpenSource& source, hid_t here, hid_t there, const Target& target,
                      ReadMemory& work) const {
    if (source.dataset->layout == H5D_CHUNKED && !std::exchange(source.has_library_cache, true))
      source.dataset->set_library_cache(true);
    const Handle wanted = select_box(dataset_->shape, target.box);
    const Handle in_file(H5Sselect_project_intersection(here, there, wanted));
    if (selected(in_file) == 0)
      return;
    const Handle memory = select_box(target.box.count, whole(target.box.count));
    const Handle in_memory(H5Sselect_project_intersection(wanted, memory, here));
    source.dataset->read_selection(in_file, target.field.packed_type(), target.packed, in_memory,
                                   work);
  }

  std::shared_ptr<Dataset> dataset_;
  int depth_;
  std::vector<Mapping> mappings_;
  MappingIndex index_;
  std::vector<std::optional<Route>> routes_; // For each mapping, once its source has been opened.
  std::list<OpenSource> open_;
  std::int64_t reads_ = 0;
  ByteBuffer points_, with_gaps_;
};

} // namespace

std::unique_ptr<Storage> virtual_storage(std::shared_ptr<Dataset> dataset, int depth) {
  if (depth == max_depth)
    fail("more than ", max_depth, " virtual datasets refer to each other, perhaps in a circle");
  return std::make_unique<VirtualStorage>(std::move(dataset), depth);
}

} // namespace keyfold::hdf5
