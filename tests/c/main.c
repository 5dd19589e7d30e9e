#include "c/support.h"

#ifdef KEYFOLD_TEST_MPI
#include <mpi.h>
#endif

/* `comm` may be NULL. */
static void test_with(const keyfold_option* comm, int rank, int ranks) {
  for (int device_pointers = 0; device_pointers < 2; ++device_pointers) {
    keyfold_option options[2] = {{KEYFOLD_DEVICE_POINTERS, device_pointers}};
    Team team = {NULL, rank, ranks, device_pointers, comm != NULL};
    if (comm != NULL)
      options[1] = *comm;
    SUCCEEDS(keyfold_context_create(options, comm != NULL ? 2 : 1, &team.context));
    REFUSES(keyfold_finalize(), "1 contexts and plans have not been destroyed");
    test_properties(team);
    if (!device_pointers) {
      test_corners(team);
      test_centres_of_mass(team);
      test_refusals(team);
      test_operator_refusals(team);
      test_sparse_refusals(team);
      test_quartiles(team);
      test_scan_rounding(team);
      test_many_lines(team);
      test_mix_ups(team);
      test_wording(team);
      test_shared_ids(team);
      test_scatter_across_ranks(team);
    }
    keyfold_context_destroy(team.context);
  }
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
  test_with(&comm, rank, ranks);
  SUCCEEDS(keyfold_finalize());
  MPI_Finalize();
#else
  SUCCEEDS(keyfold_initialize());
  SUCCEEDS(keyfold_initialize());
  REFUSES(keyfold_context_create(&comm, 1, &context), "MPI");
  test_with(NULL, 0, 1);
  SUCCEEDS(keyfold_finalize());
#endif
  REFUSES(keyfold_initialize(), "cannot start again");
  return 0;
}
