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

/* The manual quotes this. */
void test_centres_of_mass(Team team) {
  const int32_t molecule[3] = {team.rank, team.rank, team.rank};
  const double x[3] = {99, 3, NAN}, mass[3] = {1, 3, 1};
  double centre = 0;
  keyfold_plan* molecules = NULL;
  SUCCEEDS(keyfold_find_runs(team.context, ints(molecule, 3), NULL, 0, &molecules));
  const keyfold_array positions = doubles(x, 3), centres = doubles(&centre, 1);

  const keyfold_array weights = keyfold_vector(KEYFOLD_FLOAT64, mass, 3);
  const keyfold_option options[] = {keyfold_array_option(KEYFOLD_WEIGHTS, &weights),
                                    keyfold_real_option(KEYFOLD_PERIOD, 100.0)};
  const int status = keyfold_reduce_with(molecules, positions, centres, KEYFOLD_MEAN,
                                         KEYFOLD_SKIP_NAN, options, 2);
  SUCCEEDS(status);
  EXPECT(centre == 2);
  keyfold_plan_destroy(molecules);
}

/* The manual quotes this. */
void test_quartiles(Team team) {
  const int32_t station[5] = {team.rank, team.rank, team.rank, team.rank, team.rank};
  const double rain[5] = {9, 1, 4, 0, 2};
  double quartiles[1][2];
  keyfold_plan* stations = NULL;
  SUCCEEDS(keyfold_find_runs(team.context, ints(station, 5), NULL, 0, &stations));
  const keyfold_array values = doubles(rain, 5);
  const int groups = 1;

  const keyfold_option options[] = {keyfold_real_option(KEYFOLD_FRACTION, 0.25),
                                    keyfold_real_option(KEYFOLD_FRACTION, 0.75)};
  const keyfold_array out = keyfold_matrix(KEYFOLD_FLOAT64, quartiles, groups, 2);
  const int status = keyfold_reduce_with(stations, values, out, KEYFOLD_QUANTILE, 0, options, 2);
  SUCCEEDS(status);
  EXPECT(quartiles[0][0] == 1 && quartiles[0][1] == 4);
  keyfold_plan_destroy(stations);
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

/* Options that an operator does not take, or that were not made as their kind must be. */
void test_operator_refusals(Team team) {
  const int last = team.rank + 1 == team.ranks;
  double data[5] = {1, 2, 3, 4, 0};
  int32_t count = 0;
  const keyfold_array values = doubles(data, 2), out = doubles(data + 4, 1);
  const keyfold_array weights = doubles(data + 2, 2), too_few = doubles(data + 2, last ? 1 : 2);
  const keyfold_option weigh = keyfold_array_option(KEYFOLD_WEIGHTS, &weights);
  const keyfold_option period = keyfold_real_option(KEYFOLD_PERIOD, 10), ddof = {KEYFOLD_DDOF, 1};
  const keyfold_option with = keyfold_array_option(KEYFOLD_WITH, &weights);
  const keyfold_option half = keyfold_real_option(KEYFOLD_FRACTION, 0.5);
  const struct {
    int op, flags, option_count;
    keyfold_option options[2];
    const char* cause;
  } cases[] = {
      {KEYFOLD_MIN, 0, 1, {weigh}, "KEYFOLD_MIN takes no KEYFOLD_WEIGHTS"},
      {KEYFOLD_MEAN, 0, 1, {ddof}, "KEYFOLD_MEAN takes no KEYFOLD_DDOF"},
      {KEYFOLD_SUM, 0, 1, {period}, "KEYFOLD_SUM takes no KEYFOLD_PERIOD"},
      {KEYFOLD_SUM, 0, 1, {{KEYFOLD_BASE, 1}}, "KEYFOLD_SUM takes no KEYFOLD_BASE"},
      {KEYFOLD_SUM, 0, 1, {{KEYFOLD_DENSE, 1}}, "no option KEYFOLD_DENSE"},
      {KEYFOLD_MEAN, KEYFOLD_ACCUMULATE, 0, {ddof}, "KEYFOLD_MEAN takes no KEYFOLD_ACCUMULATE"},
      {KEYFOLD_VAR, 0, 2, {weigh, ddof}, "must be 0 for weighted"},
      {KEYFOLD_MEAN, KEYFOLD_REPRODUCIBLE, 1, {period}, "cannot be reproducible"},
      {KEYFOLD_PRODUCT, KEYFOLD_REPRODUCIBLE, 0, {ddof}, "cannot be reproducible"},
      {KEYFOLD_MEAN, 0, 1, {{KEYFOLD_PERIOD, 0}}, "finite and above 0"},
      {KEYFOLD_MEAN, 0, 1, {{KEYFOLD_PERIOD, 100}}, "keyfold_real_option"},
      {KEYFOLD_SUM, 0, 1, {{KEYFOLD_REPLACE_NAN, -1}}, "keyfold_real_option"},
      {KEYFOLD_SUM, KEYFOLD_SKIP_NAN, 1, {{KEYFOLD_REPLACE_NAN, 0}}, "both skipped and replaced"},
      {KEYFOLD_SUM, 0, 1, {{KEYFOLD_WEIGHTS, 1}}, "keyfold_array_option"},
      {KEYFOLD_SUM, 0, 1, {keyfold_array_option(KEYFOLD_WEIGHTS, NULL)}, "keyfold_array_option"},
      {KEYFOLD_SUM, 0, 1, {keyfold_array_option(KEYFOLD_WEIGHTS, &too_few)}, "weights has 1 row"},
      {KEYFOLD_MAX, 0, 1, {{KEYFOLD_PLACES, 2}}, "KEYFOLD_MAX takes no KEYFOLD_PLACES"},
      {KEYFOLD_TOP, 0, 1, {{KEYFOLD_PLACES, !last}}, "is 0, but must be from 1 to 1024"},
      {KEYFOLD_TOP, 0, 1, {{KEYFOLD_PLACES, 1025}}, "is 1025, but must be from 1 to 1024"},
      {KEYFOLD_TOP, 0, 1, {{KEYFOLD_PLACES, 2}}, "out has 1 row, but must have shape (1, 2)"},
      {KEYFOLD_TOP, 0, 1, {half}, "KEYFOLD_TOP takes no KEYFOLD_FRACTION"},
      {KEYFOLD_QUANTILE, 0, 2, {half, half}, "must have shape (1, 2)"},
      {KEYFOLD_QUANTILE, 0, 1, {keyfold_real_option(KEYFOLD_FRACTION, 1 + last)}, "is 2, but must"},
      {KEYFOLD_QUANTILE, 0, 1, {{KEYFOLD_FRACTION, 1}}, "keyfold_real_option"},
      {KEYFOLD_QUANTILE, 0, 1, {weigh}, "KEYFOLD_QUANTILE takes no KEYFOLD_WEIGHTS"},
      {KEYFOLD_COV, 0, !last, {with}, "KEYFOLD_COV needs a second operand"},
      {KEYFOLD_COV, 0, 1, {keyfold_array_option(KEYFOLD_WITH, &too_few)}, "operand has 1 row"},
      {KEYFOLD_CORR, 0, 2, {with, ddof}, "KEYFOLD_CORR takes no KEYFOLD_DDOF"},
      {KEYFOLD_CORR, 0, 2, {with, weigh}, "KEYFOLD_CORR takes no KEYFOLD_WEIGHTS"},
      {KEYFOLD_VAR, 0, 1, {with}, "KEYFOLD_VAR takes no KEYFOLD_WITH"},
      {KEYFOLD_NUNIQUE, 0, 0, {ddof}, "for KEYFOLD_NUNIQUE must be int32 or int64"},
      {KEYFOLD_COUNT, 0, 0, {ddof}, "for KEYFOLD_COUNT must be int32 or int64"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    REFUSES(keyfold_reduce_lines_with(team.context, values, out, cases[i].op, cases[i].flags,
                                      cases[i].options, cases[i].option_count),
            cases[i].cause);
  REFUSES(keyfold_reduce_lines(team.context, values, ints(&count, 1), KEYFOLD_STD, 0),
          "for KEYFOLD_STD must be float32 or float64");
  REFUSES(keyfold_reduce_lines_with(team.context, values, doubles(data + 3, 1), KEYFOLD_SUM,
                                    KEYFOLD_ACCUMULATE, &weigh, 1),
          "out overlaps weights");
  if (team.ranks > 1) {
    REFUSES(
        keyfold_reduce_lines(team.context, values, out, last ? KEYFOLD_QUANTILE : KEYFOLD_SUM, 0),
        "but rank 0 has sum");
    const keyfold_option fraction = keyfold_real_option(KEYFOLD_FRACTION, last);
    REFUSES(keyfold_reduce_lines_with(team.context, values, out, KEYFOLD_QUANTILE, 0, &fraction, 1),
            "quantile");
  }
  EXPECT(data[4] == 0 && count == 0);
}

void test_sparse_refusals(Team team) {
  const keyfold_option base = {KEYFOLD_BASE, 1};
  int32_t offsets[4], indices[3];
  double stored[3] = {1, 2, 4}, sums[2] = {0, 0};
  keyfold_sparse matrix = {ints(offsets, 4), ints(indices, 3), doubles(stored, 3), 2, 0};
  const keyfold_array out = doubles(sums, 2);
  keyfold_context* const context = team.context;
  if (team.ranks > 1) {
    REFUSES(keyfold_reduce_sparse(context, NULL, matrix, out, KEYFOLD_SUM, 0, NULL, 0),
            "works in one process");
    return;
  }
  const struct {
    int32_t offsets[4], indices[3];
    int op;
    const char* cause;
  } cases[] = {
      {{0, 1, 2, 3}, {1, 2, 1}, KEYFOLD_SUM, "from 0 to 3, but for 3 entries must run from 1 to 4"},
      {{1, 2, 3, 5}, {1, 2, 1}, KEYFOLD_SUM, "from 1 to 5"},
      {{1, INT32_MAX, 3, 4}, {1, 2, 1}, KEYFOLD_SUM, "offsets holds 3 after 2147483647"},
      {{1, -9, 3, 4}, {1, 2, 1}, KEYFOLD_SUM, "offsets holds -9 after 1"},
      {{1, 3, 3, 4}, {1, 2, 3}, KEYFOLD_SUM, "indices holds 3 in row 3, but there are 2 columns"},
      {{1, 3, 3, 4}, {0, 2, 1}, KEYFOLD_SUM, "indices holds 0 in row 1"},
      {{1, 3, 3, 4}, {1, 2, 1}, KEYFOLD_QUANTILE, "KEYFOLD_QUANTILE takes no sparse matrix"},
      {{1, 3, 3, 4}, {1, 2, 1}, KEYFOLD_ARGTOP, "KEYFOLD_ARGTOP takes no sparse matrix"},
      {{1, 3, 3, 4}, {1, 2, 1}, KEYFOLD_COV, "KEYFOLD_COV takes no sparse matrix"},
      {{1, 1, 4, 4}, {2, 1, 2}, KEYFOLD_MEAN, "indices holds 2 twice in row 2"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    memcpy(offsets, cases[i].offsets, sizeof offsets);
    memcpy(indices, cases[i].indices, sizeof indices);
    REFUSES(keyfold_reduce_sparse(context, NULL, matrix, out, cases[i].op, 0, &base, 1),
            cases[i].cause);
  }
  SUCCEEDS(keyfold_reduce_sparse(context, NULL, matrix, out, KEYFOLD_SUM, 0, &base, 1));
  EXPECT(sums[0] == 2 && sums[1] == 5);

  keyfold_sparse bad[6] = {matrix, matrix, matrix, matrix, matrix, matrix};
  const char* const causes[6] = {"offsets is empty", "not floats", "values has 2 rows",
                                 "columns is -1",    "has axis 2", "must have 3 rows"};
  bad[0].offsets = ints(NULL, 0);
  bad[1].indices = matrix.values;
  bad[2].values = doubles(stored, 2);
  bad[3].columns = -1;
  bad[4].axis = 2;
  bad[5].axis = 1;
  for (int i = 0; i < 6; ++i)
    REFUSES(keyfold_reduce_sparse(context, NULL, bad[i], out, KEYFOLD_SUM, 0, &base, 1), causes[i]);
  const keyfold_option weigh = keyfold_array_option(KEYFOLD_WEIGHTS, &matrix.values);
  REFUSES(keyfold_reduce_sparse(context, NULL, matrix, out, KEYFOLD_SUM, 0, &weigh, 1),
          "a sparse matrix takes no KEYFOLD_WEIGHTS");
  keyfold_plan* plan = NULL;
  SUCCEEDS(keyfold_find_groups(context, ints(indices, 2), NULL, 0, &plan));
  REFUSES(keyfold_reduce_sparse(context, plan, matrix, out, KEYFOLD_SUM, 0, &base, 1),
          "keys has 2 rows, but the matrix has 3 along axis 0");
  keyfold_plan_destroy(plan);
}

/* A running sum of float32 is rounded once, even where the ranks' parts cancel. */
void test_scan_rounding(Team team) {
  const int32_t keys[3] = {7, 7, 7};
  float x[3] = {team.rank == 0 ? 0x1p30F : 0, 1, team.rank + 1 == team.ranks ? -0x1p30F : 0};
  keyfold_plan* plan = NULL;
  const keyfold_array values = keyfold_vector(KEYFOLD_FLOAT32, x, 3);
  SUCCEEDS(keyfold_find_groups(team.context, ints(keys, 3), NULL, 0, &plan));
  SUCCEEDS(keyfold_scan(plan, values, values, KEYFOLD_SUM, 0));
  EXPECT(x[2] == (team.rank + 1 == team.ranks ? (float)team.ranks : 0x1p30F));
  keyfold_plan_destroy(plan);
}

/* More lines than are reduced at a time, apart from their results and under them. */
void test_many_lines(Team team) {
  enum { LINES = 300000 };
  static double vectors[LINES][3], results[LINES];
  for (int line = 0; line < LINES; ++line)
    for (int row = 0; row < 3; ++row)
      vectors[line][row] = line - (line + row) % 3;
  SUCCEEDS(keyfold_reduce_many(team.context, *vectors, LINES, 3, results, KEYFOLD_MEAN, 0));
  for (int line = 0; line < LINES; ++line)
    EXPECT(results[line] == line - 1);
  const keyfold_array lines = {vectors, KEYFOLD_FLOAT64, 1, {LINES, 3}, {3, 1}};
  const keyfold_option with = keyfold_array_option(KEYFOLD_WITH, &lines);
  SUCCEEDS(keyfold_reduce_lines_with(team.context, lines, doubles(results, LINES), KEYFOLD_CORR, 0,
                                     &with, 1));
  for (int line = 0; line < LINES; ++line)
    EXPECT(fabs(results[line] - 1) < 1e-9);
  double* const last_third = vectors[LINES / 3 * 2];
  SUCCEEDS(keyfold_reduce_many(team.context, *vectors, LINES, 3, last_third, KEYFOLD_MAX, 0));
  memcpy(results, last_third, sizeof results);
  for (int line = 0; line < LINES; ++line)
    EXPECT(results[line] == line);
}

/* No small number, no constant of another kind and no two joined pass for a constant. */
void test_mix_ups(Team team) {
  enum { TYPES = 4, OPERATORS = 27, FLAGS = 31, OPTIONS = 44, ALL = 52 };
  int numbers[ALL] = {KEYFOLD_INT32,      KEYFOLD_INT64,        KEYFOLD_FLOAT32,
                      KEYFOLD_FLOAT64,    KEYFOLD_SUM,          KEYFOLD_MIN,
                      KEYFOLD_MAX,        KEYFOLD_PRODUCT,      KEYFOLD_FIRST,
                      KEYFOLD_LAST,       KEYFOLD_MEAN,         KEYFOLD_VAR,
                      KEYFOLD_STD,        KEYFOLD_ARGMIN,       KEYFOLD_ARGMAX,
                      KEYFOLD_COUNT,      KEYFOLD_NONZERO,      KEYFOLD_ALL,
                      KEYFOLD_ANY,        KEYFOLD_TOP,          KEYFOLD_BOTTOM,
                      KEYFOLD_ARGTOP,     KEYFOLD_ARGBOTTOM,    KEYFOLD_COV,
                      KEYFOLD_CORR,       KEYFOLD_QUANTILE,     KEYFOLD_NUNIQUE,
                      KEYFOLD_ACCUMULATE, KEYFOLD_REPRODUCIBLE, KEYFOLD_EXCLUSIVE,
                      KEYFOLD_SKIP_NAN,   KEYFOLD_MPI_COMM,     KEYFOLD_DEVICE_POINTERS,
                      KEYFOLD_DENSE,      KEYFOLD_DROP_KEY,     KEYFOLD_REPEATABLE,
                      KEYFOLD_BASE,       KEYFOLD_WEIGHTS,      KEYFOLD_REPLACE_NAN,
                      KEYFOLD_DDOF,       KEYFOLD_PERIOD,       KEYFOLD_PLACES,
                      KEYFOLD_FRACTION,   KEYFOLD_WITH};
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
    REFUSES(keyfold_reduce_many(context, data, 2, 2, data + 6, last ? KEYFOLD_MAX : KEYFOLD_SUM, 0),
            "but rank 0 has sum");
  }

  keyfold_array values = keyfold_matrix(KEYFOLD_FLOAT64, data, 3, 2);
  keyfold_array out = keyfold_matrix(KEYFOLD_FLOAT64, data + 6, 3, 1);
  values.axis = out.axis = 1;
  SUCCEEDS(keyfold_find_runs(context, ints(keys, 2), NULL, 0, &plan));
  REFUSES(keyfold_scan(plan, values, out, KEYFOLD_SUM, 0), "(3, 1), but must have shape (3, 2)");
  REFUSES(keyfold_broadcast(plan, values, out, 0), "out has 1 along axis 1");
  keyfold_plan_destroy(plan);
}
