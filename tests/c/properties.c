/* Every verb, grouping, operator, type and layout against plain loops. All ranks draw the same
 * whole input, and each hands keyfold its own rows. */

#include "c/support.h"

#include <math.h>

enum { MOST_ROWS = 3000, MOST_LINES = 3, GUARD = 77 };
enum { RUNS, GROUPS, DENSE, SEGMENTS };

static const int types[] = {KEYFOLD_INT32, KEYFOLD_INT64, KEYFOLD_FLOAT32, KEYFOLD_FLOAT64};
static const int operators[] = {KEYFOLD_SUM, KEYFOLD_MIN, KEYFOLD_MAX};

static int draw(int end) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int)((state >> 33) % (uint64_t)end);
}

static int64_t span_of(keyfold_array a) { return (a.extents[0] + 1) * (a.extents[1] + 1) * 2; }

static int64_t place_of(keyfold_array a, int row, int line) {
  return row * a.strides[a.axis] + line * a.strides[1 - a.axis];
}

static double get(keyfold_array a, int64_t at) {
  return a.type == KEYFOLD_INT32     ? (double)((int32_t*)a.data)[at]
         : a.type == KEYFOLD_INT64   ? (double)((int64_t*)a.data)[at]
         : a.type == KEYFOLD_FLOAT32 ? (double)((float*)a.data)[at]
                                     : ((double*)a.data)[at];
}

static void set(keyfold_array a, int64_t at, double value) {
  if (a.type == KEYFOLD_INT32)
    ((int32_t*)a.data)[at] = (int32_t)value;
  else if (a.type == KEYFOLD_INT64)
    ((int64_t*)a.data)[at] = (int64_t)value;
  else if (a.type == KEYFOLD_FLOAT32)
    ((float*)a.data)[at] = (float)value;
  else
    ((double*)a.data)[at] = value;
}

/* In any order of axes, perhaps with gaps, and full of GUARD. */
static keyfold_array new_array(int type, int rows, int lines) {
  keyfold_array a = keyfold_matrix(type, NULL, rows, lines);
  const int tight = draw(2);
  a.axis = draw(2);
  a.extents[a.axis] = rows;
  a.extents[1 - a.axis] = lines;
  a.strides[tight] = 1 + draw(2);
  a.strides[1 - tight] = a.strides[tight] * (a.extents[tight] + draw(2));
  a.data = malloc(8 * (size_t)span_of(a));
  for (int64_t at = 0; at < span_of(a); ++at)
    set(a, at, GUARD);
  return a;
}

/* One of those arrays, where the context expects it. */
static keyfold_array given(Team team, keyfold_array a) {
  if (team.device_pointers)
    a.data = copy_to_device(a.data, 8 * (size_t)span_of(a));
  return a;
}

static keyfold_array copy_of(int type, double (*whole)[MOST_LINES], int first, int end, int lines) {
  const keyfold_array a = new_array(type, end - first, lines);
  for (int row = first; row < end; ++row)
    for (int line = 0; line < lines; ++line)
      set(a, place_of(a, row - first, line), whole[row][line]);
  return a;
}

/* Also that nothing else was written. Frees the array. */
static void expect_rows(keyfold_array a, double (*whole)[MOST_LINES], int first) {
  for (int row = 0; row < a.extents[a.axis]; ++row) {
    for (int line = 0; line < a.extents[1 - a.axis]; ++line) {
      EXPECT(get(a, place_of(a, row, line)) == whole[first + row][line]);
      set(a, place_of(a, row, line), GUARD);
    }
  }
  for (int64_t at = 0; at < span_of(a); ++at)
    EXPECT(get(a, at) == GUARD);
  free(a.data);
}

static double identity(int op, int type) {
  const double most = type == KEYFOLD_INT32 ? 0x1p31 : type == KEYFOLD_INT64 ? 0x1p63 : INFINITY;
  return op == KEYFOLD_SUM ? 0 : op == KEYFOLD_MIN ? most - 1 : -most;
}

