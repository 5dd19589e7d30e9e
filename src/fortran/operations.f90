! From the optional arguments of a reduction or scan to the flags and options of keyfold.h.
module keyfold_detail_operations
  use keyfold_detail_handles
  implicit none

  type :: operation
    integer(c_int) :: op, flags
    type(c_option), allocatable :: options(:)
    ! Each is of type 0 if it is not given.
    type(c_array) :: weights = c_array(c_null_ptr, 0, 0, 0, 0)
    type(c_array) :: with = c_array(c_null_ptr, 0, 0, 0, 0)
  end type

contains

  type(operation) function scan_by(op, exclusive, skip_nan, replace_nan) result(chosen)
    integer(c_int), intent(in) :: op
    logical, intent(in), optional :: exclusive, skip_nan
    class(*), intent(in), optional :: replace_nan
    chosen = operation(op, if_set(exclusive, flag_exclusive) + if_set(skip_nan, flag_skip_nan))
    allocate (chosen%options(0))
    if (present(replace_nan)) call add(chosen, real_option(option_replace_nan, replace_nan))
  end function

  function reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                        places, fractions) result(chosen)
    type(operation) :: chosen
    integer(c_int), intent(in) :: op
    logical, intent(in), optional :: accumulate, reproducible, skip_nan
    class(*), intent(in), optional :: replace_nan, period
    integer, intent(in), optional :: ddof, base, places
    real(c_double), intent(in), optional :: fractions(:)
    integer :: i
    chosen = operation(op, if_set(accumulate, flag_accumulate) + if_set(skip_nan, flag_skip_nan) + &
                       if_set(reproducible, flag_reproducible))
    allocate (chosen%options(0))
    if (present(replace_nan)) call add(chosen, real_option(option_replace_nan, replace_nan))
    if (present(period)) call add(chosen, real_option(option_period, period))
    if (present(ddof)) call add(chosen, c_option(option_ddof, ddof))
    if (present(places)) call add(chosen, c_option(option_places, places))
    if (present(fractions)) chosen%options = &
      [chosen%options, (real_option(option_fraction, fractions(i)), i=1, size(fractions))]
    if (any(op == [keyfold_argmin, keyfold_argmax, keyfold_argtop, keyfold_argbottom])) &
      call add_base(chosen, base)
  end function

  subroutine add(chosen, option)
    type(operation), intent(inout) :: chosen
    type(c_option), intent(in) :: option
    chosen%options = [chosen%options, option]
  end subroutine

  subroutine add_base(chosen, base)
    type(operation), intent(inout) :: chosen
    integer, intent(in), optional :: base
    if (all(chosen%options%name /= option_base)) call add(chosen, base_option(base))
  end subroutine

  !> `number` has any of the four types. Anything else becomes NaN, which C refuses.
  type(c_option) function real_option(name, number)
    integer(c_int64_t), intent(in) :: name
    class(*), intent(in) :: number
    real_option = c_option(name, -1)
    select type (number)
    type is (real(c_double))
      real_option%value = transfer(number, name)
    type is (real(c_float))
      real_option%value = transfer(real(number, c_double), name)
    type is (integer(c_int32_t))
      real_option%value = transfer(real(number, c_double), name)
    type is (integer(c_int64_t))
      real_option%value = transfer(real(number, c_double), name)
    end select
  end function

  subroutine apply(action, handle, values, out, chosen, stat)
    procedure(verb) :: action
    type(c_ptr), intent(in) :: handle
    type(c_array), intent(in) :: values, out
    type(operation), intent(inout), target :: chosen
    integer, intent(out), optional :: stat
    call add_arrays(chosen)
    call report(action(handle, values, out, chosen%op, chosen%flags, chosen%options, &
                       size(chosen%options)), stat)
  end subroutine

  subroutine scatter(action, context, keys, values, out, chosen, base, drop_outside, stat)
    procedure(keyed_verb) :: action
    type(c_ptr), intent(in) :: context
    type(c_array), intent(in) :: keys, values, out
    type(operation), intent(inout), target :: chosen
    integer, intent(in), optional :: base
    logical, intent(in), optional :: drop_outside
    integer, intent(out), optional :: stat
    call add_base(chosen, base)
    call add_arrays(chosen)
    call report(action(context, keys, values, out, chosen%op, &
                       chosen%flags + if_set(drop_outside, flag_drop_outside), chosen%options, &
                       size(chosen%options)), stat)
  end subroutine

  subroutine add_arrays(chosen)
    type(operation), intent(inout), target :: chosen
    if (chosen%weights%type /= 0) &
      call add(chosen, c_option(option_weights, transfer(c_loc(chosen%weights), 0_c_intptr_t)))
    if (chosen%with%type /= 0) &
      call add(chosen, c_option(option_with, transfer(c_loc(chosen%with), 0_c_intptr_t)))
  end subroutine

end module
