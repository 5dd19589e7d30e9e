#ifndef KEYFOLD_TESTS_C_SUPPORT_H
#define KEYFOLD_TESTS_C_SUPPORT_H

#include "c/device.h"

#include <keyfold/keyfold.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect((condition), #condition, __FILE__, __LINE__)
#define SUCCEEDS(call) EXPECT(ended(call) == KEYFOLD_OK)
#define REFUSES(call, cause)                                                                       \
  EXPECT(ended(call) == KEYFOLD_INVALID_ARGUMENT && strstr(keyfold_last_error(), cause) != NULL)

static inline void expect(int holds, const char* condition, const char* file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, keyfold_last_error());
    exit(EXIT_FAILURE);
  }
}

static inline int ended(int status) {
  copy_all_back();
  return status;
}

/* A context, and this process's place among those that share it. */
typedef struct Team {
  keyfold_context* context;
  int rank;
  int ranks;
  int device_pointers;
  int has_comm;
} Team;

void test_properties(Team team);
void test_corners(Team team);
void test_centres_of_mass(Team team);
void test_refusals(Team team);
void test_operator_refusals(Team team);
void test_sparse_refusals(Team team);
void test_quartiles(Team team);
void test_scan_rounding(Team team);
void test_many_lines(Team team);
void test_mix_ups(Team team);
void test_wording(Team team);
void test_shared_ids(Team team);
void test_scatter_across_ranks(Team team);

#endif
