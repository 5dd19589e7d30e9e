! All of module keyfold that does not depend on a type, and what the rest has in common.
module keyfold_detail_handles
  use, intrinsic :: iso_fortran_env, only: error_unit
  use keyfold_detail_bindings
  implicit none

  type :: keyfold_context
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: keyfold_plan
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface handle_of
    module procedure context_handle, plan_handle
  end interface

contains

  type(c_ptr) function context_handle(context)
    type(keyfold_context), intent(in) :: context
    context_handle = context%handle
  end function

  type(c_ptr) function plan_handle(plan)
    type(keyfold_plan), intent(in) :: plan
    plan_handle = plan%handle
  end function

  subroutine make_plan(find, context, keys, options, plan, stat)
    procedure(planner) :: find
    type(keyfold_context), intent(in) :: context
    type(c_array), intent(in) :: keys
    type(c_option), intent(in) :: options(:)
    type(keyfold_plan), intent(out) :: plan
    integer, intent(out), optional :: stat
    call report(find(context%handle, keys, options, size(options), plan%handle), stat)
  end subroutine

  subroutine apply(action, handle, values, out, op, flags, stat)
    procedure(verb) :: action
    type(c_ptr), intent(in) :: handle
    type(c_array), intent(in) :: values, out
    integer(c_int), intent(in) :: op, flags
    integer, intent(out), optional :: stat
    call report(action(handle, values, out, op, flags), stat)
  end subroutine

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
      flush (error_unit)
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
