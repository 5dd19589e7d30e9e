#include "runtime/plans/reducer_cache.hpp"

#include <keyfold/mpi/detail/fingerprint.hpp>

#include <bit>
#include <tuple>

namespace keyfold::runtime {
namespace {

constexpr std::size_t most_reducers = 16;

auto fields_of(const ReducerRequest& request) {
  // It names every option, so that a new one cannot be forgotten here.
  const auto& [nan, ddof, weighted, period, reproducible, empty_is_nan, wraps, single_precision,
               places] = static_cast<const ReducerOptions&>(request);
  return std::tuple(request.op, request.type, nan.kind,
                    std::bit_cast<std::uint64_t>(nan.replacement), ddof, weighted, period,
                    reproducible, empty_is_nan, wraps, single_precision, places);
}

} // namespace

std::uint64_t signature_of(const ReducerRequest& request) {
  std::uint64_t signature = mpi::detail::fingerprint("");
  const auto add = [&]<class Field>(const Field& field) {
    if constexpr (std::is_scalar_v<Field>)
      signature = mpi::detail::fingerprint_of_bytes(field, signature);
    else
      signature = mpi::detail::fingerprint_of_bytes(field.value_or(0), signature);
  };
  std::apply([&](const auto&... fields) { (add(fields), ...); }, fields_of(request));
  return signature;
}

const ChosenReducer& ReducerCache::find(const ReducerRequest& request) {
  for (const ChosenReducer& known : reducers_)
    if (fields_of(known.request) == fields_of(request))
      return known;
  if (reducers_.size() == most_reducers)
    reducers_.erase(reducers_.begin());
  reducers_.push_back({request, make_reducer(request.op, request.type, request)});
  return reducers_.back();
}

} // namespace keyfold::runtime
