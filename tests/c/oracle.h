#ifndef KEYFOLD_TESTS_C_ORACLE_H
#define KEYFOLD_TESTS_C_ORACLE_H

/* What the operators mean, by plain loops over the rows of one group. */

#include <stdint.h>

typedef struct Choice {
  int op;
  int type; /* of the values */
  int out_type;
  int weighted;
  int skips_nan;
  int replaces_nan;
  double replacement;
  int ddof;
  double period; /* 0 for none */
  int base;
  int place;       /* of a result that has several */
  double fraction; /* of that place */
} Choice;

typedef struct Row {
  double value;
  double weight;
  int index;
  double partner;
} Row;

/* `held`, unless it is NULL, is what the output has to be combined into. */
double oracle(const Choice* choice, const Row* rows, int count, const double* held);

/* Equal, or for the statistics nearly so. */
int agrees(const Choice* choice, double found, double expected);

int is_integer_type(int type);
int is_statistic(int op);
int is_ranking(int op);
int takes_pairs(int op);
int needs_all_values(int op);
int finds_a_row(int op);

#endif
