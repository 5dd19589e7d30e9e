! The verbs that take an operator, from values of type ITEM to results of type RESULT_ITEM. Those
! named `weighted` take a weight for each item of a matrix, and the others one for each row. Those
! named `places` give `out` one more, last, dimension.
  use keyfold_detail_operations
  use keyfold_detail_sparse
  use keyfold_detail_int32, only: describe
  use keyfold_detail_int64, only: describe
  use keyfold_detail_real32, only: describe
  use keyfold_detail_real64, only: describe
  implicit none
  private
  public :: keyfold_reduce, keyfold_scan, keyfold_reduce_many, keyfold_scatter_reduce
  public :: keyfold_reduce_sparse

  interface keyfold_reduce
    module procedure reduce_vector, reduce_matrix, reduce_weighted, reduce_places
  end interface
  interface keyfold_scan
    module procedure scan_vector, scan_matrix, scan_weighted
  end interface
  interface keyfold_reduce_many
    module procedure reduce_many_matrix, reduce_many_weighted, reduce_many_places
  end interface
  interface keyfold_scatter_reduce
    module procedure scatter_vector_32, scatter_matrix_32, scatter_weighted_32, scatter_places_32
    module procedure scatter_vector_64, scatter_matrix_64, scatter_weighted_64, scatter_places_64
  end interface
  interface keyfold_reduce_sparse
    module procedure sparse_to_vector, sparse_to_matrix
  end interface

