! keyfold.h and src/c/fortran.cpp as Fortran sees them.
module keyfold_detail_bindings
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: keyfold_ok = 0, keyfold_invalid_argument = 1, keyfold_failure = 2
  integer(c_int), parameter :: &
    keyfold_sum = int(z'2003'), keyfold_min = int(z'2005'), keyfold_max = int(z'2006'), &
    keyfold_product = int(z'2009'), keyfold_first = int(z'200a'), keyfold_last = int(z'200c'), &
    keyfold_mean = int(z'2011'), keyfold_var = int(z'2012'), keyfold_std = int(z'2014'), &
    keyfold_argmin = int(z'2018'), keyfold_argmax = int(z'2021'), keyfold_count = int(z'2022'), &
    keyfold_nonzero = int(z'2024'), keyfold_all = int(z'2028'), keyfold_any = int(z'2030'), &
    keyfold_top = int(z'2041'), keyfold_bottom = int(z'2042'), keyfold_argtop = int(z'2044'), &
    keyfold_argbottom = int(z'2048'), keyfold_cov = int(z'2050'), keyfold_corr = int(z'2060'), &
    keyfold_quantile = int(z'2081'), keyfold_nunique = int(z'2082')
  integer(c_int), parameter :: flag_accumulate = int(z'10000'), flag_reproducible = int(z'20000'), &
                               flag_exclusive = int(z'40000'), flag_skip_nan = int(z'80000'), &
                               flag_drop_outside = int(z'100000')
  integer(c_int32_t), parameter :: type_int32 = int(z'1003'), type_int64 = int(z'1005'), &
                                   type_real32 = int(z'1006'), type_real64 = int(z'1009')
  integer(c_int64_t), parameter :: &
    option_comm = int(z'4003'), option_device_pointers = int(z'4005'), &
    option_dense = int(z'4006'), option_drop_key = int(z'4009'), &
    option_repeatable = int(z'400a'), option_base = int(z'400c'), &
    option_weights = int(z'4011'), option_replace_nan = int(z'4012'), &
    option_ddof = int(z'4014'), option_period = int(z'4018'), option_places = int(z'4021'), &
    option_fraction = int(z'4022'), option_with = int(z'4024')

  type, bind(c) :: c_option
    integer(c_int64_t) :: name, value
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: data
    integer(c_int32_t) :: type, axis
    integer(c_int64_t) :: extents(2), strides(2)
  end type

  type, bind(c) :: c_sparse
    type(c_array) :: offsets, indices, values
    integer(c_int64_t) :: columns
    integer(c_int32_t) :: axis
  end type

  ! Procedures with these interfaces must only be passed on, to the likes of make_plan:
  ! gfortran 12 loses VALUE when they are called by name.
  abstract interface
    integer(c_int) function planner(context, keys, options, option_count, plan) bind(c)
      import
      type(c_ptr), value :: context
      type(c_array), value :: keys
      type(c_option), intent(in) :: options(*)
      integer(c_int), value :: option_count
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function verb(handle, values, out, op, flags, options, option_count) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_array), value :: values, out
      integer(c_int), value :: op, flags, option_count
      type(c_option), intent(in) :: options(*)
    end function

    integer(c_int) function keyed_verb(context, keys, values, out, op, flags, options, &
                                       option_count) bind(c)
      import
      type(c_ptr), value :: context
      type(c_array), value :: keys, values, out
      integer(c_int), value :: op, flags, option_count
      type(c_option), intent(in) :: options(*)
    end function

    integer(c_int) function verb_in_place(plan, values, op, flags) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_array), value :: values
      integer(c_int), value :: op, flags
    end function
  end interface

  procedure(planner), bind(c, name="keyfold_find_runs") :: c_find_runs
  procedure(planner), bind(c, name="keyfold_find_groups") :: c_find_groups
  procedure(planner), bind(c, name="keyfold_make_segments") :: c_make_segments
  procedure(verb), bind(c, name="keyfold_reduce_with") :: c_reduce
  procedure(verb), bind(c, name="keyfold_scan_with") :: c_scan
  procedure(verb), bind(c, name="keyfold_reduce_lines_with") :: c_reduce_lines
  procedure(keyed_verb), bind(c, name="keyfold_scatter_reduce") :: c_scatter_reduce
  procedure(planner), bind(c, name="keyfold_find_shared") :: c_find_shared
  procedure(verb_in_place), bind(c, name="keyfold_gather_scatter") :: c_gather_scatter
  procedure(verb_in_place), bind(c, name="keyfold_gather_scatter_begin") :: c_gather_scatter_begin

  interface
    integer(c_int) function c_initialize() bind(c, name="keyfold_initialize")
      import
    end function

    integer(c_int) function c_finalize() bind(c, name="keyfold_finalize")
      import
    end function

    integer(c_int) function c_plan_update(plan, keys) bind(c, name="keyfold_plan_update")
      import
      type(c_ptr), value :: plan
      type(c_array), value :: keys
    end function

    integer(c_int) function c_plan_keys(plan, keys) bind(c, name="keyfold_plan_keys")
      import
      type(c_ptr), value :: plan
      type(c_array), value :: keys
    end function

    subroutine c_plan_destroy(handle) bind(c, name="keyfold_plan_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_context_destroy(handle) bind(c, name="keyfold_context_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function c_context_create(options, option_count, context) &
        bind(c, name="keyfold_context_create")
      import
      type(c_option), intent(in) :: options(*)
      integer(c_int), value :: option_count
      type(c_ptr), intent(out) :: context
    end function

    integer(c_int) function c_plan_size(plan, size) bind(c, name="keyfold_plan_size")
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), intent(inout) :: size
    end function

    integer(c_int) function c_broadcast(plan, values, out, flags) bind(c, name="keyfold_broadcast")
      import
      type(c_ptr), value :: plan
      type(c_array), value :: values, out
      integer(c_int), value :: flags
    end function

    integer(c_int) function c_reduce_sparse(context, plan, matrix, out, op, flags, options, &
                                            option_count) bind(c, name="keyfold_reduce_sparse")
      import
      type(c_ptr), value :: context, plan
      type(c_sparse), value :: matrix
      type(c_array), value :: out
      integer(c_int), value :: op, flags, option_count
      type(c_option), intent(in) :: options(*)
    end function

    integer(c_int) function c_gather_scatter_wait(plan) bind(c, name="keyfold_gather_scatter_wait")
      import
      type(c_ptr), value :: plan
    end function

    integer(c_int) function c_shared_ids_size(plan, size) bind(c, name="keyfold_shared_ids_size")
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), intent(inout) :: size
    end function

    subroutine c_shared_ids_destroy(handle) bind(c, name="keyfold_shared_ids_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine

    type(c_ptr) function c_last_error() bind(c, name="keyfold_last_error")
      import
    end function

    integer(c_int64_t) function issue_ticket(handle) bind(c, name="keyfold_detail_issue_ticket")
      import
      type(c_ptr), value :: handle
    end function

    type(c_ptr) function show_ticket(ticket) bind(c, name="keyfold_detail_show_ticket")
      import
      integer(c_int64_t), value :: ticket
    end function

    type(c_ptr) function return_ticket(ticket) bind(c, name="keyfold_detail_return_ticket")
      import
      integer(c_int64_t), value :: ticket
    end function

    subroutine speak_fortran(context) bind(c, name="keyfold_detail_speak_fortran")
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int) function refuse_missing_plan() bind(c, name="keyfold_detail_refuse_missing_plan")
      import
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

end module
