! The Fortran module against Fortran's own array intrinsics.
program test_fortran
  use, intrinsic :: iso_fortran_env
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
  use keyfold
  implicit none
  type(keyfold_context) :: context
  type(keyfold_plan) :: plan
  integer :: stat, i
  character(4) :: argument
  integer(int32) :: keys(6) = [4, 4, 1, 4, -1, 1], few(2), counts(6)
  integer(int64) :: run_keys(5), totals(5)
  real(real64) :: x(3, 6), across(3, 4), down(4, 3), spread_x(3, 6), lines(6)
  real(real32) :: singles(6) = [1, 2, 3, 4, 5, 6], sums(3), none(0)

  x = reshape([(real(mod(7*i, 11), real64), i=1, 18)], shape(x))
  call get_command_argument(1, argument)
  if (argument == "fail") then
    call keyfold_context_create(context) ! too early, and with no stat
    stop
  end if
#ifdef KEYFOLD_TEST_MPI
  call across_ranks()
#endif
  call keyfold_initialize()
  call keyfold_context_create(context)

  call keyfold_find_runs(context, int(keys, int64), plan)
  call keyfold_plan_keys(plan, run_keys)
  call expect(keyfold_plan_size(plan) == 5 .and. all(run_keys == [4, 1, 4, -1, 1]), "runs")
  totals = 100
  call keyfold_reduce(plan, int(keys, int64), totals, keyfold_sum, accumulate=.true.)
  call expect(all(totals == [108, 101, 104, 99, 101]), "accumulate")
  call keyfold_scan(plan, [(1, i=1, 6)], counts, keyfold_sum, exclusive=.true.)
  call expect(all(counts == [0, 1, 0, 0, 0, 0]), "exclusive scan")
  call keyfold_scan(plan, x, spread_x, keyfold_max, dim=2)
  call expect(all(nint(spread_x(:, 2) - max(x(:, 1), x(:, 2))) == 0), "scan along dim 2")
  call keyfold_plan_destroy(plan)

  call keyfold_find_groups(context, keys, plan, dense=4, drop=[-1], repeatable=.true.)
  call keyfold_reduce(plan, x, across, keyfold_sum, dim=2, reproducible=.true.)
  call keyfold_reduce(plan, transpose(x), down, keyfold_sum)
  do i = 1, 4
    call expect(all(nint(across(:, i) - sum(x, 2, spread(keys == i, 1, 3))) == 0), "dense from 1")
  end do
  call expect(all(nint(down - transpose(across)) == 0), "dim 1")
  spread_x = -5
  call keyfold_broadcast(plan, across, spread_x, dim=2)
  call expect(all(nint(spread_x(:, 6) - across(:, 1)) == 0 .and. spread_x(:, 5) < -4), "broadcast")
  call keyfold_reduce(plan, x(2, :), across(1, :), keyfold_sum)
  call expect(all(nint(across(1, :) - across(2, :)) == 0), "sections with gaps")
  call keyfold_reduce(plan, x, across, keyfold_sum, stat=stat)
  call expect(stat == keyfold_invalid_argument, "stat")
  call expect(index(keyfold_last_error(), "6 rows") > 0, "last error")
  call keyfold_plan_update(plan, [0], stat)
  call expect(stat == keyfold_invalid_argument, "key 0 where they count from 1")
  call keyfold_plan_destroy(plan)

  call keyfold_scatter_reduce(context, keys, x, across, keyfold_sum, dim=2, drop_outside=.true.)
  call expect(all(nint(across - transpose(down)) == 0), "scatter along dim 2")
  call keyfold_scatter_reduce(context, int(keys + 1, int64), singles, counts, keyfold_argmax, base=0)
  call expect(all(counts == [4, -1, 5, -1, -1, 3]), "scatter from 0")
  call keyfold_scatter_reduce(context, abs(keys), singles, lines, keyfold_sum, weights=singles)
  call expect(all(nint(lines) == [70, 0, 0, 21, 0, 0]), "scatter with weights")
  call keyfold_scatter_reduce(context, keys, singles, lines, keyfold_sum, stat=stat)
  call expect(index(keyfold_last_error(), "keys holds -1 in row 5") > 0, "a key that is outside")

  call shared_ids(1)

  call keyfold_find_groups(context, keys, plan, drop=[-1])
  call keyfold_plan_keys(plan, few)
  call expect(all(few == [1, 4]), "keys of groups")
  call keyfold_plan_update(plan, keys(1:0))
  call keyfold_reduce(plan, none, sums(1:0), keyfold_sum)
  call expect(keyfold_plan_size(plan) == 0, "no rows")
  call keyfold_plan_destroy(plan)

  call keyfold_make_segments(context, [1, 3, 3, 7], plan)
  call keyfold_reduce(plan, singles, sums, keyfold_sum)
  call expect(all(nint(sums) == [3, 0, 18]), "offsets from 1")
  call keyfold_plan_destroy(plan)
  call keyfold_make_segments(context, [0, 1, 3, 6], plan, base=0)
  call keyfold_reduce(plan, singles, sums, keyfold_min)
  call expect(all(nint(sums) == [1, 2, 4]), "offsets from 0")
  call keyfold_plan_destroy(plan)

  call keyfold_reduce_many(context, x, lines, keyfold_max)
  call expect(all(nint(lines - maxval(x, 1)) == 0), "many vectors")
  call keyfold_reduce_many(context, x, lines(1:3), keyfold_min, dim=2)
  call expect(all(nint(lines(1:3) - minval(x, 2)) == 0), "many vectors along dim 2")
  call operators()
  call operators_with_places_or_pairs()
  call sparse()
  call either_kind()
  call wording()
  call making_again()
  call keyfold_context_destroy(context)
  call keyfold_finalize() ! which stops if anything has leaked
