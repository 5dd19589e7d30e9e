#include "hdf5/inspect.hpp"

#include "hdf5/detail/base/cleanup.hpp"
#include "hdf5/detail/meaning/conventions.hpp"
#include "hdf5/detail/reader.hpp"
#include "hdf5/detail/storage/filters.hpp"
#include "hdf5/lookup.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace keyfold::hdf5 {
namespace {

void add_word(std::string& text, const std::string& word, const char* separator = ", ") {
  text.append(text.empty() || word.empty() ? "" : separator).append(word);
}

std::string element_text(const Element& element) {
  if (element.string_bytes > 0)
    return concatenate("string[", element.string_bytes, "]");
  return (element.names.empty() ? "" : "enum ") + to_string(element.scalar);
}

std::string storage_text(const Dataset& dataset) {
  if (dataset.layout == H5D_VIRTUAL)
    return "virtual";
  if (dataset.layout != H5D_CHUNKED)
    return dataset.layout == H5D_COMPACT ? "compact" : "contiguous";
  std::string text = "chunks " + to_string(dataset.chunk);
  for (const Filter& filter : filters_of(dataset.creation))
    add_word(text, filter.name, " ");
  return text;
}

std::string notes_text(const Reader& reader) {
  std::string notes;
  for (const auto& [name, value] : reader.description().units)
    if (const auto* text = std::get_if<std::string>(&value))
      add_word(notes, name + " " + *text, "; ");
  std::vector<std::string> names;
  for (const EnumName& each : reader.description().element.names)
    names.push_back(each.name);
  add_word(notes, list_some(names), "; ");
  if (const Decoding& decoding = reader.decoding(); !decoding.attributes.empty())
    add_word(notes,
             "decodes " + list_some(decoding.attributes) + " to " +
                 to_string(reader.description().element.scalar),
             "; ");
  return notes;
}

class Lister {
public:
  explicit Lister(const std::string& file) : name_(file), file_(file) {
    add_group(locate(file_, "/"));
  }

  std::vector<Entry> entries;

private:
  // Hard links may reach a group twice, or in a circle.
  bool is_new(hid_t group) { return groups_.insert(identity_of(group)).second; }

  // An entry that cannot be read says why, and the listing goes on.
  template <class Step>
  void attempt(const std::string& path, const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      if (entries.empty() || entries.back().path != path)
        entries.push_back({path});
      add_word(entries.back().notes, concatenate("cannot be read: ", error.what()), "; ");
    }
  }

  void add_group(const Location& group) {
    if (std::count(group.path.begin(), group.path.end(), '/') > 256)
      fail("its groups are nested too deeply");
    if (!is_new(group.object)) {
      entries.push_back({.path = group.path, .notes = "another name for a group above"});
      return;
    }
    const std::vector<std::string> names = children_of(group.object);
    for (const std::string& name : names) {
      // Such a variable is listed under its plain name.
      if (name.starts_with(netcdf_variable_prefix) &&
          std::ranges::binary_search(names, name.substr(netcdf_variable_prefix.size())))
        continue;
      const std::string path = group.path + "/" + name;
      attempt(path, [&] { add_child(path, link_target(group.object, name)); });
    }
  }

  void add_child(const std::string& path, const std::optional<LinkTarget>& link) {
    Location at = locate(file_, path);
    const std::string notes = link ? "link to " + link->text() : "";
    if (at.is_dataset()) {
      const Dataset dataset(std::move(at));
      if (is_bare_dimension(dataset.handle))
        return entries.push_back(
            {path, to_string(catalog_.describe(dataset).shape), "dimension", "", notes});
      entries.push_back({path, to_string(dataset.shape), "", storage_text(dataset), notes});
      add_values(path, dataset.type);
    } else if (H5Iget_type(at.object) == H5I_GROUP) {
      const std::string kind = is_constant_record(at.object) ? "constant"
                               : is_categorical(at.object)   ? "categorical"
                               : is_nullable(at.object)      ? "nullable"
                                                             : "";
      if (!kind.empty()) {
        entries.push_back({path, "", "", kind, notes});
        attempt(path, [&] { describe_last(); });
      } else if (sparse_major_axis(at) >= 0) {
        add_sparse_matrix(at, notes);
      } else if (link) {
        entries.push_back({.path = path, .type = "group", .notes = notes});
      }
      if (!link)
        add_group(at);
    }
  }

  void add_sparse_matrix(const Location& group, const std::string& notes) {
    const SparseFormat format = look_up_sparse_format(name_, group.path).value();
    const Dataset values(locate(file_, group.path + "/data"));
    entries.push_back({group.path, to_string(Shape{format.shape[0], format.shape[1]}),
                       element_text(Field(values.type, {}, group.path).element()),
                       format.major_axis == 0 ? "sparse CSR" : "sparse CSC", notes});
  }

  // Completes the last entry, which has that type, and adds one for each of its members.
  void add_values(const std::string& path, Handle type) {
    while (H5Tget_class(type) == H5T_ARRAY)
      type = Handle(H5Tget_super(type));
    if (H5Tget_class(type) != H5T_COMPOUND || is_complex_pair(type)) {
      entries.back().type = element_text(Field(type, {}, path).element());
      if (H5Tget_size(type) > 1 && H5Tget_order(type) == H5T_ORDER_BE)
        entries.back().type += " big-endian";
      return describe_last();
    }
    entries.back().type = "compound";
    const std::vector<std::string> names = member_names(type);
    for (unsigned i = 0; i < names.size(); ++i) {
      const std::string member = path + "/" + names[i];
      entries.push_back({.path = member, .storage = "member"});
      attempt(member, [&] { add_values(member, Handle(H5Tget_member_type(type, i))); });
    }
  }

  void describe_last() {
    Entry& entry = entries.back();
    Reader reader(file_, entry.path, false,
                  [&](const Dataset& dataset) { return catalog_.describe(dataset); });
    entry.shape = to_string(reader.description().shape, reader.description().dimensions);
    if (entry.type.empty() || reader.variable().holds_characters || reader.categories() != nullptr)
      entry.type = element_text(reader.description().element);
    add_word(entry.notes, notes_text(reader), "; ");
    for (const Caveat& caveat : reader.verify().caveats)
      if (!caveat.needs_parts)
        add_word(entry.notes, caveat.text, "; ");
  }

  std::string name_;
  File file_;
  DimensionCatalog catalog_;
  std::set<std::string> groups_;
};

// Counts characters, not the bytes of their UTF-8.
std::size_t width_of(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

} // namespace

std::vector<Entry> list_file(const std::string& file) {
  const Silence silence;
  const BlameCrashOn blame(file);
  return in_context(file, [&] { return Lister(file).entries; });
}

std::string inspect(const std::string& file) {
  constexpr std::size_t columns = 5;
  std::vector<std::array<std::string, columns>> rows;
  std::array<std::size_t, columns> widths{};
  for (const Entry& entry : list_file(file)) {
    rows.push_back({entry.path, entry.shape, entry.type, entry.storage, entry.notes});
    for (std::size_t c = 0; c < columns; ++c) {
      rows.back()[c] = printable(rows.back()[c]);
      constexpr std::size_t widest = 64; // One long name should not push the whole table aside.
      widths[c] = std::max(widths[c], std::min(width_of(rows.back()[c]), widest));
    }
  }

  std::string text = printable(file) + (rows.empty() ? "\n  no datasets\n" : "\n");
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < columns; ++c)
      text.append("  ").append(row[c]).append(widths[c] - std::min(widths[c], width_of(row[c])),
                                              ' ');
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

} // namespace keyfold::hdf5
