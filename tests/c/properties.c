/* Every verb, grouping, operator, option, type and layout against the oracle. All ranks draw the
 * same whole input, and each hands keyfold its own rows. */

#include "c/oracle.h"
#include "c/support.h"

#include <math.h>

enum { MOST_ROWS = 3000, MOST_LINES = 10, GUARD = 77 };
enum { RUNS, GROUPS, DENSE, SEGMENTS };

static const int types[] = {KEYFOLD_INT32, KEYFOLD_INT64, KEYFOLD_FLOAT32, KEYFOLD_FLOAT64};
static const int operators[] = {KEYFOLD_SUM,    KEYFOLD_PRODUCT,  KEYFOLD_MIN,       KEYFOLD_MAX,
                                KEYFOLD_COUNT,  KEYFOLD_NONZERO,  KEYFOLD_ALL,       KEYFOLD_ANY,
                                KEYFOLD_ARGMIN, KEYFOLD_ARGMAX,   KEYFOLD_FIRST,     KEYFOLD_LAST,
                                KEYFOLD_MEAN,   KEYFOLD_VAR,      KEYFOLD_STD,       KEYFOLD_TOP,
                                KEYFOLD_BOTTOM, KEYFOLD_ARGTOP,   KEYFOLD_ARGBOTTOM, KEYFOLD_COV,
                                KEYFOLD_CORR,   KEYFOLD_QUANTILE, KEYFOLD_NUNIQUE};
/* So many of those, from the first on, scan, accumulate, get only finite values and exist. */
enum { SCANNING = 5, ACCUMULATING = 8, FINITE = 15, OPERATORS = 23 };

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
static void expect_rows(const Choice* choice, keyfold_array a, double (*whole)[MOST_LINES],
                        int first) {
  for (int row = 0; row < a.extents[a.axis]; ++row) {
    for (int line = 0; line < a.extents[1 - a.axis]; ++line) {
      const double found = get(a, place_of(a, row, line)), due = whole[first + row][line];
      if (!agrees(choice, found, due))
        fprintf(stderr, "op %#x from type %#x: row %d of line %d is %.17g, not %.17g\n", choice->op,
                choice->type, first + row, line, found, due);
      EXPECT(agrees(choice, found, due));
      set(a, place_of(a, row, line), GUARD);
    }
  }
  for (int64_t at = 0; at < span_of(a); ++at)
    EXPECT(get(a, at) == GUARD);
  free(a.data);
}

static double keys[MOST_ROWS + 2][MOST_LINES], group_keys[MOST_ROWS + 1][MOST_LINES];
static double values[MOST_ROWS][MOST_LINES], expected[MOST_ROWS + 1][MOST_LINES];
static double weights[MOST_ROWS][MOST_LINES], per_row[MOST_ROWS][MOST_LINES];
static double partners[MOST_ROWS][MOST_LINES];
static int group_of[MOST_ROWS];

/* Sets keys (or offsets), group_keys and group_of, and returns the number of groups. */
static int draw_grouping(int kind, int rows, int base) {
  const int spread = kind == GROUPS && draw(2) ? 1000003 : 1; /* too far apart for a table */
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
      group_keys[groups++][0] = base + (key - base) * spread;
  }
  for (int row = 0; row < rows; ++row)
    if (keys[row][0] > base)
      keys[row][0] = base + (keys[row][0] - base) * spread;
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

/* A call's operator and options, and the input that this rank has for it. */
typedef struct Trial {
  Team team;
  Choice choice;
  int operator_number;
  int flags;
  int kind, groups, rows, lines, weight_lines, partner_lines;
  int places;
  double fractions[MOST_LINES];
  int first, end; /* of this rank's rows */
  keyfold_plan* plan;
  keyfold_array values, weights, given_weights, partners, given_partners;
  keyfold_option options[5 + MOST_LINES];
} Trial;

static const Choice exactly = {.op = KEYFOLD_FIRST};

