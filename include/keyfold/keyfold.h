/* keyfold for C99 and later; CMake target keyfold::c.
 *
 * Every function that can fail returns a status, and has finished its work when it returns. A
 * context or a plan serves one thread at a time. With an MPI communicator, the input is the ranks'
 * arrays end to end, and the calls that plan, reduce, scan or broadcast are collective: if one
 * fails, it fails on every rank.
 *
 * Later versions may add statuses, types, operators, flags and options. No number here will change,
 * and one that this version does not know is refused. Each kind has bits of its own, and the types,
 * operators and options each have equally many set, so no mix-up of them is a valid number. */
#ifndef KEYFOLD_KEYFOLD_H
#define KEYFOLD_KEYFOLD_H

#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Statuses. Take any but KEYFOLD_OK for a failure. */
enum { KEYFOLD_OK = 0, KEYFOLD_INVALID_ARGUMENT = 1, KEYFOLD_FAILURE = 2 };

/* Types. Keys and offsets are integers. */
enum {
  KEYFOLD_INT32 = 0x1003,
  KEYFOLD_INT64 = 0x1005,
  KEYFOLD_FLOAT32 = 0x1006,
  KEYFOLD_FLOAT64 = 0x1009
};

/* Operators, by the type that their `out` has. Each comment ends with the result of no values. */
enum {
  /* That of the values, or the 64-bit type of the same kind. Integer sums and products wrap. A sum
   * with weights is FLOAT32 or FLOAT64, whatever the values are. */
  KEYFOLD_SUM = 0x2003,     /* 0 */
  KEYFOLD_MIN = 0x2005,     /* infinity, or the greatest integer */
  KEYFOLD_MAX = 0x2006,     /* -infinity, or the least integer */
  KEYFOLD_PRODUCT = 0x2009, /* 1 */
  KEYFOLD_FIRST = 0x200a,   /* NaN, or 0 for integers */
  KEYFOLD_LAST = 0x200c,    /* the same */
  KEYFOLD_TOP = 0x2041,     /* the greatest few but NaN, best first; in places left over, as MAX */
  KEYFOLD_BOTTOM = 0x2042,  /* the same of the least; as MIN */
  /* FLOAT32 or FLOAT64, whatever the values are. */
  KEYFOLD_MEAN = 0x2011,     /* NaN */
  KEYFOLD_VAR = 0x2012,      /* NaN */
  KEYFOLD_STD = 0x2014,      /* NaN */
  KEYFOLD_COV = 0x2050,      /* the covariance with KEYFOLD_WITH; NaN */
  KEYFOLD_CORR = 0x2060,     /* Pearson's correlation with it; NaN */
  KEYFOLD_QUANTILE = 0x2081, /* exact, as numpy's; the median unless fractions are given; NaN */
  /* INT32 or INT64, whatever the values are. Counts and rows must fit in it. */
  KEYFOLD_ARGMIN = 0x2018,    /* the row of the first least value, in the whole input; -1 */
  KEYFOLD_ARGMAX = 0x2021,    /* the same of the greatest; -1 */
  KEYFOLD_ARGTOP = 0x2044,    /* the rows of TOP, of which the earlier wins a tie; -1 */
  KEYFOLD_ARGBOTTOM = 0x2048, /* the same of BOTTOM; -1 */
  KEYFOLD_NUNIQUE = 0x2082,   /* how many different values, with all NaNs as one; 0 */
  KEYFOLD_COUNT = 0x2022,     /* how many values take part; 0 */
  KEYFOLD_NONZERO = 0x2024,   /* how many are not 0; 0 */
  KEYFOLD_ALL = 0x2028,       /* 1 if no value is 0, or else 0; 1 */
  KEYFOLD_ANY = 0x2030        /* 1 if some value is not 0, or else 0; 0 */
};

/* Flags, to be joined with |; 0 for none. */
enum {
  KEYFOLD_ACCUMULATE = 0x10000,   /* reductions: combine into what the output holds */
  KEYFOLD_REPRODUCIBLE = 0x20000, /* the same bits for any ranks, threads, back end and row order */
  KEYFOLD_EXCLUSIVE = 0x40000,    /* scans: leave each row out of its own result */
  KEYFOLD_SKIP_NAN = 0x80000,     /* leave out values that are NaN, or whose weight is */
  KEYFOLD_DROP_OUTSIDE = 0x100000 /* keyfold_scatter_reduce: leave out keys that have no result */
};

