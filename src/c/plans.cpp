// Making plans, and asking about them.

#include "c/argument.hpp"
#include "c/option_list.hpp"
#include "c/refusal.hpp"
#include "c/status.hpp"
#include "runtime/plans/arrays/convert.hpp"

#include <functional>

namespace keyfold::c {
namespace {

using Kind = keyfold_plan::Kind;
using KeyOptions = GroupOptions<std::int64_t>;

void update(const char* call, keyfold_plan& plan, const keyfold_array& array) {
  const char* const name = plan.has_keys() ? "keys" : "offsets";
  plan.key_type.reset();
  runtime::Array given;
  runtime::Array keys;
  plan.place.ranks.together([&] {
    const Argument argument(call, name, array, plan.place);
    require(is_integer(argument.type()), call, ": ", name, " must be int32 or int64, not floats");
    argument.require_vector();
    keys = given = argument.reach(plan.values, true);
    if (given.type != Scalar::int64 || plan.base != 0) {
      keys = runtime::packed_like(given, Scalar::int64, plan.keys_from_zero);
      runtime::convert(given, keys, -plan.base);
    }
  });
  try {
    plan.erased->update(keys);
  } catch (const InvalidArgument&) {
    (plan.has_keys() ? blame_keys : blame_offsets)(call, plan, keys);
    throw;
  }
  runtime::wait();
  plan.key_type = given.type;
}

/// `read_options(plan)` notes the caller's options, and returns those of the library.
int make_plan(const char* call, Kind kind, const keyfold_context* context,
              const keyfold_array& keys, keyfold_plan** out,
              const std::function<KeyOptions(keyfold_plan&)>& read_options) {
  return guarded([&] {
    if (out != nullptr)
      *out = nullptr;
    require_usable(call, "context", context);
    std::unique_ptr<keyfold_plan> plan;
    context->place.ranks.together([&] {
      require(out != nullptr, call, ": plan is NULL");
      plan = std::make_unique<keyfold_plan>();
      plan->place = context->place;
      plan->kind = kind;
      plan->erased = runtime::Plan::make(kind, plan->place.ranks, read_options(*plan));
    });
    update(call, *plan, keys);
    hand_over(std::move(plan), out);
  });
}

void copy_keys(const char* call, keyfold_plan& plan, const keyfold_array& given_out) {
  require(plan.has_keys(), call, ": segments have no keys");
  const Argument out(call, "out", given_out, plan.place);
  out.require_vector();
  out.require_type_of(plan.key_type.value());
  require(out.rows() == plan.erased->size(), call, ": out has ", out.rows(),
          " rows, but the plan has ", plan.erased->size(), " keys");
  const runtime::Array keys{
      const_cast<std::int64_t*>(plan.erased->keys()), Scalar::int64, out.layout().extents, {1, 1}};
  runtime::convert(keys, out.reach(plan.out, false), plan.base);
  plan.out.store();
  runtime::wait();
}

} // namespace
} // namespace keyfold::c

using namespace keyfold::c;

int keyfold_find_runs(keyfold_context* context, keyfold_array keys, const keyfold_option* options,
                      int option_count, keyfold_plan** plan) {
  const char* const call = "keyfold_find_runs";
  return make_plan(call, Kind::runs, context, keys, plan, [&](keyfold_plan& /*made*/) {
    const OptionList none(call, options, option_count, {});
    return KeyOptions{};
  });
}

int keyfold_find_groups(keyfold_context* context, keyfold_array keys, const keyfold_option* options,
                        int option_count, keyfold_plan** plan) {
  const char* const call = "keyfold_find_groups";
  return make_plan(call, Kind::groups, context, keys, plan, [&](keyfold_plan& made) {
    const OptionList given(call, options, option_count,
                           {KEYFOLD_DENSE, KEYFOLD_DROP_KEY, KEYFOLD_REPEATABLE, KEYFOLD_BASE});
    KeyOptions chosen{.dense = given.one(KEYFOLD_DENSE),
                      .drop = given.all(KEYFOLD_DROP_KEY),
                      .repeatable = given.is_set(KEYFOLD_REPEATABLE)};
    made.base = given.is_set(KEYFOLD_BASE) && chosen.dense ? 1 : 0;
    made.dense = chosen.dense;
    made.dropped = chosen.drop;
    std::ranges::sort(made.dropped);
    for (std::int64_t& key : chosen.drop)
      key = static_cast<std::int64_t>(static_cast<std::uint64_t>(key) - made.base);
    return chosen;
  });
}

int keyfold_make_segments(keyfold_context* context, keyfold_array offsets,
                          const keyfold_option* options, int option_count, keyfold_plan** plan) {
  const char* const call = "keyfold_make_segments";
  return make_plan(call, Kind::segments, context, offsets, plan, [&](keyfold_plan& made) {
    made.base =
        OptionList(call, options, option_count, {KEYFOLD_BASE}).is_set(KEYFOLD_BASE) ? 1 : 0;
    return KeyOptions{};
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
    *size = plan->erased->size();
  });
}

int keyfold_plan_keys(keyfold_plan* plan, keyfold_array out) {
  const char* const call = "keyfold_plan_keys";
  return guarded([&] {
    require_planned(call, plan);
    copy_keys(call, *plan, out);
  });
}

void keyfold_plan_destroy(keyfold_plan* plan) { destroy(plan); }