static Choice draw_choice(int op) {
  Choice choice = {.op = op, .type = types[draw(4)]};
  const int policy = draw(3), wide = draw(2);
  choice.skips_nan = policy == 1;
  choice.replaces_nan = policy == 2;
  choice.replacement = op == KEYFOLD_PRODUCT ? -1 : draw(3) - 1;
  choice.weighted = (op == KEYFOLD_SUM || op == KEYFOLD_COV || is_statistic(op)) && draw(2);
  choice.ddof = (op == KEYFOLD_VAR || op == KEYFOLD_STD || op == KEYFOLD_COV) && !choice.weighted
                    ? draw(3)
                    : 0;
  choice.period = is_statistic(op) && draw(3) == 0 ? 512 : 0;
  choice.base = finds_a_row(op) ? draw(2) : 0;
  if (is_statistic(op) || takes_pairs(op) || op == KEYFOLD_QUANTILE || choice.weighted)
    choice.out_type = types[2 + wide];
  else if (op == KEYFOLD_SUM || op == KEYFOLD_PRODUCT || op == KEYFOLD_MIN || op == KEYFOLD_MAX ||
           op == KEYFOLD_FIRST || op == KEYFOLD_LAST || op == KEYFOLD_TOP || op == KEYFOLD_BOTTOM)
    choice.out_type = wide ? types[is_integer_type(choice.type) ? 1 : 3] : choice.type;
  else
    choice.out_type = types[wide];
  return choice;
}

/* Whole numbers, so small that sums and products are exact in any order and type. */
static void draw_values(const Trial* t, int weight_type, int partner_type) {
  const Choice* const choice = &t->choice;
  const int has_infinities =
      t->operator_number >= FINITE && !is_integer_type(choice->type) && draw(3) == 0;
  const int nan_rarity = draw(2) ? 4 : 500, range = draw(2) ? 1 : 100;
  for (int line = 0; line < t->lines; ++line) {
    for (int row = 0, factors = 8; row < t->rows; ++row) {
      double value = draw(2 * range + 1) - range;
      if (choice->op == KEYFOLD_PRODUCT)
        value = draw(8) == 0 && factors-- > 0 ? 2 + draw(2) : 1 - 2 * draw(2);
      value += choice->period * (draw(3) - 1);
      if (has_infinities && draw(nan_rarity) == 0)
        value = draw(2) ? INFINITY : -INFINITY;
      values[row][line] = !is_integer_type(choice->type) && draw(nan_rarity) == 0 ? NAN : value;
      const double weight =
          !is_integer_type(weight_type) && draw(nan_rarity) == 0 ? NAN : 1 + draw(5);
      weights[row][line] = line < t->weight_lines ? weight : weights[row][0];
      const double partner =
          !is_integer_type(partner_type) && draw(nan_rarity) == 0 ? NAN : draw(range + 1);
      partners[row][line] = line < t->partner_lines ? partner : partners[row][0];
    }
  }
}

/* Sets the options for one call, and returns their number. */
static int set_options(Trial* t) {
  const Choice* const choice = &t->choice;
  keyfold_option* next = t->options;
  if (choice->weighted) {
    t->given_weights = given(t->team, t->weights);
    *next++ = keyfold_array_option(KEYFOLD_WEIGHTS, &t->given_weights);
  }
  if (takes_pairs(choice->op)) {
    t->given_partners = given(t->team, t->partners);
    *next++ = keyfold_array_option(KEYFOLD_WITH, &t->given_partners);
  }
  if (is_ranking(choice->op) && t->places > 1)
    *next++ = (keyfold_option){KEYFOLD_PLACES, t->places};
  if (choice->op == KEYFOLD_QUANTILE && (t->places > 1 || t->fractions[0] != 0.5))
    for (int place = 0; place < t->places; ++place)
      *next++ = keyfold_real_option(KEYFOLD_FRACTION, t->fractions[place]);
  if (choice->replaces_nan)
    *next++ = keyfold_real_option(KEYFOLD_REPLACE_NAN, choice->replacement);
  if (choice->period > 0)
    *next++ = keyfold_real_option(KEYFOLD_PERIOD, choice->period);
  if (choice->ddof != 0)
    *next++ = (keyfold_option){KEYFOLD_DDOF, choice->ddof};
  if (choice->base != 0)
    *next++ = (keyfold_option){KEYFOLD_BASE, choice->base};
  return (int)(next - t->options);
}

enum { ALL_ROWS = -2 };

static Row row_at(int row, int line) {
  return (Row){values[row][line], weights[row][line], row, partners[row][line]};
}

static double result_of(const Trial* t, int group, int line, int place) {
  static Row rows[MOST_ROWS];
  const double held = GUARD;
  int count = 0;
  for (int row = 0; row < t->rows; ++row)
    if (group == ALL_ROWS || group_of[row] == group)
      rows[count++] = row_at(row, line);
  Choice choice = t->choice;
  choice.place = place;
  choice.fraction = t->fractions[place];
  return oracle(&choice, rows, count, t->flags & KEYFOLD_ACCUMULATE ? &held : NULL);
}

