// Starting and ending, contexts and plans.

#include "c/handles.hpp"

#include <atomic>
#include <cstdio>
#include <functional>
#include <span>

namespace keyfold::c {
namespace {

// No string, so that a failure to allocate can be recorded too.
thread_local std::array<char, 1024> last_error{};

std::atomic<std::int64_t> live_handles = 0;
std::mutex runtime_mutex;
bool we_started_kokkos = false;

bool kokkos_has_ended() {
#if KOKKOS_VERSION >= 30700
  return Kokkos::is_finalized();
#else
  return we_started_kokkos && !Kokkos::is_initialized();
#endif
}

void require_running(const char* call) {
  require(Kokkos::is_initialized(), call, ": Kokkos is not running; see keyfold_initialize");
}

class Options {
public:
  Options(const char* call, const keyfold_option* options, int count,
          std::initializer_list<int> known)
      : call_(call) {
    require(count >= 0, call, ": option_count is ", count, ", but must be at least 0");
    require(count == 0 || options != nullptr, call, ": options is NULL, but option_count is ",
            count);
    options_ = {options, static_cast<std::size_t>(count)};
    for (const keyfold_option& option : options_)
      require(std::ranges::find(known, option.name) != known.end(), call, ": it takes no option ",
              Spelled{option.name});
  }

  std::vector<std::int64_t> all(int name) const {
    std::vector<std::int64_t> values;
    for (const keyfold_option& option : options_)
      if (option.name == name)
        values.push_back(option.value);
    return values;
  }

  std::optional<std::int64_t> one(int name) const {
    const auto values = all(name);
    require(values.size() < 2, call_, ": option ", Spelled{name}, " is given ", values.size(),
            " times");
    return values.empty() ? std::nullopt : std::optional(values.front());
  }

  bool is_set(int name) const {
    const std::int64_t value = one(name).value_or(0);
    require(value == 0 || value == 1, call_, ": option ", Spelled{name}, " is ", value,
            ", but must be 0 or 1");
    return value == 1;
  }

private:
  const char* call_;
  std::span<const keyfold_option> options_;
};

template <class T>
void hand_over(std::unique_ptr<T> handle, T** out) {
  ++live_handles;
  *out = handle.release();
}

template <class T>
void destroy(T* handle) {
  if (handle == nullptr)
    return;
  --live_handles;
  if (Kokkos::is_initialized()) // else Kokkos would end the program for freeing its views
    delete handle;
}

#ifdef KEYFOLD_C_HAS_MPI
MPI_Comm communicator_of(const char* call, std::int64_t handle) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  require(started != 0 && ended == 0, call, ": it is given a communicator, but MPI is not running");
  const MPI_Comm comm = MPI_Comm_f2c(static_cast<MPI_Fint>(handle));
  require(comm != MPI_Comm{} && static_cast<MPI_Fint>(handle) == handle, call, ": ", handle,
          " is not what MPI_Comm_c2f gives for a communicator");
  return comm;
}
#endif

Grouping empty_runs([[maybe_unused]] const Place& place) {
#ifdef KEYFOLD_C_HAS_MPI
  if (place.comm)
    return mpi::Runs<Key>(*place.comm);
#endif
  return Runs<Key>();
}

Grouping empty_groups([[maybe_unused]] const Place& place, const GroupOptions<Key>& options) {
#ifdef KEYFOLD_C_HAS_MPI
  if (place.comm)
    return mpi::Groups<Key>(*place.comm, options);
#endif
  return Groups<Key>(options);
}

Grouping empty_segments([[maybe_unused]] const Place& place) {
#ifdef KEYFOLD_C_HAS_MPI
  if (place.comm)
    return mpi::Segments<>(*place.comm);
#endif
  return Segments<>();
}

template <class Plan>
concept HasKeys = requires(Plan plan) {
  plan.keys();
};

template <class Plan>
Runs<Key>::keys_view keys_of(const char* call, const Plan& plan) {
  if constexpr (HasKeys<Plan>)
    return plan.keys();
  else
    throw InvalidArgument(call + std::string(": segments have no keys"));
}

struct CopyKeys {
  const Key* keys;
  Table<Key> out;