/* Names of options. */
enum {
  /* Of contexts. */
  KEYFOLD_MPI_COMM = 0x4003,        /* MPI_Comm_c2f of a communicator, which is duplicated */
  KEYFOLD_DEVICE_POINTERS = 0x4005, /* 1 if all arrays lie where Kokkos works, such as a GPU */
  /* Of groups. */
  KEYFOLD_DENSE = 0x4006,      /* one for each of this many keys from the base, and no other */
  KEYFOLD_DROP_KEY = 0x4009,   /* rows with this key are in no group; may be repeated */
  KEYFOLD_REPEATABLE = 0x400a, /* 1 for no method whose rounding varies from call to call */
  /* Of dense groups, segments, keyfold_scatter_reduce, sparse matrices, and the ARG operators. */
  KEYFOLD_BASE = 0x400c, /* 1 if keys, offsets, indices or the rows found count from 1 */
  /* Of reductions and scans. */
  KEYFOLD_WEIGHTS = 0x4011,     /* an array, for SUM, MEAN, VAR, STD and COV */
  KEYFOLD_REPLACE_NAN = 0x4012, /* a real number that stands in for each value that is NaN */
  KEYFOLD_DDOF = 0x4014,        /* VAR, STD and COV divide by the count less this integer */
  KEYFOLD_PERIOD = 0x4018,      /* a real number: MEAN, VAR and STD of positions in such a box */
  KEYFOLD_PLACES = 0x4021, /* of TOP, BOTTOM, ARGTOP and ARGBOTTOM: from 1, the default, to 1024 */
  KEYFOLD_FRACTION = 0x4022, /* a real number from 0 to 1, for QUANTILE; each gives one place */
  KEYFOLD_WITH = 0x4024      /* an array: the second operand of COV and CORR */
};

typedef struct keyfold_option {
  int64_t name;
  int64_t value;
} keyfold_option;

/* The caller's memory, in which item (i, j) is data[i * strides[0] + j * strides[1]]. Keys run
 * along `axis`, whose indices are the rows; each index of the other axis is a line of its own. */
typedef struct keyfold_array {
  void* data;
  int32_t type;
  int32_t axis;
  int64_t extents[2];
  int64_t strides[2];
} keyfold_array;

/* A matrix in compressed rows (CSR), whose other items are 0. One in compressed columns is the
 * transpose of such a matrix. The three arrays are vectors. */
typedef struct keyfold_sparse {
  keyfold_array offsets; /* where each row's entries begin, and then where the last ends */
  keyfold_array indices; /* the column of each entry, in any order within a row */
  keyfold_array values;
  int64_t columns;
  int32_t axis; /* that is reduced: 0 takes rows together, and 1 columns */
} keyfold_sparse;

/* Describes `data[rows][columns]`, with the keys running along axis 0. */
static inline keyfold_array keyfold_matrix(int32_t type, const void* data, int64_t rows,
                                           int64_t columns) {
  const keyfold_array array = {(void*)data, type, 0, {rows, columns}, {columns, 1}};
  return array;
}

static inline keyfold_array keyfold_vector(int32_t type, const void* data, int64_t rows) {
  return keyfold_matrix(type, data, rows, 1);
}

/* An option whose value is a real number. */
static inline keyfold_option keyfold_real_option(int64_t name, double value) {
  keyfold_option option = {name, 0};
  memcpy(&option.value, &value, sizeof value);
  return option;
}

/* An option whose value is an array. `*array` is read by the call that is given the option. */
static inline keyfold_option keyfold_array_option(int64_t name, const keyfold_array* array) {
  const keyfold_option option = {name, (int64_t)(intptr_t)array};
  return option;
}

/* Says where arrays lie and which ranks take part, and keeps work space. */
typedef struct keyfold_context keyfold_context;

/* A grouping of rows. It needs neither its keys nor its context once it is made. */
typedef struct keyfold_plan keyfold_plan;

/* A plan for keyfold_gather_scatter. It too needs neither its ids nor its context. */
typedef struct keyfold_shared_ids keyfold_shared_ids;

/* The cause of this thread's last failure, or "". It lasts until the next. */
const char* keyfold_last_error(void);

/* Starts Kokkos, unless the program has done so. Call it after MPI_Init. */
int keyfold_initialize(void);

/* Ends Kokkos for good, if keyfold_initialize started it. Destroy contexts and plans first. */
int keyfold_finalize(void);

/* Wherever there are `options`, they may be NULL if there are none. On failure a handle is NULL. */
int keyfold_context_create(const keyfold_option* options, int option_count,
                           keyfold_context** context);

/* Adjacent rows with equal keys: 4 4 1 4 is three runs. */
int keyfold_find_runs(keyfold_context* context, keyfold_array keys, const keyfold_option* options,
                      int option_count, keyfold_plan** plan);

/* All rows with equal keys, in ascending order of key: 4 4 1 4 is two groups. */
int keyfold_find_groups(keyfold_context* context, keyfold_array keys, const keyfold_option* options,
                        int option_count, keyfold_plan** plan);

/* S segments, which may be empty, from S + 1 ascending offsets. */
int keyfold_make_segments(keyfold_context* context, keyfold_array offsets,
                          const keyfold_option* options, int option_count, keyfold_plan** plan);

/* Plans again in the same memory and with the same options, from new keys or offsets. After a
 * failure, the plan is refused by everything but this and keyfold_plan_destroy. */
int keyfold_plan_update(keyfold_plan* plan, keyfold_array keys);

/* The number of runs, groups or segments that belong to this rank. */
int keyfold_plan_size(const keyfold_plan* plan, int64_t* size);

/* Copies the key of each of those runs or groups. */
int keyfold_plan_keys(keyfold_plan* plan, keyfold_array out);

