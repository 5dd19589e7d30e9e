! keyfold_scatter_reduce by keys of type KEY, as part of verbs.inc.

  subroutine scatter_vector(context, keys, values, out, op, accumulate, reproducible, stat, &
                            weights, skip_nan, replace_nan, ddof, period, base, drop_outside, &
                            places, with)
    type(keyfold_context), intent(in) :: context
    KEY, intent(in), contiguous, target :: keys(:)
    ITEM, intent(in), contiguous, target :: values(:)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan, drop_outside
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target, optional :: weights(:)
    class(*), intent(in), optional :: replace_nan, period
    ITEM, intent(in), contiguous, target, optional :: with(:)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places)
    if (present(weights)) chosen%weights = describe(weights)
    if (present(with)) chosen%with = describe(with)
    call scatter(c_scatter_reduce, handle_of(context), describe(keys), describe(values), &
                 describe(out), chosen, base, drop_outside, stat)
  end subroutine

  subroutine scatter_matrix(context, keys, values, out, op, dim, accumulate, reproducible, stat, &
                            weights, skip_nan, replace_nan, ddof, period, base, drop_outside, &
                            places, with)
    type(keyfold_context), intent(in) :: context
    KEY, intent(in), contiguous, target :: keys(:)
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan, drop_outside
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target, optional :: weights(:)
    class(*), intent(in), optional :: replace_nan, period
    ITEM, intent(in), contiguous, target, optional :: with(:, :)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places)
    if (present(weights)) chosen%weights = describe(weights)
    if (present(with)) chosen%with = describe(with, dim)
    call scatter(c_scatter_reduce, handle_of(context), describe(keys), describe(values, dim), &
                 describe(out, dim), chosen, base, drop_outside, stat)
  end subroutine

  subroutine scatter_weighted(context, keys, values, out, op, dim, accumulate, reproducible, stat, &
                              weights, skip_nan, replace_nan, ddof, period, base, drop_outside, &
                              places, with)
    type(keyfold_context), intent(in) :: context
    KEY, intent(in), contiguous, target :: keys(:)
    ITEM, intent(in), contiguous, target :: values(:, :)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: dim, ddof, base, places
    logical, intent(in), optional :: accumulate, reproducible, skip_nan, drop_outside
    integer, intent(out), optional :: stat
    WEIGHT, intent(in), contiguous, target :: weights(:, :)
    class(*), intent(in), optional :: replace_nan, period
    ITEM, intent(in), contiguous, target, optional :: with(:, :)
    type(operation) :: chosen
    chosen = reduction_by(op, accumulate, reproducible, skip_nan, replace_nan, ddof, period, base, &
                          places)
    chosen%weights = describe(weights, dim)
    if (present(with)) chosen%with = describe(with, dim)
    call scatter(c_scatter_reduce, handle_of(context), describe(keys), describe(values, dim), &
                 describe(out, dim), chosen, base, drop_outside, stat)
  end subroutine

  subroutine scatter_places(context, keys, values, out, op, reproducible, stat, &
                            skip_nan, replace_nan, base, drop_outside, places)
    type(keyfold_context), intent(in) :: context
    KEY, intent(in), contiguous, target :: keys(:)
    ITEM, intent(in), contiguous, target :: values(:)
    RESULT_ITEM, intent(inout), contiguous, target :: out(:, :)
    integer(c_int), intent(in) :: op
    integer, intent(in), optional :: base, places
    logical, intent(in), optional :: reproducible, skip_nan, drop_outside
    integer, intent(out), optional :: stat
    class(*), intent(in), optional :: replace_nan
    type(operation) :: chosen
    chosen = reduction_by(op, reproducible=reproducible, skip_nan=skip_nan, &
                          replace_nan=replace_nan, base=base, places=places)
    call scatter(c_scatter_reduce, handle_of(context), describe(keys), describe(values), &
                 describe(out), chosen, base, drop_outside, stat)
  end subroutine

#undef KEY
#undef scatter_vector
#undef scatter_matrix
#undef scatter_weighted
#undef scatter_places