/* The values as a sparse matrix, or as its transpose, with some zeros stored and in any order. It
 * comes after a check that has found what is `expected`. */
static void check_sparse(Trial* t, keyfold_plan* plan, int out_rows, int out_lines) {
  const Choice* const choice = &t->choice;
  const int op = choice->op, axis = draw(2), base = draw(2), shuffles = draw(2);
  if (t->team.ranks > 1 || choice->weighted || choice->period > 0 || finds_a_row(op) ||
      takes_pairs(op) || needs_all_values(op) || op == KEYFOLD_FIRST || op == KEYFOLD_LAST)
    return;
  const int rows = axis == 0 ? t->rows : t->lines, columns = axis == 0 ? t->lines : t->rows;
  const keyfold_array offsets = new_array(types[draw(2)], rows + 1, 1);
  const keyfold_array indices = new_array(types[draw(2)], rows * columns, 1);
  const keyfold_array stored = new_array(choice->type, rows * columns, 1);
  int entries = 0;
  set(offsets, 0, base);
  for (int row = 0; row < rows; ++row) {
    for (int i = 0, start = shuffles * draw(columns + 1); i < columns; ++i) {
      const int column = (start + i) % columns;
      const double value = axis == 0 ? values[row][column] : values[column][row];
      set(indices, place_of(indices, entries, 0), column + base);
      set(stored, place_of(stored, entries, 0), value);
      entries += value != 0 || draw(8) == 0;
    }
    set(offsets, place_of(offsets, row + 1, 0), entries + base);
  }
  keyfold_sparse matrix = {given(t->team, offsets), given(t->team, indices), given(t->team, stored),
                           columns, axis};
  matrix.indices.extents[indices.axis] = matrix.values.extents[stored.axis] = entries;
  const keyfold_array out = new_array(choice->out_type, out_rows, out_lines);
  const int count = set_options(t);
  t->options[count] = (keyfold_option){KEYFOLD_BASE, base};
  SUCCEEDS(keyfold_reduce_sparse(t->team.context, plan, matrix, given(t->team, out), op, t->flags,
                                 t->options, count + 1));
  expect_rows(choice, out, expected, 0);
  free(offsets.data);
  free(indices.data);
  free(stored.data);
}

static void check_groups(Trial* t) {
  const Team team = t->team;
  const int own_first = first_group(team, t->plan, t->groups);
  int64_t size = 0;
  SUCCEEDS(keyfold_plan_size(t->plan, &size));
  if (t->kind != SEGMENTS) {
    const keyfold_array found_keys = new_array(KEYFOLD_INT64, (int)size, 1);
    SUCCEEDS(keyfold_plan_keys(t->plan, given(team, found_keys)));
    expect_rows(&exactly, found_keys, group_keys, own_first);
  }
  const int lines = t->lines * t->places;
  for (int line = 0; line < lines; ++line) {
    for (int group = 0; group < t->groups; ++group)
      expected[group][line] = result_of(t, group, line / t->places, line % t->places);
    for (int row = 0; row < t->rows; ++row)
      per_row[row][line] = group_of[row] < 0 ? GUARD : expected[group_of[row]][line];
  }
  const int type = t->choice.out_type;
  const keyfold_array out = new_array(type, (int)size, lines);
  SUCCEEDS(keyfold_reduce_with(t->plan, given(team, t->values), given(team, out), t->choice.op,
                               t->flags, t->options, set_options(t)));
  const int wide = types[is_integer_type(type) ? 1 : 3];
  const keyfold_array to_rows = new_array(draw(2) ? type : wide, t->end - t->first, lines);
  SUCCEEDS(keyfold_broadcast(t->plan, given(team, out), given(team, to_rows), 0));
  expect_rows(&t->choice, out, expected, own_first);
  expect_rows(&t->choice, to_rows, per_row, t->first);
  check_sparse(t, t->plan, t->groups, lines);
}

