! What keyfold_reduce_sparse does whatever the types are. Offsets, indices and the number of columns
! may each have either kind, which is asked at run time so that it does not multiply the procedures.
module keyfold_detail_sparse
  use keyfold_detail_operations
  implicit none
  private
  public :: sparse_matrix, reduce_sparse

contains

  type(c_sparse) function sparse_matrix(offsets, indices, values, columns, dim) result(matrix)
    class(*), intent(in), target :: offsets(:), indices(:)
    type(c_array), intent(in) :: values
    class(*), intent(in) :: columns
    integer, intent(in), optional :: dim
    matrix = c_sparse(integers(offsets), integers(indices), values, -1, 0)
    if (present(dim)) matrix%axis = dim - 1
    select type (columns)
    type is (integer(c_int32_t))
      matrix%columns = columns
    type is (integer(c_int64_t))
      matrix%columns = columns
    end select
  end function

  !> Items of any other type are described as floats, which C refuses.
  type(c_array) function integers(items) result(vector)
    class(*), intent(in), target :: items(:)
    type(c_ptr) :: next
    integer(c_int64_t) :: count
    count = size(items, kind=c_int64_t)
    vector = c_array(c_null_ptr, type_real32, 0, [0, 1], 1)
    next = c_null_ptr
    select type (items)
    type is (integer(c_int32_t))
      vector%type = type_int32
      if (count > 0) vector%data = c_loc(items(1))
      if (count > 1) next = c_loc(items(2))
    type is (integer(c_int64_t))
      vector%type = type_int64
      if (count > 0) vector%data = c_loc(items(1))
      if (count > 1) next = c_loc(items(2))
    class default
      return
    end select
    vector%extents(1) = count
    if (count > 1) vector%strides(1) = &
      (transfer(next, 0_c_intptr_t) - transfer(vector%data, 0_c_intptr_t))/(storage_size(items)/8)
  end function

  subroutine reduce_sparse(context, matrix, out, chosen, plan, base, stat)
    type(keyfold_context), intent(in) :: context
    type(c_sparse), intent(in) :: matrix
    type(c_array), intent(in) :: out
    type(operation), intent(inout) :: chosen
    type(keyfold_plan), intent(in), optional :: plan
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    type(c_ptr) :: groups
    groups = c_null_ptr
    if (present(plan)) then
      groups = handle_of(plan)
      ! C would take a plan that has been destroyed for none.
      if (.not. c_associated(groups)) then
        call report(refuse_missing_plan(), stat)
        return
      end if
    end if
    call add_base(chosen, base)
    call report(c_reduce_sparse(handle_of(context), groups, matrix, out, chosen%op, chosen%flags, &
                                chosen%options, size(chosen%options)), stat)
  end subroutine

end module
