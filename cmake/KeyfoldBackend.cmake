# A GPU's preset must not settle for a CPU build of Kokkos that CMake happens to find.
if(KEYFOLD_REQUIRED_BACKEND AND NOT KEYFOLD_REQUIRED_BACKEND IN_LIST Kokkos_DEVICES)
  set(keyfold_unfit_kokkos "${Kokkos_DIR}")
  unset(Kokkos_DIR CACHE)
  message(FATAL_ERROR "The Kokkos in ${keyfold_unfit_kokkos} has no ${KEYFOLD_REQUIRED_BACKEND} "
                      "back end. Set Kokkos_ROOT to one that has.")
endif()

# Kokkos hands a source to nvcc only if the command starts with the C++ compiler, not with ccache.
get_property(keyfold_launch_rule GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
if(keyfold_launch_rule MATCHES "kokkos_launch_compiler")
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

# Otherwise the first launch compiles all of a program's kernels for the device, which takes minutes.
if(PROJECT_IS_TOP_LEVEL AND "SYCL" IN_LIST Kokkos_DEVICES)
  set(keyfold_split -fsycl-device-code-split=per_kernel)
  target_compile_options(Kokkos::kokkos INTERFACE $<$<COMPILE_LANGUAGE:CXX>:${keyfold_split}>)
  target_link_options(Kokkos::kokkos INTERFACE ${keyfold_split})
endif()
