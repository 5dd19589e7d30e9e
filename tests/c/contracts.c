#include "c/support.h"

#include <math.h>

static keyfold_array doubles(const double* data, int rows) {
  return keyfold_vector(KEYFOLD_FLOAT64, data, rows);
}

static keyfold_array ints(const int32_t* data, int rows) {
  return keyfold_vector(KEYFOLD_INT32, data, rows);
}

void test_corners(Team team) {
  double vectors[6] = {1, 2, 3, 10, 20, 30};
  SUCCEEDS(keyfold_reduce_many(team.context, vectors, 2, 3, vectors, KEYFOLD_SUM, 0));
  EXPECT(vectors[0] == 6 * team.ranks && vectors[1] == 60 * team.ranks && vectors[2] == 3);
  SUCCEEDS(keyfold_reduce_many(team.context, NULL, 2, 0, vectors, KEYFOLD_MAX, 0));
  EXPECT(vectors[0] == -INFINITY && vectors[1] == -INFINITY);
  SUCCEEDS(keyfold_reduce_many(team.context, NULL, 0, 5, NULL, KEYFOLD_MAX, 0));

  const double cancelling[3] = {1e17, 1, -1e17}, with_nan[3] = {1, NAN, 0};
  double result = 0;
  SUCCEEDS(keyfold_reduce_many(team.context, cancelling, 1, 3, &result, KEYFOLD_SUM,
                               KEYFOLD_REPRODUCIBLE));
  EXPECT(result == team.ranks);
  SUCCEEDS(keyfold_reduce_many(team.context, with_nan, 1, 3, &result, KEYFOLD_MIN, 0));
  EXPECT(isnan(result));

  const int32_t large[2] = {INT32_MAX, INT32_MAX};
  int32_t wrapped = 0;
  SUCCEEDS(keyfold_reduce_lines(team.context, ints(large, 2), ints(&wrapped, 1), KEYFOLD_SUM, 0));
  EXPECT(wrapped == -2 * team.ranks);
}

/* Where it can, only the last rank is at fault, and all must say so. */
void test_refusals(Team team) {
  const int last = team.rank + 1 == team.ranks;
  const int32_t keys[2] = {2 * team.rank, 2 * team.rank + 1};
  const keyfold_option unknown = {99, 0}, base = {KEYFOLD_BASE, 2};
  const keyfold_option dense[2] = {{KEYFOLD_DENSE, 2 * team.ranks}, {KEYFOLD_DENSE, 1}};
  double data[4] = {1, 2, 0, 0};
  const keyfold_array values = doubles(data, 2), out = doubles(data + 2, 2);
  keyfold_context* const context = team.context;
  keyfold_plan* plan = NULL;

  REFUSES(keyfold_find_runs(NULL, ints(keys, 2), NULL, 0, &plan), "context is NULL");
  REFUSES(keyfold_find_runs(context, ints(keys, 2), NULL, 0, last ? NULL : &plan), "plan is NULL");
  REFUSES(keyfold_find_runs(context, last ? values : ints(keys, 2), NULL, 0, &plan), "not floats");
  REFUSES(keyfold_find_runs(context, ints(keys, 2), &unknown, last, &plan), "no option 99");
  REFUSES(keyfold_find_groups(context, ints(keys, 2), dense, 1 + last, &plan), "given 2 times");
  REFUSES(keyfold_make_segments(context, ints(keys, 2), &base, last, &plan), "must be 0 or 1");
  EXPECT(plan == NULL);

  SUCCEEDS(keyfold_find_runs(context, ints(keys, 2), NULL, 0, &plan));
  keyfold_array bad[8] = {values, values, values, values, values, values, values, values};
  const char* const causes[8] = {"unknown type 0", "axis 2",        "extent -1",
                                 "stride 0",       "is NULL",       "than any memory",
                                 "has 1 along",    "input is int64"};
  bad[0].type = 0;
  bad[1].axis = 2;
  bad[2].extents[0] = -1;
  bad[3].strides[0] = 0;
  bad[4].data = NULL;
  bad[5].strides[0] = INT64_MAX;
  bad[6].extents[0] = 1;
  bad[7].type = KEYFOLD_INT64;
  for (int i = 0; i < 8; ++i)
    REFUSES(keyfold_reduce(plan, last ? bad[i] : values, out, KEYFOLD_SUM, 0), causes[i]);
  REFUSES(keyfold_reduce(plan, values, last ? values : out, KEYFOLD_SUM, 0), "overlaps");
  REFUSES(keyfold_reduce(plan, values, out, last ? 0 : KEYFOLD_SUM, 0), "no operator");
  REFUSES(keyfold_reduce(plan, values, out, KEYFOLD_SUM, last * KEYFOLD_EXCLUSIVE), "flags 4");
  REFUSES(keyfold_scan(plan, values, out, KEYFOLD_SUM, KEYFOLD_REPRODUCIBLE), "reproducible");
  REFUSES(keyfold_reduce_lines(context, values, out, KEYFOLD_SUM, 0), "out has 2 items");
  REFUSES(keyfold_plan_keys(plan, ints(keys, 1)), "the plan has 2 keys");
  REFUSES(keyfold_reduce(NULL, values, out, KEYFOLD_SUM, 0), "plan is NULL");
  EXPECT(data[2] == 0 && data[3] == 0);
  keyfold_plan_destroy(plan);

  const int32_t outside = last ? 1000 : 0;
  SUCCEEDS(keyfold_find_groups(context, ints(keys, 2), dense, 1, &plan));
  REFUSES(keyfold_plan_update(plan, ints(&outside, 1)), "1000");
  REFUSES(keyfold_reduce(plan, values, out, KEYFOLD_SUM, 0), "last update failed");
  SUCCEEDS(keyfold_plan_update(plan, ints(keys, 2)));
  SUCCEEDS(keyfold_reduce(plan, values, out, KEYFOLD_SUM, 0));
  EXPECT(data[2] == 1 && data[3] == 2);
  keyfold_plan_destroy(plan);
  keyfold_plan_destroy(NULL);
}
