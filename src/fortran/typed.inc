! The procedures for arrays of type ITEM. Sections that are not contiguous reach them as copies.
  use keyfold_detail_handles
  implicit none
  private
  public :: keyfold_reduce, keyfold_scan, keyfold_broadcast, keyfold_reduce_many

  interface keyfold_reduce
    module procedure reduce_vector, reduce_matrix
  end interface
  interface keyfold_scan
    module procedure scan_vector, scan_matrix
  end interface
  interface keyfold_broadcast
    module procedure broadcast_vector, broadcast_matrix
  end interface
  interface keyfold_reduce_many
    module procedure reduce_many_matrix
  end interface

#ifdef WITH_KEYS
  public :: keyfold_find_runs, keyfold_find_groups, keyfold_make_segments
  public :: keyfold_plan_update, keyfold_plan_keys

  interface keyfold_find_runs
    module procedure find_runs
  end interface
  interface keyfold_find_groups
    module procedure find_groups
  end interface
  interface keyfold_make_segments
    module procedure make_segments
  end interface
  interface keyfold_plan_update
    module procedure plan_update
  end interface
  interface keyfold_plan_keys
    module procedure plan_keys
  end interface
#endif

contains

  ! The items are contiguous, but to say so here might make a copy that ends with the function.
  type(c_array) function vector(items)
    ITEM, intent(in), target :: items(:)
    vector = c_array(c_null_ptr, ITEM_TYPE, 0, [size(items, kind=c_int64_t), 1_c_int64_t], 1)
    if (size(items, kind=c_int64_t) > 0) vector%data = c_loc(items(1))
  end function

  type(c_array) function matrix(items, dim)
    ITEM, intent(in), target :: items(:, :)
    integer, intent(in), optional :: dim
    matrix = c_array(c_null_ptr, ITEM_TYPE, 0, shape(items, c_int64_t), &
                     [1_c_int64_t, size(items, 1, c_int64_t)])
    if (size(items, kind=c_int64_t) > 0) matrix%data = c_loc(items(1, 1))
    if (present(dim)) matrix%axis = dim - 1
  end function

  subroutine reduce_vector(plan, values, out, op, accumulate, reproducible, stat)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:)
    ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    logical, intent(in), optional :: accumulate, reproducible
    integer, intent(out), optional :: stat
    call apply(c_reduce, handle_of(plan), vector(values), vector(out), op, &
               flags_of(accumulate, reproducible), stat)
  end subroutine

  subroutine reduce_matrix(plan, values, out, op, dim, accumulate, reproducible, stat)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:, :)
    ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: accumulate, reproducible
    integer, intent(out), optional :: stat
    call apply(c_reduce, handle_of(plan), matrix(values, dim), matrix(out, dim), op, &
               flags_of(accumulate, reproducible), stat)
  end subroutine

  subroutine scan_vector(plan, values, out, op, exclusive, stat)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:)
    ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    logical, intent(in), optional :: exclusive
    integer, intent(out), optional :: stat
    call apply(c_scan, handle_of(plan), vector(values), vector(out), op, &
               flags_of(exclusive=exclusive), stat)
  end subroutine

  subroutine scan_matrix(plan, values, out, op, dim, exclusive, stat)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:, :)
    ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: exclusive
    integer, intent(out), optional :: stat
    call apply(c_scan, handle_of(plan), matrix(values, dim), matrix(out, dim), op, &
               flags_of(exclusive=exclusive), stat)
  end subroutine

  subroutine broadcast_vector(plan, values, out, stat)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:)
    ITEM, intent(inout), contiguous, target :: out(:)
    integer, intent(out), optional :: stat
    call report(c_broadcast(handle_of(plan), vector(values), vector(out), 0), stat)
  end subroutine

  subroutine broadcast_matrix(plan, values, out, dim, stat)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(in), contiguous, target :: values(:, :)
    ITEM, intent(inout), contiguous, target :: out(:, :)
    integer, intent(in), optional :: dim
    integer, intent(out), optional :: stat
    call report(c_broadcast(handle_of(plan), matrix(values, dim), matrix(out, dim), 0), stat)
  end subroutine

  subroutine reduce_many_matrix(context, values, out, op, dim, accumulate, reproducible, stat)
    type(keyfold_context), intent(in) :: context
    ITEM, intent(in), contiguous, target :: values(:, :)
    ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: accumulate, reproducible
    integer, intent(out), optional :: stat
    call apply(c_reduce_lines, handle_of(context), matrix(values, dim), vector(out), op, &
               flags_of(accumulate, reproducible), stat)
  end subroutine

#ifdef WITH_KEYS
  subroutine find_runs(context, keys, plan, stat)
    type(keyfold_context), intent(in) :: context
    ITEM, intent(in), contiguous, target :: keys(:)
    type(keyfold_plan), intent(out) :: plan
    integer, intent(out), optional :: stat
    call make_plan(c_find_runs, context, vector(keys), [c_option ::], plan, stat)
  end subroutine

  subroutine find_groups(context, keys, plan, dense, drop, base, repeatable, stat)
    type(keyfold_context), intent(in) :: context
    ITEM, intent(in), contiguous, target :: keys(:)
    type(keyfold_plan), intent(out) :: plan
    ITEM, intent(in), optional :: dense, drop(:)
    integer, intent(in), optional :: base
    logical, intent(in), optional :: repeatable
    integer, intent(out), optional :: stat
    type(c_option), allocatable :: options(:)
    integer :: i
    allocate (options(2))
    options(:) = [base_option(base), c_option(option_repeatable, if_set(repeatable, 1))]
    if (present(dense)) options = [options, c_option(option_dense, dense)]
    if (present(drop)) options = [options, (c_option(option_drop_key, drop(i)), i=1, size(drop))]
    call make_plan(c_find_groups, context, vector(keys), options, plan, stat)
  end subroutine

  subroutine make_segments(context, offsets, plan, base, stat)
    type(keyfold_context), intent(in) :: context
    ITEM, intent(in), contiguous, target :: offsets(:)
    type(keyfold_plan), intent(out) :: plan
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call make_plan(c_make_segments, context, vector(offsets), [base_option(base)], plan, stat)
  end subroutine

  subroutine plan_update(plan, keys, stat)
    type(keyfold_plan), intent(inout) :: plan
    ITEM, intent(in), contiguous, target :: keys(:)
    integer, intent(out), optional :: stat
    call report(c_plan_update(handle_of(plan), vector(keys)), stat)
  end subroutine

  subroutine plan_keys(plan, out, stat)
    type(keyfold_plan), intent(in) :: plan
    ITEM, intent(inout), contiguous, target :: out(:)
    integer, intent(out), optional :: stat
    call report(c_plan_keys(handle_of(plan), vector(out)), stat)
  end subroutine
#endif

#undef ITEM
#undef ITEM_TYPE