static double combine(int op, double a, double b) {
  return op == KEYFOLD_SUM ? a + b : (op == KEYFOLD_MIN) == (b < a) ? b : a;
}

static double keys[MOST_ROWS + 2][MOST_LINES], group_keys[MOST_ROWS + 1][MOST_LINES];
static double values[MOST_ROWS][MOST_LINES], expected[MOST_ROWS + 1][MOST_LINES];
static double per_row[MOST_ROWS][MOST_LINES];
static int group_of[MOST_ROWS];

/* Sets keys (or offsets), group_keys and group_of, and returns the number of groups. */
static int draw_grouping(int kind, int rows, int base) {
  const int distinct = 1 + draw(draw(2) ? 4 : 200);
  int groups = 0;
  if (kind == SEGMENTS) {
    int row = 0;
    for (keys[0][0] = base; row < rows; keys[++groups][0] = row + base)
      for (int left = groups > 900 ? rows : draw(distinct + 1); left > 0 && row < rows; --left)
        group_of[row++] = groups;
    return groups;
  }
  for (int row = 0; row < rows; ++row) {
    keys[row][0] =
        kind == RUNS && row > 0 && draw(3) ? keys[row - 1][0] : draw(distinct + 1) - 1 + base;
    if (kind == RUNS && (row == 0 || keys[row][0] != keys[row - 1][0]))
      group_keys[groups++][0] = keys[row][0];
    group_of[row] = groups - 1;
  }
  for (int key = base; kind != RUNS && key < base + 200; ++key) { /* base - 1 is dropped */
    int present = kind == DENSE;
    for (int row = 0; row < rows; ++row)
      if (keys[row][0] == key)
        group_of[row] = groups, present = 1;
    if (present)
      group_keys[groups++][0] = key;
  }
  return groups;
}

/* The number of groups on the lower ranks. */
static int first_group(Team team, keyfold_plan* plan, int groups) {
  const keyfold_array key = new_array(KEYFOLD_INT32, 1, 1), sizes = new_array(KEYFOLD_INT64, 1, 1);
  int64_t size = 0;
  keyfold_plan* all = NULL;
  SUCCEEDS(keyfold_plan_size(plan, &size));
  set(sizes, 0, (double)size);
  SUCCEEDS(keyfold_find_runs(team.context, given(team, key), NULL, 0, &all));
  SUCCEEDS(
      keyfold_scan(all, given(team, sizes), given(team, sizes), KEYFOLD_SUM, KEYFOLD_EXCLUSIVE));
  const int first = (int)get(sizes, 0);
  keyfold_plan_destroy(all);
  free(key.data);
  free(sizes.data);
  EXPECT(team.rank + 1 < team.ranks || first + size == groups);
  return first;
}

static keyfold_plan* make_plan(Team team, int kind, int base, int groups, int first, int end) {
  const keyfold_option options[] = {
      {KEYFOLD_BASE, base}, {KEYFOLD_DROP_KEY, base - 1}, {KEYFOLD_DENSE, 200}};
  keyfold_plan* plan = NULL;
  if (kind == SEGMENTS) { /* the offsets among this rank's rows, and on the last rank the rest */
    const int first_row = first;
    const int end_row = team.rank + 1 < team.ranks ? end : MOST_ROWS + 1;
    for (first = 0; first <= groups && keys[first][0] - base < first_row;)
      ++first;
    for (end = first; end <= groups && keys[end][0] - base < end_row;)
      ++end;
  }
  const keyfold_array own = copy_of(types[draw(2)], keys, first, end, 1);
  SUCCEEDS(kind == RUNS ? keyfold_find_runs(team.context, given(team, own), NULL, 0, &plan)
           : kind == SEGMENTS
               ? keyfold_make_segments(team.context, given(team, own), options, 1, &plan)
               : keyfold_find_groups(team.context, given(team, own), options, kind + 1, &plan));
  if (draw(2))
    SUCCEEDS(keyfold_plan_update(plan, given(team, own)));
  free(own.data);
  return plan;
}

