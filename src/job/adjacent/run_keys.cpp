#include "job/adjacent/run_keys.hpp"

#include "job/columns/long_strings.hpp"
#include "job/output/key_output.hpp"

#include <utility>

namespace keyfold::job {

void RunKeys::note(std::span<const std::string> keys) {
  for (const std::string& key : keys) {
    has_null_byte_ |= key.find('\0') != std::string::npos;
    longest_ = larger(longest_, std::ssize(key));
    if (std::ssize(key) > longest_short_string)
      long_bytes_ += std::ssize(key);
    else
      longest_other_ = larger(longest_other_, std::ssize(key));
  }
}

void RunKeys::declare(hdf5::Element element, std::int64_t groups) {
  const Communicator& comm = context_.comm;
  const Source& source = context_.problem.keys.front().source;
  if (element.scalar == Scalar::string) {
    element.string_bytes = larger(element.string_bytes, join_all(comm, longest_, larger));
    const auto share = transport::find_share(comm, long_bytes_);
    const bool stays_padded = join_all(comm, std::int64_t{has_null_byte_ ? 1 : 0}, larger) != 0;
    if (share.total > 0 && !stays_padded && context_.output.takes_stand_ins()) {
      long_keys_.emplace(context_.output, source.name().name, share.total);
      offset_ = share.first;
      element.string_bytes = width_ =
          hdf5::width_with_stand_ins(join_all(comm, longest_other_, larger));
    }
  }
  dataset_ = context_.output.declare(keys_of(context_.options.grouping.keys().front(), source,
                                             element, groups, long_keys_ ? &*long_keys_ : nullptr));
}

void RunKeys::write(Range groups, KeyColumn::Decoded keys) {
  if (long_keys_) {
    const auto* const texts = static_cast<const std::string*>(keys.keys);
    with_stand_ins_.assign(texts, texts + groups.size());
    for (std::string& key : with_stand_ins_) {
      if (std::ssize(key) <= longest_short_string)
        continue;
      const std::int64_t offset = std::exchange(offset_, long_keys_->write(offset_, key));
      key = hdf5::stand_in(offset, std::ssize(key), width_);
    }
    keys.keys = with_stand_ins_.data();
  }
  context_.output.write({dataset_, {{groups.begin}, {groups.size()}}, keys.type, keys.keys});
}

} // namespace keyfold::job
