#include "c/support.h"

#ifdef KEYFOLD_TEST_MPI
#include <mpi.h>
#endif

static void test_with(const keyfold_option* options, int option_count, int rank, int ranks) {
  Team team = {NULL, rank, ranks};
  SUCCEEDS(keyfold_context_create(options, option_count, &team.context));
  REFUSES(keyfold_finalize(), "1 contexts and plans have not been destroyed");
  test_properties(team);
  test_corners(team);
  test_refusals(team);
  keyfold_context_destroy(team.context);
}

int main(void) {
  keyfold_context* context = NULL;
  keyfold_option comm = {KEYFOLD_MPI_COMM, 0};
  EXPECT(strcmp(keyfold_last_error(), "") == 0);
  REFUSES(keyfold_context_create(NULL, 0, &context), "see keyfold_initialize");
#ifdef KEYFOLD_TEST_MPI
  int rank = 0;
  int ranks = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  SUCCEEDS(keyfold_initialize());
  comm.value = MPI_Comm_c2f(MPI_COMM_NULL);
  REFUSES(keyfold_context_create(&comm, 1, &context), "MPI_COMM_NULL");
  comm.value = MPI_Comm_c2f(MPI_COMM_WORLD);
  test_with(&comm, 1, rank, ranks);
  SUCCEEDS(keyfold_finalize());
  MPI_Finalize();
#else
  SUCCEEDS(keyfold_initialize());
  SUCCEEDS(keyfold_initialize());
  REFUSES(keyfold_context_create(&comm, 1, &context), "MPI");
  test_with(NULL, 0, 0, 1);
  SUCCEEDS(keyfold_finalize());
#endif
  REFUSES(keyfold_initialize(), "cannot start again");
  return 0;
}
