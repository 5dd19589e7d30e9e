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
  REFUSES(keyfold_reduce(plan, values, out, last ? 0 : KEYFOLD_SUM, 0), "op is 0");
  REFUSES(keyfold_reduce(plan, values, out, KEYFOLD_SUM, last * KEYFOLD_EXCLUSIVE),
          "flags holds KEYFOLD_EXCLUSIVE");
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

/* No small number, no constant of another kind and no two joined pass for a constant. */
void test_mix_ups(Team team) {
  enum { TYPES = 4, OPERATORS = 7, FLAGS = 10, OPTIONS = 16, ALL = 24 };
  int numbers[ALL] = {
      KEYFOLD_INT32,        KEYFOLD_INT64,     KEYFOLD_FLOAT32,    KEYFOLD_FLOAT64,
      KEYFOLD_SUM,          KEYFOLD_MIN,       KEYFOLD_MAX,        KEYFOLD_ACCUMULATE,
      KEYFOLD_REPRODUCIBLE, KEYFOLD_EXCLUSIVE, KEYFOLD_MPI_COMM,   KEYFOLD_DEVICE_POINTERS,
      KEYFOLD_DENSE,        KEYFOLD_DROP_KEY,  KEYFOLD_REPEATABLE, KEYFOLD_BASE};
  const int32_t key = 0;
  double x = 1, y = 0;
  keyfold_context* const context = team.context;
  keyfold_plan* plan = NULL;
  for (int i = OPTIONS; i < ALL; ++i)
    numbers[i] = i - OPTIONS + 1;
  for (int i = 0; i < ALL; ++i) {
    for (int j = i; j < (i < OPTIONS ? OPTIONS : i + 1); ++j) {
      const int number = numbers[i] | numbers[j];
      const keyfold_option option = {number, 1};
      if (i != j || i >= TYPES)
        REFUSES(keyfold_find_runs(context, keyfold_vector(number, &key, 1), NULL, 0, &plan),
                "unknown type");
      if (i != j || i < TYPES || i >= OPERATORS)
        REFUSES(keyfold_reduce_many(context, &x, 1, 1, &y, number, 0), "op is");
      if (i < OPERATORS || j >= FLAGS)
        REFUSES(keyfold_reduce_many(context, &x, 1, 1, &y, KEYFOLD_SUM, number), "flags holds");
      if (i != j || i < FLAGS || i >= OPTIONS)
        REFUSES(keyfold_find_groups(context, ints(&key, 1), &option, 1, &plan), "no option");
    }
  }
  REFUSES(keyfold_reduce_many(context, &x, 1, 1, &y, KEYFOLD_SUM | KEYFOLD_REPRODUCIBLE, 0),
          "op is KEYFOLD_SUM | KEYFOLD_REPRODUCIBLE, but");
  REFUSES(keyfold_reduce_many(context, &x, 1, 1, &y, KEYFOLD_REPRODUCIBLE, KEYFOLD_SUM),
          "op is KEYFOLD_REPRODUCIBLE, but");
}

/* Errors give the numbers that the caller gave, in the caller's order. */
void test_wording(Team team) {
  const int last = team.rank + 1 == team.ranks;
  const keyfold_option options[3] = {{KEYFOLD_BASE, 1}, {KEYFOLD_DENSE, 3}, {KEYFOLD_DROP_KEY, 9}};
  const int32_t keys[2] = {9, last ? 4 : 1}, falling[2] = {5, last ? 2 : 5};
  double data[12] = {0};
  keyfold_context* const context = team.context;
  keyfold_plan* plan = NULL;

  REFUSES(keyfold_reduce_many(context, NULL, 2, 3, data, KEYFOLD_SUM, 0), "shape (2, 3)");
  REFUSES(keyfold_reduce_many(context, data, last ? -1 : 1, 3, data, KEYFOLD_SUM, 0), "n is -1");
  REFUSES(keyfold_find_groups(context, ints(keys, 2), options, 3, &plan),
          "keys holds 4, but dense is 3, which allows only keys from 1 to 3");
  REFUSES(keyfold_make_segments(context, ints(falling, 2), options, 1, &plan), "2 after 5");
  if (team.ranks > 1) {
    REFUSES(keyfold_make_segments(context, ints(falling + 1, 1), options, 1, &plan), "2 after 5");
    REFUSES(keyfold_reduce_many(context, data, 2 + last, 2, data, KEYFOLD_SUM, 0), "n = 3");
  }

  keyfold_array values = keyfold_matrix(KEYFOLD_FLOAT64, data, 3, 2);
  keyfold_array out = keyfold_matrix(KEYFOLD_FLOAT64, data + 6, 3, 1);
  values.axis = out.axis = 1;
  SUCCEEDS(keyfold_find_runs(context, ints(keys, 2), NULL, 0, &plan));
  REFUSES(keyfold_scan(plan, values, out, KEYFOLD_SUM, 0), "(3, 1), but must have shape (3, 2)");
  REFUSES(keyfold_broadcast(plan, values, out, 0), "out has 1 along axis 1");
  keyfold_plan_destroy(plan);
}
