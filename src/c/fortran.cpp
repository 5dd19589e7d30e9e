// What the Fortran module needs beyond keyfold.h. Its variables hold tickets, which are never
// issued twice, so a copy that outlives its context or plan finds nothing instead of freed memory.

#include "c/handles.hpp"
#include "c/status.hpp"

#include <keyfold/keyfold.h>

#include <map>
#include <mutex>

namespace {

std::mutex ticket_mutex;
std::int64_t last_ticket = 0;
std::map<std::int64_t, void*> ticket_holders;

} // namespace

extern "C" {

std::int64_t keyfold_detail_issue_ticket(void* handle) noexcept {
  if (handle == nullptr)
    return 0;
  const std::lock_guard lock(ticket_mutex);
  ticket_holders.emplace(++last_ticket, handle);
  return last_ticket;
}

void* keyfold_detail_show_ticket(std::int64_t ticket) noexcept {
  const std::lock_guard lock(ticket_mutex);
  const auto found = ticket_holders.find(ticket);
  return found != ticket_holders.end() ? found->second : nullptr;
}

void* keyfold_detail_return_ticket(std::int64_t ticket) noexcept {
  const std::lock_guard lock(ticket_mutex);
  const auto returned = ticket_holders.extract(ticket);
  return returned ? returned.mapped() : nullptr;
}

void keyfold_detail_speak_fortran(keyfold_context* context) noexcept {
  if (context != nullptr)
    context->place.speaks_fortran = true;
}

int keyfold_detail_refuse_missing_plan() noexcept {
  return keyfold::c::guarded([] { keyfold::c::require_planned("keyfold_reduce_sparse", nullptr); });
}

} // extern "C"