/* The keys of dense groups, of which the one below the base is outside. */
static void check_scatter(Trial* t, int base) {
  if (finds_a_row(t->choice.op) && t->choice.base != base)
    return; /* one option gives both */
  int count = set_options(t), strays = 0;
  if (!finds_a_row(t->choice.op))
    t->options[count++] = (keyfold_option){KEYFOLD_BASE, base};
  for (int row = 0; row < t->rows; ++row)
    strays += group_of[row] < 0;
  const int flags = t->flags | (strays > 0 && draw(4) ? KEYFOLD_DROP_OUTSIDE : 0);
  const keyfold_array own = copy_of(types[draw(2)], keys, t->first, t->end, 1);
  const keyfold_array out = new_array(t->choice.out_type, t->groups, t->lines * t->places);
  const int status =
      keyfold_scatter_reduce(t->team.context, given(t->team, own), given(t->team, t->values),
                             given(t->team, out), t->choice.op, flags, t->options, count);
  if (needs_all_values(t->choice.op)) {
    REFUSES(status, "needs a plan");
    free(out.data);
  } else if (strays > 0 && flags == t->flags) {
    REFUSES(status, base ? "keys holds 0 in row" : "keys holds -1 in row");
    free(out.data);
  } else {
    SUCCEEDS(status);
    expect_rows(&t->choice, out, expected, 0);
  }
  free(own.data);
}

/* The keys of groups as ids. It comes after check_groups, which finds the result for each row. */
static void check_gather_scatter(Trial* t, int base) {
  const Choice* const choice = &t->choice;
  const int op = choice->op, flags = t->flags & KEYFOLD_REPRODUCIBLE;
  if (t->flags != flags || set_options(t) > 0)
    return;
  const keyfold_option drop = {KEYFOLD_DROP_KEY, base - 1};
  const keyfold_array ids = copy_of(types[draw(2)], keys, t->first, t->end, 1);
  keyfold_shared_ids* plan = NULL;
  SUCCEEDS(keyfold_find_shared(t->team.context, given(t->team, ids), &drop, 1, &plan));
  free(ids.data);

  const keyfold_array own = copy_of(choice->type, values, t->first, t->end, t->lines);
  const int is_split = draw(2);
  int status = (is_split ? keyfold_gather_scatter_begin
                         : keyfold_gather_scatter)(plan, given(t->team, own), op, flags);
  if (is_split && status == KEYFOLD_OK)
    status = keyfold_gather_scatter_wait(plan);
  if (op == KEYFOLD_SUM || op == KEYFOLD_PRODUCT || op == KEYFOLD_MIN || op == KEYFOLD_MAX ||
      (op == KEYFOLD_MEAN && !is_integer_type(choice->type))) {
    SUCCEEDS(status);
    Choice in_place = *choice;
    in_place.out_type = choice->type;
    for (int row = 0; row < t->rows; ++row)
      for (int line = 0; line < t->lines && group_of[row] < 0; ++line)
        per_row[row][line] = values[row][line];
    expect_rows(&in_place, own, per_row, t->first);
  } else {
    REFUSES(status, "but must be KEYFOLD_SUM");
    free(own.data);
  }
  keyfold_shared_ids_destroy(plan);
}

static void check_lines(Trial* t) {
  for (int line = 0; line < t->lines; ++line)
    for (int place = 0; place < t->places; ++place)
      expected[line][place] = result_of(t, ALL_ROWS, line, place);
  const keyfold_array out = new_array(t->choice.out_type, t->lines, t->places);
  SUCCEEDS(keyfold_reduce_lines_with(t->team.context, given(t->team, t->values),
                                     given(t->team, out), t->choice.op, t->flags, t->options,
                                     set_options(t)));
  expect_rows(&t->choice, out, expected, 0);
  check_sparse(t, NULL, t->lines, t->places);
}

static void find_running_results(const Trial* t, int line, int exclusive) {
  static double so_far[MOST_ROWS + 1];
  const double of_none = oracle(&t->choice, NULL, 0, NULL);
  for (int group = 0; group < t->groups; ++group)
    so_far[group] = of_none;
  for (int row = 0; row < t->rows; ++row) {
    per_row[row][line] = of_none;
    if (group_of[row] < 0)
      continue;
    const Row own = row_at(row, line);
    const double before = so_far[group_of[row]];
    so_far[group_of[row]] = oracle(&t->choice, &own, 1, &before);
    per_row[row][line] = exclusive ? before : so_far[group_of[row]];
  }
}