#ifdef KEYFOLD_TEST_MPI
  call MPI_Finalize(stat)
#endif

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    write (error_unit, "(2a)") "wrong: ", what
    error stop 1
  end subroutine

  subroutine refused(cause)
    character(*), intent(in) :: cause
    call expect(stat == keyfold_invalid_argument, cause)
    call expect(index(keyfold_last_error(), cause) > 0, cause//" in "//keyfold_last_error())
  end subroutine

  subroutine operators()
    real(real64) :: mass(6), holes(6), means(2), running(6), centres(3, 2)
    real(real32) :: narrow(2)
    integer :: found(2), places(3), in_dense(4)
    integer(int64) :: tallies(2)
    mass = [1, 1, 3, 2, 9, 1]
    holes = singles
    holes(2) = ieee_value(holes(2), ieee_quiet_nan)

    call keyfold_find_groups(context, keys, plan, drop=[-1]) ! rows 3 and 6, and rows 1, 2 and 4
    call keyfold_reduce(plan, [(i, i=1, 6)], means, keyfold_mean, weights=mass)
    call expect(all(abs(means - [3.75, 2.75]) < 1e-12), "weighted mean of integers")
    call keyfold_reduce(plan, singles, narrow, keyfold_var, ddof=1)
    call expect(all(abs(narrow - [4.5, 7./3]) < 1e-5), "ddof")
    call keyfold_reduce(plan, [9d0, 1d0, 8d0, 2d0, 0d0, 1d0], means, keyfold_mean, period=10)
    call expect(all(abs(means - [9.5d0, 2d0/3]) < 1e-12), "period")
    call keyfold_reduce(plan, holes, tallies, keyfold_count, skip_nan=.true.)
    call expect(all(tallies == 2), "skip_nan")
    call keyfold_reduce(plan, holes, means, keyfold_product, replace_nan=0.5)
    call expect(all(nint(means) == [18, 2]), "replace_nan")
    call keyfold_reduce(plan, [1, 1, 0, 1, 0, 1], found, keyfold_all)
    call expect(all(found == [0, 1]), "all")
    call keyfold_reduce(plan, x, centres, keyfold_sum, dim=2, weights=mass)
    call expect(all(nint(centres(:, 1) - 3*x(:, 3) - x(:, 6)) == 0), "a weight for each row")
    call keyfold_reduce(plan, x, centres, keyfold_sum, dim=2, weights=x)
    call expect(all(nint(centres(:, 1) - x(:, 3)**2 - x(:, 6)**2) == 0), "a weight for each item")
    call keyfold_reduce(plan, holes, found, keyfold_mean, stat=stat)
    call refused("for KEYFOLD_MEAN must be float32 or float64")
    call keyfold_reduce(plan, holes, means, keyfold_mean, period="10", stat=stat)
    call refused("must be a real number")

    call keyfold_find_groups(context, keys, plan, dense=4, drop=[-1])
    call keyfold_reduce(plan, singles, in_dense, keyfold_argmax)
    call expect(all(in_dense == [6, 0, 0, 4]), "rows count from 1, and 0 is none")
    call keyfold_reduce_many(context, x, places, keyfold_argmin, dim=2)
    call expect(all(places == minloc(x, 2)), "argmin is minloc")
    call keyfold_reduce_many(context, x, places, keyfold_argmin, dim=2, base=0)
    call expect(all(places == minloc(x, 2) - 1), "rows from 0")
    call keyfold_reduce_many(context, x, lines, keyfold_sum, weights=mass(1:5:2))
    call expect(all(nint(lines - matmul(mass(1:5:2), x)) == 0), "weights with gaps")

    call keyfold_make_segments(context, [1, 4, 7], plan)
    call keyfold_scan(plan, holes, running, keyfold_sum, weights=mass, skip_nan=.true.)
    call expect(all(nint(running) == [1, 1, 10, 8, 53, 59]), "weighted scan")
  end subroutine

  subroutine operators_with_places_or_pairs()
    real(real64) :: rain(6), two(2), quartiles(2, 2), best(6, 2), pairs(3, 2), both(6, 2)
    integer :: found(2), rows(2, 3), in_dense(4, 2)
    rain = [8, 2, 5, 2, 7, 1]

    call keyfold_find_groups(context, keys, plan, drop=[-1]) ! rows 3 and 6, and rows 1, 2 and 4
    call keyfold_reduce(plan, rain, two, keyfold_quantile)
    call expect(all(nint(two) == [3, 2]), "median")
    call keyfold_reduce(plan, rain, quartiles, keyfold_quantile, fractions=[0.25d0, 0.75d0])
    call expect(all(nint(quartiles) == reshape([2, 2, 4, 5], [2, 2])), "quartiles")
    call keyfold_reduce(plan, rain, found, keyfold_nunique)
    call expect(all(found == 2), "distinct values")
    call keyfold_reduce(plan, rain, rows, keyfold_argtop, places=3)
    call expect(all(rows(1, :) == [3, 6, 0] .and. rows(2, :) == [1, 2, 4]), "argtop from 1")
    call keyfold_reduce(plan, x, both, keyfold_bottom, dim=2, places=2)
    call expect(all(nint(both(1::2, 1) - min(x(:, 3), x(:, 6))) == 0), "first places")
    call expect(all(nint(both(2::2, 1) - max(x(:, 3), x(:, 6))) == 0), "second places")
    call keyfold_reduce(plan, rain, two, keyfold_cov, with=real(singles, real64), ddof=1)
    call expect(all(abs(two - [-6, -4]) < 1e-12), "covariance")
    call keyfold_reduce(plan, x, pairs, keyfold_corr, dim=2, with=1 - 2*x)
    call expect(all(abs(pairs + 1) < 1e-12), "correlation")
    call keyfold_scan(plan, singles, lines, keyfold_sum, weights=singles)
    call expect(all(nint(lines) == [1, 5, 9, 21, 0, 45]), "scan of groups")

    call keyfold_reduce_many(context, x, best, keyfold_top, places=2)
    call expect(all(nint(best(:, 1) - maxval(x, 1)) == 0), "top of many vectors")
    call keyfold_reduce_many(context, x, lines, keyfold_quantile)
    call expect(all(nint(lines - best(:, 2)) == 0), "the median of three is the second")
    call keyfold_scatter_reduce(context, keys, rain, in_dense, keyfold_argbottom, places=2, &
                                drop_outside=.true.)
    call expect(all(in_dense == reshape([6, 0, 0, 2, 3, 0, 0, 4], [4, 2])), "scatter with places")
  end subroutine

  subroutine sparse()
    real(real64) :: dense(6, 3), stored(18), per_group(2, 3), due(2, 3), turned(3, 2), best(3, 2)
    integer :: offsets(7), indices(18), spaced(2, 18), n
    dense = merge(transpose(x), 0d0, transpose(x) > 5)
    offsets = [(1 + count(dense(:i, :) > 0), i=0, 6)]
    n = offsets(7) - 1
    indices(:n) = pack(spread([1, 2, 3], 2, 6), x > 5)
    stored(:n) = pack(x, x > 5)

    call keyfold_find_groups(context, keys, plan, drop=[-1])
    call keyfold_reduce(plan, dense, due, keyfold_mean)
    call keyfold_reduce_sparse(context, offsets, indices(:n), stored(:n), 3, per_group, &
                               keyfold_mean, plan=plan)
    call expect(all(abs(per_group - due) < 1e-12), "sparse means by group")
    spaced(1, :n) = indices(:n) - 1
    call keyfold_reduce_sparse(context, int(offsets - 1, int64), spaced(1, :n), stored(:n), &
                               3_int64, lines, keyfold_min, dim=2, base=0)
    call expect(all(nint(lines - minval(dense, 2)) == 0), "sparse rows from 0, with gaps")
    call keyfold_reduce_sparse(context, offsets, indices(:n), stored(:n), 3, best, keyfold_top, &
                               places=2)
    call expect(all(nint(best(:, 1) - maxval(dense, 1)) == 0), "sparse places")
    call keyfold_reduce_sparse(context, [1, 2, 2, 4], [3, 1, 4], [1d0, 2d0, 4d0], 6, turned, &
                               keyfold_sum, plan=plan, dim=2)
    call expect(all(nint(turned) == reshape([1, 0, 0, 0, 0, 6], [3, 2])), "groups of columns")
    call keyfold_reduce_sparse(context, [1., 1.], indices(:0), none, 6, lines, keyfold_sum, &
                               stat=stat)
    call refused("offsets must be int32 or int64")
    call keyfold_plan_destroy(plan)
    call keyfold_reduce_sparse(context, [1, 1], indices(:0), none, 6, lines, keyfold_sum, &
                               plan=plan, stat=stat)
    call refused("destroyed")
  end subroutine

  subroutine expect_dense_counts()
    integer :: found(5)
    call keyfold_reduce(plan, [(1, i=1, 6)], found, keyfold_sum)
    call expect(all(found == [2, 0, 0, 3, 0]), "dense and drop of either kind")
  end subroutine

  subroutine either_kind()
    call keyfold_find_groups(context, int(keys, int64), plan, dense=5, drop=[-1])
    call expect_dense_counts()
    call keyfold_find_groups(context, int(keys, int64), plan, dense=5, drop=[-1_int64])
    call expect_dense_counts()
    call keyfold_find_groups(context, int(keys, int64), plan, dense=5_int64, drop=[-1])
    call expect_dense_counts()
    call keyfold_find_groups(context, int(keys, int64), plan, dense=5_int64, drop=[-1_int64])
    call expect_dense_counts()
    call keyfold_find_groups(context, keys, plan, dense=5_int64, drop=[-1])
    call expect_dense_counts()
    call keyfold_find_groups(context, int(keys, int64), plan, drop=[-1])
    call expect(keyfold_plan_size(plan) == 2, "drop alone")
    call keyfold_find_groups(context, int(abs(keys), int64), plan, dense=7)
    call expect(keyfold_plan_size(plan) == 7, "dense alone")
  end subroutine

  subroutine wording()
    call keyfold_find_groups(context, keys, plan, dense=3, drop=[-1], stat=stat)
    call refused("keys holds 4, but dense is 3, which allows only keys from 1 to 3")
    call keyfold_find_groups(context, [1, 0], plan, dense=3, stat=stat)
    call refused("keys holds 0,")
    call keyfold_make_segments(context, [0, 2, 4], plan, stat=stat)
    call refused("offsets holds 0, but rows count from 1")
    call keyfold_find_groups(context, keys, plan, dense=4, drop=[-1])
    call keyfold_reduce(plan, x, across(:, 1:2), keyfold_sum, dim=2, stat=stat)
    call refused("out has shape (3, 2), but must have shape (3, 4)")
    call keyfold_reduce(plan, x, across, keyfold_sum, stat=stat)
    call refused("values has 3 along dim 1")
    call keyfold_reduce(plan, x, across, keyfold_sum, dim=3, stat=stat)
    call refused("dim is 3, but must be 1 or 2")
    call keyfold_reduce(plan, x, across, 2, stat=stat)
    call refused("op is 2,")
    call keyfold_reduce_many(context, x, lines, keyfold_sum, dim=2, stat=stat)
    call refused("reduce_many: out has 6 items, but values of shape (3, 6) reduces along dim 2")
  end subroutine

  ! Each of the context's ranks has the same ids and values.
  subroutine shared_ids(ranks)
    integer, intent(in) :: ranks
    type(keyfold_shared_ids) :: nodes
    real(real64), target :: u(3, 6)
    call keyfold_find_shared(context, keys, nodes, drop=[-1])
    call expect(keyfold_shared_ids_size(nodes) == 2, "the number of shared ids")
    counts = 1
    call keyfold_gather_scatter(nodes, counts, keyfold_sum)
    call expect(all(counts == [3*ranks, 3*ranks, 2*ranks, 3*ranks, 1, 2*ranks]), "multiplicities")
    call keyfold_find_shared(context, int(keys, int64), nodes, drop=[4])
    u = x
    call keyfold_gather_scatter_begin(nodes, u, keyfold_max, dim=2)
    call keyfold_gather_scatter_wait(nodes)
    call expect(all(nint(u(:, 3) - max(x(:, 3), x(:, 6))) == 0), "gather-scatter along dim 2")
    call expect(all(nint(u(:, 1:2) - x(:, 1:2)) == 0), "ids that are dropped")
    call keyfold_gather_scatter(nodes, u, keyfold_sum, reproducible=.true., stat=stat)
    call refused("ids has 6 rows, but values has 3 along dim 1")
    call keyfold_shared_ids_destroy(nodes)
  end subroutine

  subroutine making_again()
    type(keyfold_plan) :: copy
    do i = 1, 3
      copy = plan
      call keyfold_context_create(context)
      call keyfold_find_runs(context, keys, plan)
    end do
    call keyfold_plan_update(copy, keys, stat)
    call refused("destroyed")
    call keyfold_plan_destroy(copy)
    call expect(keyfold_plan_size(plan) == 5, "a stale copy destroys nothing")
    copy = plan
    call keyfold_plan_destroy(copy)
    call keyfold_make_segments(context, [1, 7], plan)
    call expect(keyfold_plan_size(plan) == 1, "made again after its copy was destroyed")
    call keyfold_plan_destroy(plan)
  end subroutine

#ifdef KEYFOLD_TEST_MPI
  subroutine across_ranks()
    use mpi
    integer :: ranks
    call MPI_Init(stat)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, stat)
    call keyfold_initialize()
    call keyfold_context_create(context, comm=MPI_COMM_WORLD)
    call keyfold_reduce_many(context, x, lines, keyfold_sum)
    call expect(all(nint(lines - ranks*sum(x, 1)) == 0), "many vectors across ranks")
    call keyfold_scatter_reduce(context, keys, singles, lines, keyfold_sum, drop_outside=.true.)
    call expect(all(nint(lines) == ranks*[9, 0, 0, 7, 0, 0]), "scatter across ranks")
    call keyfold_reduce_many(context, x, lines, keyfold_quantile)
    call expect(all(nint(lines + minval(x, 1) + maxval(x, 1) - sum(x, 1)) == 0), "split medians")
    call shared_ids(ranks)
    call keyfold_context_destroy(context)
  end subroutine
#endif

end program
