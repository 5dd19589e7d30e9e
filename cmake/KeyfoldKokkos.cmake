# Provides a working Kokkos::kokkos, reusing the enclosing project's if it has one.
if(TARGET Kokkos::kokkos)
  return()
endif()

find_package(Kokkos REQUIRED)

# Debian 12's target comes from Trilinos and names an include folder that does not exist.
get_target_property(keyfold_kokkos_includes Kokkos::kokkos INTERFACE_INCLUDE_DIRECTORIES)
if(keyfold_kokkos_includes AND Kokkos_LIBRARIES AND Kokkos_INCLUDE_DIRS)
  foreach(folder IN LISTS keyfold_kokkos_includes)
    if(IS_ABSOLUTE "${folder}" AND NOT EXISTS "${folder}")
      set_target_properties(Kokkos::kokkos PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}"
        INTERFACE_LINK_LIBRARIES "${Kokkos_LIBRARIES}")
    endif()
  endforeach()
endif()
