! The C interface as Fortran sees it, and all of module keyfold that does not depend on a type.
module keyfold_bindings
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  integer(c_int), parameter :: keyfold_ok = 0, keyfold_invalid_argument = 1, keyfold_failure = 2
  integer(c_int), parameter :: keyfold_sum = 1, keyfold_min = 2, keyfold_max = 3
  integer(c_int32_t), parameter :: type_int32 = 1, type_int64 = 2, type_real32 = 3, type_real64 = 4
  integer(c_int64_t), parameter :: option_comm = 1, option_device_pointers = 2, option_dense = 3, &
                                   option_drop_key = 4, option_repeatable = 5, option_base = 6

  type :: keyfold_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: keyfold_plan
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: c_option
    integer(c_int64_t) :: name, value
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: data
    integer(c_int32_t) :: type, axis
    integer(c_int64_t) :: extents(2), strides(2)
  end type

  ! Each is spelt out: gfortran 12 loses VALUE in procedures that share an abstract interface.
  interface
    integer(c_int) function c_initialize() bind(c, name="keyfold_initialize")
      import
    end function

    integer(c_int) function c_finalize() bind(c, name="keyfold_finalize")
      import
    end function

    integer(c_int) function c_find_runs(context, keys, options, option_count, plan) &
        bind(c, name="keyfold_find_runs")
      import
      type(c_ptr), value :: context
      type(c_array), value :: keys
      type(c_option), intent(in) :: options(*)
      integer(c_int), value :: option_count
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function c_find_groups(context, keys, options, option_count, plan) &
        bind(c, name="keyfold_find_groups")
      import
      type(c_ptr), value :: context
      type(c_array), value :: keys
      type(c_option), intent(in) :: options(*)
      integer(c_int), value :: option_count
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function c_make_segments(context, keys, options, option_count, plan) &
        bind(c, name="keyfold_make_segments")
      import
      type(c_ptr), value :: context
      type(c_array), value :: keys
      type(c_option), intent(in) :: options(*)
      integer(c_int), value :: option_count
      type(c_ptr), intent(out) :: plan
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

    integer(c_int) function c_reduce(handle, values, out, op, flags) bind(c, name="keyfold_reduce")
      import
      type(c_ptr), value :: handle
      type(c_array), value :: values, out
      integer(c_int), value :: op, flags
    end function

    integer(c_int) function c_scan(handle, values, out, op, flags) bind(c, name="keyfold_scan")
      import
      type(c_ptr), value :: handle
      type(c_array), value :: values, out
      integer(c_int), value :: op, flags
    end function

    integer(c_int) function c_reduce_lines(handle, values, out, op, flags) &
        bind(c, name="keyfold_reduce_lines")
      import
      type(c_ptr), value :: handle
      type(c_array), value :: values, out
      integer(c_int), value :: op, flags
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

contains

  !> The cause of this thread's last failure.
  function keyfold_last_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end function

  !> As with ALLOCATE, a failure stops the program unless the caller has asked for `stat`.
  subroutine report(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= keyfold_ok) then
      write (error_unit, "(a)") keyfold_last_error()
      error stop 1
    end if
  end subroutine

  !> `value` if the flag is present and true, and else 0.
  integer(c_int) function if_set(flag, value)
    logical, intent(in), optional :: flag
    integer, intent(in) :: value
    if_set = 0
    if (present(flag)) if_set = merge(value, 0, flag)
  end function

  integer(c_int) function flags_of(accumulate, reproducible, exclusive)
    logical, intent(in), optional :: accumulate, reproducible, exclusive
    flags_of = if_set(accumulate, 1) + if_set(reproducible, 2) + if_set(exclusive, 4)
  end function

  !> Keys and offsets count from 1, unless the caller says otherwise.
  type(c_option) function base_option(base)
    integer, intent(in), optional :: base
    base_option = c_option(option_base, 1)
    if (present(base)) base_option%value = base
  end function

  subroutine keyfold_initialize(stat)
    integer, intent(out), optional :: stat
    call report(c_initialize(), stat)
  end subroutine

  subroutine keyfold_finalize(stat)
    integer, intent(out), optional :: stat
    call report(c_finalize(), stat)
  end subroutine

  !> `comm` is a communicator of module mpi, or the MPI_VAL of one of module mpi_f08.
  subroutine keyfold_context_create(context, comm, device_pointers, stat)
    type(keyfold_context), intent(out) :: context
    integer, intent(in), optional :: comm
    logical, intent(in), optional :: device_pointers
    integer, intent(out), optional :: stat
    type(c_option) :: options(2)
    options = c_option(option_device_pointers, if_set(device_pointers, 1))
    if (present(comm)) options(2) = c_option(option_comm, comm)
    call report(c_context_create(options, merge(2, 1, present(comm)), context%handle), stat)
  end subroutine

  subroutine keyfold_context_destroy(context)
    type(keyfold_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  subroutine keyfold_plan_destroy(plan)
    type(keyfold_plan), intent(inout) :: plan
    call c_plan_destroy(plan%handle)
    plan%handle = c_null_ptr
  end subroutine

  integer(c_int64_t) function keyfold_plan_size(plan, stat)
    type(keyfold_plan), intent(in) :: plan
    integer, intent(out), optional :: stat
    keyfold_plan_size = 0
    call report(c_plan_size(plan%handle, keyfold_plan_size), stat)
  end function

end module