/* It may overwrite the values, and frees them. */
static void check_scan(Trial* t) {
  const int exclusive = draw(2), in_place = t->choice.type == t->choice.out_type && draw(2);
  const int flags = (t->flags & KEYFOLD_SKIP_NAN) | exclusive * KEYFOLD_EXCLUSIVE;
  const keyfold_array out =
      in_place ? t->values : new_array(t->choice.out_type, t->end - t->first, t->lines);
  const int status = keyfold_scan_with(t->plan, given(t->team, t->values), given(t->team, out),
                                       t->choice.op, flags, t->options, set_options(t));
  if (t->operator_number < SCANNING) {
    SUCCEEDS(status);
    for (int line = 0; line < t->lines; ++line)
      find_running_results(t, line, exclusive);
    expect_rows(&t->choice, out, per_row, t->first);
  } else {
    REFUSES(status, "does not scan");
    free(out.data);
  }
  if (!in_place)
    expect_rows(&exactly, t->values, values, t->first);
}

/* A plan keeps its sorted order beside the work space of its verbs, which must leave it alone. */
static void use_plan_otherwise(const Trial* t) {
  int64_t size = 0;
  SUCCEEDS(keyfold_plan_size(t->plan, &size));
  const keyfold_array running = new_array(KEYFOLD_INT64, t->end - t->first, t->lines);
  const keyfold_array distinct = new_array(KEYFOLD_INT64, (int)size, t->lines);
  const Team team = t->team;
  SUCCEEDS(keyfold_scan(t->plan, given(team, t->values), given(team, running), KEYFOLD_COUNT, 0));
  SUCCEEDS(
      keyfold_reduce(t->plan, given(team, t->values), given(team, distinct), KEYFOLD_NUNIQUE, 0));
  free(running.data);
  free(distinct.data);
}

/* Ranks have shares of any size, and often none. */
static void split_rows(Trial* t) {
  for (int rank = 0, end = 0; rank < t->team.ranks; ++rank) {
    const int first = end;
    end = rank + 1 == t->team.ranks ? t->rows : first + draw(t->rows - first + 1) * (draw(5) > 0);
    if (rank == t->team.rank)
      t->first = first, t->end = end;
  }
}

static void trial(Team team, int number) {
  const int turn = number % (OPERATORS + 3); /* the sum, which has the most paths, has four */
  Trial t = {.team = team, .operator_number = turn < OPERATORS ? turn : 0};
  t.choice = draw_choice(operators[t.operator_number]);
  const int may_reproduce =
      t.choice.period == 0 && (t.choice.op != KEYFOLD_PRODUCT || is_integer_type(t.choice.type));
  t.flags = t.choice.skips_nan * KEYFOLD_SKIP_NAN;
  t.flags |= may_reproduce && draw(3) == 0 ? KEYFOLD_REPRODUCIBLE : 0;
  t.flags |= t.operator_number < ACCUMULATING && draw(2) ? KEYFOLD_ACCUMULATE : 0;
  t.kind = draw(4);
  t.rows = draw(draw(4) ? 20 : MOST_ROWS);
  t.lines = 1 + draw(draw(6) ? 3 : MOST_LINES);
  t.weight_lines = draw(2) ? 1 : t.lines;
  t.partner_lines = draw(2) ? 1 : t.lines;
  t.places = is_ranking(t.choice.op) || t.choice.op == KEYFOLD_QUANTILE
                 ? 1 + draw(MOST_LINES / t.lines)
                 : 1;
  for (int place = 0; place < t.places; ++place)
    t.fractions[place] = draw(3) ? draw(17) / 16.0 : 0.5;
  const int base = draw(2), weight_type = types[draw(4)], partner_type = types[draw(4)];
  split_rows(&t);
  t.groups = draw_grouping(t.kind, t.rows, base);
  draw_values(&t, weight_type, partner_type);

  t.plan = make_plan(team, t.kind, base, t.groups, t.first, t.end);
  t.values = copy_of(t.choice.type, values, t.first, t.end, t.lines);
  t.weights = copy_of(weight_type, weights, t.first, t.end, t.weight_lines);
  t.partners = copy_of(partner_type, partners, t.first, t.end, t.partner_lines);
  if (draw(4) == 0)
    use_plan_otherwise(&t);
  check_groups(&t);
  if (t.kind == DENSE) {
    check_scatter(&t, base);
    check_gather_scatter(&t, base);
  }
  check_lines(&t);
  check_scan(&t);
  free(t.weights.data);
  free(t.partners.data);
  keyfold_plan_destroy(t.plan);
}

void test_properties(Team team) {
  for (int number = 0; number < (team.ranks == 1 ? 6000 : 1000) / (team.device_pointers ? 5 : 1);
       ++number)
    trial(team, number);
}
