// Plans of shared ids, and the gather-scatter on them.

#include "runtime/plans/ranks/shared_ids.hpp"

#include "c/handles.hpp"
#include "c/operation.hpp"
#include "c/option_list.hpp"
#include "c/status.hpp"
#include "runtime/plans/arrays/convert.hpp"

struct keyfold_shared_ids : keyfold::c::CallResources {
  std::optional<keyfold::runtime::SharedIds> erased;
};

namespace keyfold::c {
namespace {

void find_shared(const char* call, const keyfold_context* context, const keyfold_array& ids,
                 const keyfold_option* options, int option_count, keyfold_shared_ids** plan) {
  if (plan != nullptr)
    *plan = nullptr;
  require_usable(call, "context", context);
  auto made = std::make_unique<keyfold_shared_ids>();
  made->place = context->place;
  std::vector<std::int64_t> drop;
  runtime::DeviceBuffer room;
  runtime::Array wide;
  made->place.ranks.together([&] {
    require(plan != nullptr, call, ": plan is NULL");
    drop = OptionList(call, options, option_count, {KEYFOLD_DROP_KEY}).all(KEYFOLD_DROP_KEY);
    const Argument given(call, "ids", ids, made->place);
    require(is_integer(given.type()), call, ": ids must be int32 or int64, not floats");
    given.require_vector();
    const runtime::Array reached = given.reach(made->values, true);
    wide = runtime::packed_like(reached, Scalar::int64, room);
    runtime::convert(reached, wide);
  });
  made->erased.emplace(made->place.ranks, wide, drop);
  hand_over(std::move(made), plan);
}

void begin_gather_scatter(const char* call, keyfold_shared_ids* plan, const keyfold_array& given,
                          const GivenOperation& operation) {
  require_usable(call, "plan", plan);
  plan->erased->begin(call, [&] {
    const Argument values(call, "values", given, plan->place);
    require_flags(call, operation.flags, KEYFOLD_REPRODUCIBLE);
    const runtime::Op op = read_op(call, operation.op);
    require(can_gather_scatter(op, values.type()), call, ": op is ", Spelled{operation.op},
            ", but must be KEYFOLD_SUM, KEYFOLD_PRODUCT, KEYFOLD_MIN, KEYFOLD_MAX or, for floats, "
            "KEYFOLD_MEAN");
    const runtime::ReducerRequest request =
        read_operation(call, operation, false, values, values).request;
    values.require_distinct_items();
    if (values.rows() != plan->erased->rows())
      throw InvalidArgument(detail::concatenate(call, ": ids has ", plan->erased->rows(),
                                                " rows, but values has ", values.rows(), " along ",
                                                values.axis_in_words()));
    return runtime::GatherScatterArguments{values.reach(plan->values, true), op,
                                           request.reproducible};
  });
}

void wait_for_gather_scatter(const char* call, keyfold_shared_ids* plan) {
  require_usable(call, "plan", plan);
  require(plan->erased->wait(), call, ": no gather-scatter has been begun on this plan");
  plan->values.store();
  runtime::wait();
}

} // namespace
} // namespace keyfold::c

using namespace keyfold::c;

int keyfold_find_shared(keyfold_context* context, keyfold_array ids, const keyfold_option* options,
                        int option_count, keyfold_shared_ids** plan) {
  return guarded(
      [&] { find_shared("keyfold_find_shared", context, ids, options, option_count, plan); });
}

int keyfold_gather_scatter(keyfold_shared_ids* plan, keyfold_array values, int op, int flags) {
  const char* const call = "keyfold_gather_scatter";
  return guarded([&] {
    begin_gather_scatter(call, plan, values, {op, flags});
    wait_for_gather_scatter(call, plan);
  });
}

int keyfold_gather_scatter_begin(keyfold_shared_ids* plan, keyfold_array values, int op,
                                 int flags) {
  return guarded([&] {
    begin_gather_scatter("keyfold_gather_scatter_begin", plan, values, {op, flags});
  });
}

int keyfold_gather_scatter_wait(keyfold_shared_ids* plan) {
  return guarded([&] { wait_for_gather_scatter("keyfold_gather_scatter_wait", plan); });
}

int keyfold_shared_ids_size(const keyfold_shared_ids* plan, int64_t* size) {
  const char* const call = "keyfold_shared_ids_size";
  return guarded([&] {
    require_usable(call, "plan", plan);
    require(size != nullptr, call, ": size is NULL");
    *size = plan->erased->size();
  });
}

void keyfold_shared_ids_destroy(keyfold_shared_ids* plan) { destroy(plan); }
