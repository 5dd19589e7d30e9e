#pragma once

#include <keyfold/broadcast.hpp>
#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/mpi/detail/part.hpp>

namespace keyfold {

/// Broadcasts across ranks. `values` has the groups that start on this rank, and `out` its rows.
template <detail::ExecutionSpace Exec, mpi::detail::PartOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::WritableOn<Exec> Output>
void broadcast(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
               const BroadcastOptions& options = {}) {
  detail::require_item_holds<detail::item_of<Values>, detail::item_of<Output>>();
  using namespace mpi::detail;
  using Item = item_of<Values>;
  const char* const call = "keyfold::broadcast";
  const Region region("keyfold::mpi::broadcast");
  const Part& part = part_for(call, exec, plan, out, options.axis);
  auto kernel = prepare_together(part.comm, call, [&](Signature& signature) {
    const auto rows = input_of<Exec>(call, out, options.axis);
    signature = signature_of_items<Item>(rows, part.number);
    return prepare_broadcast(exec, rows, part.local, part.own_groups(), values, out);
  });

  // An open piece is the last group of the rank that it starts on.
  const std::int64_t sent = part.open ? part.own_groups() - 1 : -1;
  const auto received =
      nearest(part.comm, Side::lower,
              download_row(exec, kernel.values, kernel.shape, sent, part.local.workspace));
  if (part.continues) {
    std::vector<Boxed<Item>> items;
    items.reserve(received.size());
    for (const auto& line : received)
      items.push_back({line.item});
    kernel.foreign = reinterpret_cast<const Item*>(stage(exec, items, part.local.workspace));
  }
  broadcast_pieces(exec, kernel);
  fence(exec, "keyfold::mpi::broadcast");
}

} // namespace keyfold
