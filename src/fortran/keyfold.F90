! keyfold for Fortran 2008; CMake target keyfold::fortran.
!
! Fortran has no templates, so typed.inc is the body of one module for each type. Generic names from
! several modules merge where those are used together.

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

module keyfold
  use keyfold_detail_handles, only: &
    keyfold_ok, keyfold_invalid_argument, keyfold_failure, keyfold_sum, keyfold_min, keyfold_max, &
    keyfold_last_error, keyfold_initialize, keyfold_finalize, &
    keyfold_context, keyfold_context_create, keyfold_context_destroy, &
    keyfold_plan, keyfold_plan_size, keyfold_plan_destroy
  use keyfold_detail_int32
  use keyfold_detail_int64
  use keyfold_detail_real32
  use keyfold_detail_real64
  implicit none
end module
