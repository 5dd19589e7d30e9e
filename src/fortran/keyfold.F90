! keyfold for Fortran 2008; CMake target keyfold::fortran.
!
! Fortran has no templates, so typed.inc is the body of one module for each type, and verbs.inc of
! one for each type of values with each type of results. Generic names from several modules merge
! where those are used together.

#define WITH_KEYS

module keyfold_detail_int32
#define ITEM integer(c_int32_t)
#define ITEM_TYPE type_int32
#define OTHER integer(c_int64_t)
#define item_options narrow_options
#define other_options wide_options
#include "typed.inc"
end module

module keyfold_detail_int64
#define ITEM integer(c_int64_t)
#define ITEM_TYPE type_int64
#define OTHER integer(c_int32_t)
#define item_options wide_options
#define other_options narrow_options
#include "typed.inc"
end module

#undef WITH_KEYS

module keyfold_detail_real32
#define ITEM real(c_float)
#define ITEM_TYPE type_real32
#include "typed.inc"
end module

module keyfold_detail_real64
#define ITEM real(c_double)
#define ITEM_TYPE type_real64
#include "typed.inc"
end module

#define ITEM integer(c_int32_t)
#define WEIGHT real(c_double)
module keyfold_detail_int32_to_int32
#define RESULT_ITEM integer(c_int32_t)
#include "verbs.inc"
end module
module keyfold_detail_int32_to_int64
#define RESULT_ITEM integer(c_int64_t)
#include "verbs.inc"
end module
module keyfold_detail_int32_to_real32
#define RESULT_ITEM real(c_float)
#include "verbs.inc"
end module
module keyfold_detail_int32_to_real64
#define RESULT_ITEM real(c_double)
#include "verbs.inc"
end module
#undef ITEM
#undef WEIGHT

#define ITEM integer(c_int64_t)
#define WEIGHT real(c_double)
module keyfold_detail_int64_to_int32
#define RESULT_ITEM integer(c_int32_t)
#include "verbs.inc"
end module
module keyfold_detail_int64_to_int64
#define RESULT_ITEM integer(c_int64_t)
#include "verbs.inc"
end module
module keyfold_detail_int64_to_real32
#define RESULT_ITEM real(c_float)
#include "verbs.inc"
end module
module keyfold_detail_int64_to_real64
#define RESULT_ITEM real(c_double)
#include "verbs.inc"
end module
#undef ITEM
#undef WEIGHT

#define ITEM real(c_float)
#define WEIGHT real(c_float)
module keyfold_detail_real32_to_int32
#define RESULT_ITEM integer(c_int32_t)
#include "verbs.inc"
end module
module keyfold_detail_real32_to_int64
#define RESULT_ITEM integer(c_int64_t)
#include "verbs.inc"
end module
module keyfold_detail_real32_to_real32
#define RESULT_ITEM real(c_float)
#include "verbs.inc"
end module
module keyfold_detail_real32_to_real64
#define RESULT_ITEM real(c_double)
#include "verbs.inc"
end module
#undef ITEM
#undef WEIGHT

#define ITEM real(c_double)
#define WEIGHT real(c_double)
module keyfold_detail_real64_to_int32
#define RESULT_ITEM integer(c_int32_t)
#include "verbs.inc"
end module
module keyfold_detail_real64_to_int64
#define RESULT_ITEM integer(c_int64_t)
#include "verbs.inc"
end module
module keyfold_detail_real64_to_real32
#define RESULT_ITEM real(c_float)
#include "verbs.inc"
end module
module keyfold_detail_real64_to_real64
#define RESULT_ITEM real(c_double)
#include "verbs.inc"
end module
#undef ITEM
#undef WEIGHT

module keyfold
  use keyfold_detail_handles, only: &
    keyfold_ok, keyfold_invalid_argument, keyfold_failure, keyfold_sum, keyfold_min, keyfold_max, &
    keyfold_product, keyfold_first, keyfold_last, keyfold_mean, keyfold_var, keyfold_std, &
    keyfold_argmin, keyfold_argmax, keyfold_count, keyfold_nonzero, keyfold_all, keyfold_any, &
    keyfold_top, keyfold_bottom, keyfold_argtop, keyfold_argbottom, keyfold_cov, keyfold_corr, &
    keyfold_quantile, keyfold_nunique, &
    keyfold_last_error, keyfold_initialize, keyfold_finalize, &
    keyfold_context, keyfold_context_create, keyfold_context_destroy, &
    keyfold_plan, keyfold_plan_size, keyfold_plan_destroy
  use keyfold_detail_shared_ids, only: &
    keyfold_shared_ids, keyfold_shared_ids_size, keyfold_shared_ids_destroy, &
    keyfold_gather_scatter_wait
  use keyfold_detail_int32
  use keyfold_detail_int64
  use keyfold_detail_real32
  use keyfold_detail_real64
  use keyfold_detail_int32_to_int32
  use keyfold_detail_int32_to_int64
  use keyfold_detail_int32_to_real32
  use keyfold_detail_int32_to_real64
  use keyfold_detail_int64_to_int32
  use keyfold_detail_int64_to_int64
  use keyfold_detail_int64_to_real32
  use keyfold_detail_int64_to_real64
  use keyfold_detail_real32_to_int32
  use keyfold_detail_real32_to_int64
  use keyfold_detail_real32_to_real32
  use keyfold_detail_real32_to_real64
  use keyfold_detail_real64_to_int32
  use keyfold_detail_real64_to_int64
  use keyfold_detail_real64_to_real32
  use keyfold_detail_real64_to_real64
  implicit none
  private :: describe
end module
