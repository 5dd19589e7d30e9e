! keyfold.h as Fortran sees it.
module keyfold_detail_bindings
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: keyfold_ok = 0, keyfold_invalid_argument = 1, keyfold_failure = 2
  integer(c_int), parameter :: keyfold_sum = 1, keyfold_min = 2, keyfold_max = 3
  integer(c_int32_t), parameter :: type_int32 = 1, type_int64 = 2, type_real32 = 3, type_real64 = 4
  integer(c_int64_t), parameter :: option_comm = 1, option_device_pointers = 2, option_dense = 3, &
                                   option_drop_key = 4, option_repeatable = 5, option_base = 6

  type, bind(c) :: c_option
    integer(c_int64_t) :: name, value
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: data
    integer(c_int32_t) :: type, axis
    integer(c_int64_t) :: extents(2), strides(2)
  end type

  ! Procedures with these interfaces must only be passed on, to make_plan and apply: gfortran 12
  ! loses VALUE when they are called by name.
  abstract interface
    integer(c_int) function planner(context, keys, options, option_count, plan) bind(c)
      import
      type(c_ptr), value :: context
      type(c_array), value :: keys
      type(c_option), intent(in) :: options(*)
      integer(c_int), value :: option_count
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function verb(handle, values, out, op, flags) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_array), value :: values, out
      integer(c_int), value :: op, flags
    end function
  end interface

  procedure(planner), bind(c, name="keyfold_find_runs") :: c_find_runs
  procedure(planner), bind(c, name="keyfold_find_groups") :: c_find_groups
  procedure(planner), bind(c, name="keyfold_make_segments") :: c_make_segments
  procedure(verb), bind(c, name="keyfold_reduce") :: c_reduce
  procedure(verb), bind(c, name="keyfold_scan") :: c_scan
  procedure(verb), bind(c, name="keyfold_reduce_lines") :: c_reduce_lines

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

    type(c_ptr) function c_last_error() bind(c, name="keyfold_last_error")
      import
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

end module
