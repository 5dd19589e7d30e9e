# Debian 12's Kokkos and Kokkos Kernels come from Trilinos, and lack working targets. The installed
# package uses this file too.

# Its Kokkos::kokkos names an include folder that does not exist.
function(keyfold_mend_kokkos)
  get_target_property(folders Kokkos::kokkos INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(imported Kokkos::kokkos IMPORTED)
  if(NOT (imported AND folders AND Kokkos_LIBRARIES AND Kokkos_INCLUDE_DIRS))
    return()
  endif()
  foreach(folder IN LISTS folders)
    if(IS_ABSOLUTE "${folder}" AND NOT EXISTS "${folder}")
      set_target_properties(Kokkos::kokkos PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}"
        INTERFACE_LINK_LIBRARIES "${Kokkos_LIBRARIES}")
    endif()
  endforeach()
endfunction()

# Provides Kokkos::kokkoskernels if it can. The system's was built on the system's Kokkos, so it
# counts only where it lies beside the Kokkos in use.
macro(keyfold_find_kokkos_kernels)
  if(NOT TARGET Kokkos::kokkoskernels)
    find_package(KokkosKernels QUIET CONFIG HINTS "${Kokkos_DIR}/.."
                 NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
  endif()
  if(NOT TARGET Kokkos::kokkoskernels AND KokkosKernels_FOUND AND KokkosKernels_LIBRARIES)
    add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
    set_target_properties(Kokkos::kokkoskernels PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES "${KokkosKernels_INCLUDE_DIRS}"
      INTERFACE_LINK_LIBRARIES "${KokkosKernels_LIBRARIES};Kokkos::kokkos")
  endif()
endmacro()
