#include "c/oracle.h"

#include <keyfold/keyfold.h>

#include <math.h>
#include <stdlib.h>

int is_integer_type(int type) { return type == KEYFOLD_INT32 || type == KEYFOLD_INT64; }

int is_statistic(int op) { return op == KEYFOLD_MEAN || op == KEYFOLD_VAR || op == KEYFOLD_STD; }

int is_ranking(int op) {
  return op == KEYFOLD_TOP || op == KEYFOLD_BOTTOM || op == KEYFOLD_ARGTOP ||
         op == KEYFOLD_ARGBOTTOM;
}

int takes_pairs(int op) { return op == KEYFOLD_COV || op == KEYFOLD_CORR; }

int needs_all_values(int op) { return op == KEYFOLD_QUANTILE || op == KEYFOLD_NUNIQUE; }

int finds_a_row(int op) {
  return op == KEYFOLD_ARGMIN || op == KEYFOLD_ARGMAX || op == KEYFOLD_ARGTOP ||
         op == KEYFOLD_ARGBOTTOM;
}

static double statistic(const Choice* choice, Row* rows, int count) {
  const double box = choice->period;
  double weight = 0, sum = 0, squares = 0;
  for (int i = 0; i < count; ++i) {
    if (box > 0)
      rows[i].value -= box * rint((rows[i].value - rows[0].value) / box);
    weight += rows[i].weight;
    sum += rows[i].weight * rows[i].value;
  }
  if (count == 0)
    return NAN;
  const double mean = sum / weight;
  if (choice->op == KEYFOLD_MEAN)
    return box > 0 ? mean - box * floor(mean / box) : mean;
  for (int i = 0; i < count; ++i)
    squares += rows[i].weight * (rows[i].value - mean) * (rows[i].value - mean);
  const double variance = weight > choice->ddof ? squares / (weight - choice->ddof) : NAN;
  return choice->op == KEYFOLD_VAR ? variance : sqrt(variance);
}

/* The first NaN, or else the first of the least or greatest; -1 if there is no row. */
static int place_of_extremum(const Row* rows, int count, double sign) {
  int best = count > 0 ? 0 : -1;
  for (int i = 1; i < count && !isnan(rows[best].value); ++i)
    if (isnan(rows[i].value) || sign * rows[i].value < sign * rows[best].value)
      best = i;
  return best;
}

static double extremum(const Choice* choice, const Row* rows, int count, const double* held) {
  const double sign = choice->op == KEYFOLD_MIN ? 1 : -1;
  const int type = choice->out_type, place = place_of_extremum(rows, count, sign);
  const double most = type == KEYFOLD_INT32 ? 0x1p31 : type == KEYFOLD_INT64 ? 0x1p63 : INFINITY;
  const double found = place >= 0 ? rows[place].value : sign > 0 ? most - 1 : -most;
  return held != NULL && (isnan(*held) || sign * *held < sign * found) ? *held : found;
}

static double co_moment(const Choice* choice, const Row* rows, int count) {
  double weight = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  for (int i = 0; i < count; ++i) {
    weight += rows[i].weight;
    x += rows[i].weight * rows[i].value;
    y += rows[i].weight * rows[i].partner;
  }
  for (int i = 0; i < count; ++i) {
    const double dx = rows[i].value - x / weight, dy = rows[i].partner - y / weight;
    xx += dx * dx;
    xy += rows[i].weight * dx * dy;
    yy += dy * dy;
  }
  if (choice->op == KEYFOLD_CORR)
    return xx * yy > 0 ? xy / sqrt(xx * yy) : NAN;
  return weight > choice->ddof ? xy / (weight - choice->ddof) : NAN;
}

static int by_value_and_index(const void* left, const void* right) {
  const Row *a = left, *b = right;
  return a->value < b->value ? -1 : a->value > b->value ? 1 : a->index - b->index;
}

/* Sorts the values that are not NaN, times `sign`, to the front, and returns how many they are. */
static int sort_numbers(Row* rows, int count, double sign) {
  int numbers = 0;
  for (int i = 0; i < count; ++i) {
    rows[i].value *= sign;
    if (!isnan(rows[i].value))
      rows[numbers++] = rows[i];
  }
  qsort(rows, (size_t)numbers, sizeof *rows, by_value_and_index);
  return numbers;
}