/* Both take NULL. */
void keyfold_plan_destroy(keyfold_plan* plan);
void keyfold_context_destroy(keyfold_context* context);

/* In these verbs, the operator says which type `out` has. NaN propagates, unless a flag or an
 * option says otherwise. KEYFOLD_ACCUMULATE is for SUM, PRODUCT, MIN, MAX, COUNT, NONZERO, ALL and
 * ANY, whose results are enough to go on from. Where results have k places, `out` has k adjacent
 * lines for each line that it would otherwise have. */

/* `out` has a row for each group, and may not overlap `values`. */
int keyfold_reduce(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op, int flags);

/* For SUM, PRODUCT, MIN, MAX and COUNT, in the order of each group's rows. `out` has the shape of
 * `values`, and may be the same array. Rows whose key is dropped get the result of no values. */
int keyfold_scan(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op, int flags);

/* Gives each row of `out` its group's row of `values`. Rows in no group keep what they hold.
 * `out` has the type of `values`, or the 64-bit type of the same kind. */
int keyfold_broadcast(keyfold_plan* plan, keyfold_array values, keyfold_array out, int flags);

/* Reduces each whole line to an item of the vector `out`, which may overlap `values`. Lines that
 * are split across ranks give every rank all results. */
int keyfold_reduce_lines(keyfold_context* context, keyfold_array values, keyfold_array out, int op,
                         int flags);

/* The same for n vectors of m doubles that lie end to end. `out` gets n, and may be `values`. */
int keyfold_reduce_many(keyfold_context* context, const double* values, int64_t n, int64_t m,
                        double* out, int op, int flags);

/* The verbs with options. Weights and second operands have any type, and the shape of `values` or
 * one line that serves all. For the centres of mass of groups in a periodic box:
 *
 *   const keyfold_array weights = keyfold_vector(KEYFOLD_FLOAT64, mass, rows);
 *   const keyfold_option options[] = {keyfold_array_option(KEYFOLD_WEIGHTS, &weights),
 *                                     keyfold_real_option(KEYFOLD_PERIOD, 100.0)};
 *   keyfold_reduce_with(plan, positions, centres, KEYFOLD_MEAN, 0, options, 2); */
int keyfold_reduce_with(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op,
                        int flags, const keyfold_option* options, int option_count);
int keyfold_scan_with(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op,
                      int flags, const keyfold_option* options, int option_count);
int keyfold_reduce_lines_with(keyfold_context* context, keyfold_array values, keyfold_array out,
                              int op, int flags, const keyfold_option* options, int option_count);

/* Reduces the rows whose key is i into row i of `out`, with no plan: for keys that are new at each
 * call. Keys count from KEYFOLD_BASE. One for which `out` has no row fails the call and leaves
 * `out` unspecified, unless KEYFOLD_DROP_OUTSIDE is set. With MPI, `out` has the same shape on
 * every rank, and each gets all results, with the same bits. Not for QUANTILE and NUNIQUE. */
int keyfold_scatter_reduce(keyfold_context* context, keyfold_array keys, keyfold_array values,
                           keyfold_array out, int op, int flags, const keyfold_option* options,
                           int option_count);

/* Reduces a sparse matrix, whose zeros count, in one process. `out` is as keyfold_reduce has it for
 * the dense matrix, or if `plan` is NULL as keyfold_reduce_lines has it, and overlaps no input.
 * Only SUM takes an entry that is stored twice. Not for FIRST, LAST, COV, CORR, QUANTILE, NUNIQUE
 * and the ARG operators, nor with weights or a period. */
int keyfold_reduce_sparse(keyfold_context* context, keyfold_plan* plan, keyfold_sparse matrix,
                          keyfold_array out, int op, int flags, const keyfold_option* options,
                          int option_count);

/* Finds which rows have the same id, as at the nodes of a mesh. Its one option is KEYFOLD_DROP_KEY:
 * the rows with such an id share with no other. */
int keyfold_find_shared(keyfold_context* context, keyfold_array ids, const keyfold_option* options,
                        int option_count, keyfold_shared_ids** plan);

/* Gives each row of `values` the result of all the rows with its id, in place and with the same
 * bits on each rank. For SUM, PRODUCT, MIN, MAX and the MEAN of floats; the one flag is
 * KEYFOLD_REPRODUCIBLE. With MPI, a rank talks only to those with which it shares an id. So a wrong
 * argument fails the call on its rank and on those, whose values are then unspecified. */
int keyfold_gather_scatter(keyfold_shared_ids* plan, keyfold_array values, int op, int flags);

/* The same in two halves, between which `values` must be left alone. The first returns before its
 * work is done. A plan serves one such call at a time. */
int keyfold_gather_scatter_begin(keyfold_shared_ids* plan, keyfold_array values, int op, int flags);
int keyfold_gather_scatter_wait(keyfold_shared_ids* plan);

/* The number of this rank's ids that occur more than once, here or on any rank. */
int keyfold_shared_ids_size(const keyfold_shared_ids* plan, int64_t* size);

/* It takes NULL. */
void keyfold_shared_ids_destroy(keyfold_shared_ids* plan);

#ifdef __cplusplus
}
#endif

#endif