  KOKKOS_FUNCTION void operator()(std::int64_t group) const { out(group, 0) = keys[group]; }
};

void update(const char* call, keyfold_plan& plan, const keyfold_array& array) {
  using Vector =
      Kokkos::View<const Key*, Kokkos::LayoutStride, Exec::memory_space, Kokkos::MemoryUnmanaged>;
  const char* const name = plan.has_keys ? "keys" : "offsets";
  plan.key_type = 0;
  Table<Key> table;
  plan.place.together([&] {
    const Argument argument(call, name, array, plan.place, plan.values_room, plan.base);
    require(argument.is_integer(), call, ": ", name, " must be int32 or int64, not floats");
    argument.require_vector();
    argument.load();
    table = argument.table<Key>();
  });
  const Vector keys(table.data(), Kokkos::LayoutStride(table.extent(0), table.stride(0)));
  try {
    std::visit([&](auto& grouping) { grouping.update(plan.place.exec, keys); }, plan.grouping);
  } catch (const InvalidArgument&) {
    (plan.has_keys ? blame_keys : blame_offsets)(call, plan, table);
    throw;
  }
  if (plan.has_keys)
    plan.rows = static_cast<std::int64_t>(keys.extent(0));
  else if (const auto* const segments = std::get_if<Segments<>>(&plan.grouping))
    plan.rows = segments->rows();
  detail::fence(plan.place.exec, call);
  plan.key_type = array.type;
}

/// `set_up(plan)` reads the options, and gives the plan an empty grouping.
int make_plan(const char* call, const keyfold_context* context, const keyfold_array& keys,
              keyfold_plan** out, const std::function<void(keyfold_plan&)>& set_up) {
  return guarded([&] {
    if (out != nullptr)
      *out = nullptr;
    require_usable(call, "context", context);
    std::unique_ptr<keyfold_plan> plan;
    context->place.together([&] {
      require(out != nullptr, call, ": plan is NULL");
      plan = std::make_unique<keyfold_plan>();
      plan->place = context->place;
      set_up(*plan);
    });
    update(call, *plan, keys);
    hand_over(std::move(plan), out);
  });
}

} // namespace

int record_failure() noexcept {
  const auto record = [](int status, const char* text) {
    std::snprintf(last_error.data(), last_error.size(), "%s", text);
    return status;
  };
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return record(KEYFOLD_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return record(KEYFOLD_FAILURE, error.what());
  } catch (...) {
    return record(KEYFOLD_FAILURE, "keyfold: an exception of unknown type");
  }
}

void require_usable(const char* call, const char* name, const Handle* handle) {
  require(handle != nullptr, call, ": ", name, " is NULL (not made, or destroyed)");
  require_running(call);
}

void require_planned(const char* call, const keyfold_plan* plan) {
  require_usable(call, "plan", plan);
  require(plan->key_type != 0, call, ": the plan's last update failed");
}

} // namespace keyfold::c

using namespace keyfold::c;

const char* keyfold_last_error() { return last_error.data(); }

int keyfold_initialize() {
  return guarded([] {
    const std::lock_guard lock(runtime_mutex);
    if (Kokkos::is_initialized())
      return;
    require(!kokkos_has_ended(), "keyfold_initialize: Kokkos has ended, and cannot start again");
    Kokkos::initialize();
    we_started_kokkos = true;
  });
}

int keyfold_finalize() {
  return guarded([] {
    const std::lock_guard lock(runtime_mutex);
    if (!we_started_kokkos || !Kokkos::is_initialized())
      return;
    const std::int64_t live = live_handles;
    require(live == 0, "keyfold_finalize: ", live, " contexts and plans have not been destroyed");
    Kokkos::finalize();
  });
}