static double ranked(const Choice* choice, Row* rows, int count) {
  const double sign = choice->op == KEYFOLD_TOP || choice->op == KEYFOLD_ARGTOP ? -1 : 1;
  const int is_filled = choice->place < sort_numbers(rows, count, sign);
  if (finds_a_row(choice->op))
    return (is_filled ? rows[choice->place].index : -1) + choice->base;
  Choice of_none = *choice;
  of_none.op = sign > 0 ? KEYFOLD_MIN : KEYFOLD_MAX;
  return is_filled ? sign * rows[choice->place].value : extremum(&of_none, rows, 0, NULL);
}

static double quantile(double fraction, Row* rows, int count) {
  if (count == 0 || sort_numbers(rows, count, 1) < count)
    return NAN;
  const int below = (int)(fraction * (count - 1));
  const double weight = fraction * (count - 1) - below;
  return weight == 0 ? rows[below].value
                     : (1 - weight) * rows[below].value + weight * rows[below + 1].value;
}

static int distinct(Row* rows, int count) {
  const int numbers = sort_numbers(rows, count, 1);
  int found = numbers < count;
  for (int i = 0; i < numbers; ++i)
    found += i == 0 || rows[i].value != rows[i - 1].value;
  return found;
}

static double of_kept_rows(const Choice* choice, Row* rows, int count, const double* held) {
  const int op = choice->op;
  double sum = 0, product = 1, nonzero = 0;
  for (int i = 0; i < count; ++i) {
    sum += rows[i].weight * rows[i].value;
    product *= rows[i].value;
    nonzero += rows[i].value != 0;
  }
  const double before = held != NULL ? *held : op == KEYFOLD_PRODUCT || op == KEYFOLD_ALL;
  switch (op) {
  case KEYFOLD_SUM:
    return before + sum;
  case KEYFOLD_PRODUCT:
    return before * product;
  case KEYFOLD_COUNT:
    return before + count;
  case KEYFOLD_NONZERO:
    return before + nonzero;
  case KEYFOLD_ALL:
    return before != 0 && nonzero == count;
  case KEYFOLD_ANY:
    return before != 0 || nonzero > 0;
  case KEYFOLD_MIN:
  case KEYFOLD_MAX:
    return extremum(choice, rows, count, held);
  case KEYFOLD_ARGMIN:
  case KEYFOLD_ARGMAX: {
    const int place = place_of_extremum(rows, count, op == KEYFOLD_ARGMIN ? 1 : -1);
    return (place < 0 ? -1 : rows[place].index) + choice->base;
  }
  case KEYFOLD_FIRST:
  case KEYFOLD_LAST:
    if (count == 0)
      return is_integer_type(choice->type) ? 0 : NAN;
    return rows[op == KEYFOLD_FIRST ? 0 : count - 1].value;
  case KEYFOLD_COV:
  case KEYFOLD_CORR:
    return co_moment(choice, rows, count);
  case KEYFOLD_QUANTILE:
    return quantile(choice->fraction, rows, count);
  case KEYFOLD_NUNIQUE:
    return distinct(rows, count);
  default:
    return is_ranking(op) ? ranked(choice, rows, count) : statistic(choice, rows, count);
  }
}

double oracle(const Choice* choice, const Row* rows, int count, const double* held) {
  Row* const kept = malloc(sizeof(Row) * (size_t)(count + 1));
  int kept_count = 0;
  for (int i = 0; i < count; ++i) {
    Row row = rows[i];
    row.weight = choice->weighted ? row.weight : 1;
    row.value = choice->replaces_nan && isnan(row.value) ? choice->replacement : row.value;
    row.partner = takes_pairs(choice->op) ? row.partner : 0;
    row.partner = choice->replaces_nan && isnan(row.partner) ? choice->replacement : row.partner;
    if (!choice->skips_nan || !isnan(row.value + row.weight + row.partner))
      kept[kept_count++] = row;
  }
  const double result = of_kept_rows(choice, kept, kept_count, held);
  free(kept);
  return result;
}

int agrees(const Choice* choice, double found, double expected) {
  if (isnan(found) || isnan(expected))
    return isnan(found) && isnan(expected);
  if (isinf(expected) ||
      !(is_statistic(choice->op) || takes_pairs(choice->op) || choice->op == KEYFOLD_QUANTILE))
    return found == expected;
  double error = fabs(found - expected);
  if (choice->op == KEYFOLD_MEAN && choice->period > 0) /* the box's two walls are one place */
    error = found >= 0 && found < choice->period ? fmin(error, choice->period - error) : INFINITY;
  return error <= (choice->out_type == KEYFOLD_FLOAT32 ? 1e-6 : 1e-10) * (1 + fabs(expected));
}