contains

  subroutine reduce_vector(plan, values, out, op, accumulate, reproducible, stat, &
                           weights, skip_nan, replace_nan, ddof, period, base, &
                           places, fractions, with)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target, optional :: weights(:)
    class(*), intent(in), optional :: replace_nan, period
    real(c_double), intent(in), optional :: fractions(:)
    ITEM, intent(in), contiguous, target, optional :: with(:)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places, fractions)
    if (present(weights)) chosen%weights = describe(weights)
    if (present(with)) chosen%with = describe(with)
    call apply(c_reduce, handle_of(plan), describe(values), describe(out), chosen, stat)
  end subroutine

  subroutine reduce_matrix(plan, values, out, op, dim, accumulate, reproducible, stat, &
                           weights, skip_nan, replace_nan, ddof, period, base, &
                           places, fractions, with)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target, optional :: weights(:)
    class(*), intent(in), optional :: replace_nan, period
    real(c_double), intent(in), optional :: fractions(:)
    ITEM, intent(in), contiguous, target, optional :: with(:, :)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places, fractions)
    if (present(weights)) chosen%weights = describe(weights)
    if (present(with)) chosen%with = describe(with, dim)
    call apply(c_reduce, handle_of(plan), describe(values, dim), describe(out, dim), chosen, stat)
  end subroutine

  subroutine reduce_weighted(plan, values, out, op, dim, accumulate, reproducible, stat, &
                             weights, skip_nan, replace_nan, ddof, period, base, &
                             places, fractions, with)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target :: weights(:, :)
    class(*), intent(in), optional :: replace_nan, period
    real(c_double), intent(in), optional :: fractions(:)
    ITEM, intent(in), contiguous, target, optional :: with(:, :)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places, fractions)
    chosen%weights = describe(weights, dim)
    if (present(with)) chosen%with = describe(with, dim)
    call apply(c_reduce, handle_of(plan), describe(values, dim), describe(out, dim), chosen, stat)
  end subroutine

  subroutine reduce_places(plan, values, out, op, reproducible, stat, &
                           skip_nan, replace_nan, base, places, fractions)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: base, places
    logical, intent(in), optional :: reproducible, skip_nan
    integer, intent(out), optional :: stat
    class(*), intent(in), optional :: replace_nan
    real(c_double), intent(in), optional :: fractions(:)
    type(operation) :: chosen
    chosen = reduction_by(op, reproducible=reproducible, skip_nan=skip_nan, &
                          replace_nan=replace_nan, base=base, places=places, fractions=fractions)
    call apply(c_reduce, handle_of(plan), describe(values), describe(out), chosen, stat)
  end subroutine

  subroutine scan_vector(plan, values, out, op, exclusive, stat, &
                         weights, skip_nan, replace_nan)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    logical, intent(in), optional :: exclusive, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target, optional :: weights(:)
    class(*), intent(in), optional :: replace_nan
    type(operation) :: chosen
    chosen = scan_by(op, exclusive, skip_nan, replace_nan)
    if (present(weights)) chosen%weights = describe(weights)
    call apply(c_scan, handle_of(plan), describe(values), describe(out), chosen, stat)
  end subroutine

  subroutine scan_matrix(plan, values, out, op, dim, exclusive, stat, &
                         weights, skip_nan, replace_nan)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: exclusive, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target, optional :: weights(:)
    class(*), intent(in), optional :: replace_nan
    type(operation) :: chosen
    chosen = scan_by(op, exclusive, skip_nan, replace_nan)
    if (present(weights)) chosen%weights = describe(weights)
    call apply(c_scan, handle_of(plan), describe(values, dim), describe(out, dim), chosen, stat)
  end subroutine

  subroutine scan_weighted(plan, values, out, op, dim, exclusive, stat, &
                           weights, skip_nan, replace_nan)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: exclusive, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target :: weights(:, :)
    class(*), intent(in), optional :: replace_nan
    type(operation) :: chosen
    chosen = scan_by(op, exclusive, skip_nan, replace_nan)
    chosen%weights = describe(weights, dim)
    call apply(c_scan, handle_of(plan), describe(values, dim), describe(out, dim), chosen, stat)
  end subroutine

  subroutine reduce_many_matrix(context, values, out, op, dim, accumulate, reproducible, stat, &
                                weights, skip_nan, replace_nan, ddof, period, base, &
                                places, fractions, with)
    type(keyfold_context), intent(in) :: context
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target, optional :: weights(:)
    class(*), intent(in), optional :: replace_nan, period
    real(c_double), intent(in), optional :: fractions(:)
    ITEM, intent(in), contiguous, target, optional :: with(:, :)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places, fractions)
    if (present(weights)) chosen%weights = describe(weights)
    if (present(with)) chosen%with = describe(with, dim)
    call apply(c_reduce_lines, handle_of(context), describe(values, dim), describe(out), &
               chosen, stat)
  end subroutine

  subroutine reduce_many_weighted(context, values, out, op, dim, accumulate, reproducible, stat, &
                                  weights, skip_nan, replace_nan, ddof, period, base, &
                                  places, fractions, with)
    type(keyfold_context), intent(in) :: context
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target :: weights(:, :)
    class(*), intent(in), optional :: replace_nan, period
    real(c_double), intent(in), optional :: fractions(:)
    ITEM, intent(in), contiguous, target, optional :: with(:, :)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places, fractions)
    chosen%weights = describe(weights, dim)
    if (present(with)) chosen%with = describe(with, dim)
    call apply(c_reduce_lines, handle_of(context), describe(values, dim), describe(out), &
               chosen, stat)
  end subroutine

  subroutine reduce_many_places(context, values, out, op, dim, reproducible, stat, &
                                skip_nan, replace_nan, base, places, fractions)
    type(keyfold_context), intent(in) :: context
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim, base, places
    logical, intent(in), optional :: reproducible, skip_nan
    integer, intent(out), optional :: stat
    class(*), intent(in), optional :: replace_nan
    real(c_double), intent(in), optional :: fractions(:)
    type(operation) :: chosen
    chosen = reduction_by(op, reproducible=reproducible, skip_nan=skip_nan, &
                          replace_nan=replace_nan, base=base, places=places, fractions=fractions)
    call apply(c_reduce_lines, handle_of(context), describe(values, dim), describe(out), &
               chosen, stat)
  end subroutine

  subroutine sparse_to_vector(context, offsets, indices, values, columns, out, op, plan, dim, &
                              accumulate, reproducible, stat, skip_nan, replace_nan, ddof, base, &
                              places)
    type(keyfold_context), intent(in) :: context
    class(*), intent(in), target :: offsets(:), indices(:)
    ITEM, intent(in), contiguous, target :: values(:)
    class(*), intent(in) :: columns
    RESULT_ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    type(keyfold_plan), intent(in), optional :: plan
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    integer, intent(out), optional :: stat
    class(*), intent(in), optional :: replace_nan
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, base=base, &
                          places=places)
    call reduce_sparse(context, sparse_matrix(offsets, indices, describe(values), columns, dim), &
                       describe(out), chosen, plan, base, stat)
  end subroutine

  subroutine sparse_to_matrix(context, offsets, indices, values, columns, out, op, plan, dim, &
                              accumulate, reproducible, stat, skip_nan, replace_nan, ddof, base, &
                              places)
    type(keyfold_context), intent(in) :: context
    class(*), intent(in), target :: offsets(:), indices(:)
    ITEM, intent(in), contiguous, target :: values(:)
    class(*), intent(in) :: columns
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    type(keyfold_plan), intent(in), optional :: plan
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    integer, intent(out), optional :: stat
    class(*), intent(in), optional :: replace_nan
    type(operation) :: chosen
    type(c_array) :: results
    results = describe(out)
    if (present(plan)) results = describe(out, dim)
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, base=base, &
                          places=places)
    call reduce_sparse(context, sparse_matrix(offsets, indices, describe(values), columns, dim), &
                       results, chosen, plan, base, stat)
  end subroutine

#define KEY integer(c_int32_t)
#define scatter_vector scatter_vector_32
#define scatter_matrix scatter_matrix_32
#define scatter_weighted scatter_weighted_32
#define scatter_places scatter_places_32
#include "scatter.inc"

#define KEY integer(c_int64_t)
#define scatter_vector scatter_vector_64
#define scatter_matrix scatter_matrix_64
#define scatter_weighted scatter_weighted_64
#define scatter_places scatter_places_64
#include "scatter.inc"

#undef RESULT_ITEM