int keyfold_context_create(const keyfold_option* options, int option_count,
                           keyfold_context** context) {
  const char* const call = "keyfold_context_create";
  return guarded([&] {
    require(context != nullptr, call, ": context is NULL");
    *context = nullptr;
    require_running(call);
    const Options given(call, options, option_count, {KEYFOLD_MPI_COMM, KEYFOLD_DEVICE_POINTERS});
    auto made = std::make_unique<keyfold_context>();
    const auto comm = given.one(KEYFOLD_MPI_COMM);
#ifdef KEYFOLD_C_HAS_MPI
    if (comm)
      made->place.comm.emplace(communicator_of(call, *comm));
#else
    require(!comm, call, ": this keyfold was built without MPI");
#endif
    made->place.together(
        [&] { made->place.device_pointers = given.is_set(KEYFOLD_DEVICE_POINTERS); });
    hand_over(std::move(made), context);
  });
}

int keyfold_find_runs(keyfold_context* context, keyfold_array keys, const keyfold_option* options,
                      int option_count, keyfold_plan** plan) {
  const char* const call = "keyfold_find_runs";
  return make_plan(call, context, keys, plan, [&](keyfold_plan& made) {
    const Options none(call, options, option_count, {});
    made.grouping = empty_runs(made.place);
  });
}

int keyfold_find_groups(keyfold_context* context, keyfold_array keys, const keyfold_option* options,
                        int option_count, keyfold_plan** plan) {
  const char* const call = "keyfold_find_groups";
  return make_plan(call, context, keys, plan, [&](keyfold_plan& made) {
    const Options given(call, options, option_count,
                        {KEYFOLD_DENSE, KEYFOLD_DROP_KEY, KEYFOLD_REPEATABLE, KEYFOLD_BASE});
    keyfold::GroupOptions<Key> chosen{.dense = given.one(KEYFOLD_DENSE),
                                      .drop = given.all(KEYFOLD_DROP_KEY),
                                      .repeatable = given.is_set(KEYFOLD_REPEATABLE)};
    made.base = given.is_set(KEYFOLD_BASE) && chosen.dense ? 1 : 0;
    made.dense = chosen.dense;
    made.dropped = chosen.drop;
    std::ranges::sort(made.dropped);
    for (Key& key : chosen.drop)
      key = static_cast<Key>(static_cast<std::uint64_t>(key) - made.base);
    made.grouping = empty_groups(made.place, chosen);
  });
}

int keyfold_make_segments(keyfold_context* context, keyfold_array offsets,
                          const keyfold_option* options, int option_count, keyfold_plan** plan) {
  const char* const call = "keyfold_make_segments";
  return make_plan(call, context, offsets, plan, [&](keyfold_plan& made) {
    made.base = Options(call, options, option_count, {KEYFOLD_BASE}).is_set(KEYFOLD_BASE) ? 1 : 0;
    made.has_keys = false;
    made.grouping = empty_segments(made.place);
  });
}

int keyfold_plan_update(keyfold_plan* plan, keyfold_array keys) {
  const char* const call = "keyfold_plan_update";
  return guarded([&] {
    require_usable(call, "plan", plan);
    update(call, *plan, keys);
  });
}

int keyfold_plan_size(const keyfold_plan* plan, int64_t* size) {
  const char* const call = "keyfold_plan_size";
  return guarded([&] {
    require_planned(call, plan);
    require(size != nullptr, call, ": size is NULL");
    *size = std::visit([](const auto& grouping) { return grouping.size(); }, plan->grouping);
  });
}

int keyfold_plan_keys(keyfold_plan* plan, keyfold_array out) {
  const char* const call = "keyfold_plan_keys";
  return guarded([&] {
    require_planned(call, plan);
    const auto keys =
        std::visit([&](const auto& any) { return keys_of(call, any); }, plan->grouping);
    const Argument argument(call, "out", out, plan->place, plan->out_room, plan->base);
    argument.require_vector();
    argument.require_fit_for(plan->key_type);
    require(argument.rows() == std::ssize(keys), call, ": out has ", argument.rows(),
            " rows, but the plan has ", keys.size(), " keys");
    const Table<Key> table = argument.table<Key>();
    keyfold::detail::launch_range("keyfold::c::copy_keys", plan->place.exec, argument.rows(),
                                  CopyKeys{keys.data(), table});
    argument.store(Narrowing::wrap);
  });
}

void keyfold_plan_destroy(keyfold_plan* plan) { destroy(plan); }

void keyfold_context_destroy(keyfold_context* context) { destroy(context); }