static void trial(Team team) {
  const int kind = draw(4), base = draw(2), rows = draw(draw(3) ? 20 : MOST_ROWS);
  const int lines = 1 + draw(MOST_LINES), op = operators[draw(3)], type = types[draw(4)];
  const int wide = type == KEYFOLD_INT32 || type == KEYFOLD_INT64 ? KEYFOLD_INT64 : KEYFOLD_FLOAT64;
  const int out_type = draw(2) ? type : wide;
  const int accumulate = draw(2) ? KEYFOLD_ACCUMULATE : 0,
            exclusive = draw(2) ? KEYFOLD_EXCLUSIVE : 0;
  const int flags = accumulate | (draw(2) ? KEYFOLD_REPRODUCIBLE : 0);
  const int first = rows * team.rank / team.ranks, end = rows * (team.rank + 1) / team.ranks;
  const int groups = draw_grouping(kind, rows, base);
  for (int row = 0; row < rows; ++row)
    for (int line = 0; line < lines; ++line)
      values[row][line] = draw(200) - 100;

  keyfold_plan* const plan = make_plan(team, kind, base, groups, first, end);
  const int own_first = first_group(team, plan, groups);
  int64_t size = 0;
  SUCCEEDS(keyfold_plan_size(plan, &size));
  const keyfold_array in = copy_of(type, values, first, end, lines);
  keyfold_array out;
  if (kind != SEGMENTS) {
    out = new_array(KEYFOLD_INT64, (int)size, 1);
    SUCCEEDS(keyfold_plan_keys(plan, given(team, out)));
    expect_rows(out, group_keys, own_first);
  }

  for (int line = 0; line < lines; ++line) {
    for (int group = 0; group < groups; ++group)
      expected[group][line] = accumulate ? GUARD : identity(op, out_type);
    for (int row = 0; row < rows; ++row)
      if (group_of[row] >= 0)
        expected[group_of[row]][line] =
            combine(op, expected[group_of[row]][line], values[row][line]);
    for (int row = 0; row < rows; ++row)
      per_row[row][line] = group_of[row] < 0 ? GUARD : expected[group_of[row]][line];
  }
  out = new_array(out_type, (int)size, lines);
  SUCCEEDS(keyfold_reduce(plan, given(team, in), given(team, out), op, flags));
  const keyfold_array spread = new_array(out_type, end - first, lines);
  SUCCEEDS(keyfold_broadcast(plan, given(team, out), given(team, spread), 0));
  expect_rows(out, expected, own_first);
  expect_rows(spread, per_row, first);

  for (int line = 0; line < lines; ++line) {
    expected[line][0] = accumulate ? GUARD : identity(op, out_type);
    for (int row = 0; row < rows; ++row)
      expected[line][0] = combine(op, expected[line][0], values[row][line]);
  }
  out = new_array(out_type, lines, 1);
  SUCCEEDS(keyfold_reduce_lines(team.context, given(team, in), given(team, out), op, flags));
  expect_rows(out, expected, 0);

  for (int line = 0; line < lines; ++line) {
    double before = 0;
    for (int row = 0; row < rows; ++row) {
      before = row > 0 && group_of[row] == group_of[row - 1] ? before : identity(op, type);
      per_row[row][line] = exclusive ? before : combine(op, before, values[row][line]);
      before = combine(op, before, values[row][line]);
    }
  }
  if (kind == RUNS || kind == SEGMENTS)
    SUCCEEDS(keyfold_scan(plan, given(team, in), given(team, in), op, exclusive));
  else
    REFUSES(keyfold_scan(plan, given(team, in), given(team, in), op, exclusive), "not groups");
  expect_rows(in, kind == RUNS || kind == SEGMENTS ? per_row : values, first);
  keyfold_plan_destroy(plan);
}

void test_properties(Team team) {
  for (int count = 0; count < (team.ranks == 1 ? 1500 : 250) / (team.device_pointers ? 5 : 1);
       ++count)
    trial(team);
}
