cmake_minimum_required(VERSION 3.22)
project(keyfold VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Keyed reductions on Kokkos, MPI and HDF5")

include(CMakeDependentOption)
option(KEYFOLD_ENABLE_MPI "Build keyfold::mpi" ON)
option(KEYFOLD_ENABLE_HDF5 "Build the HDF5 reader and writer" ON)
cmake_dependent_option(KEYFOLD_BUILD_COMMAND "Build the keyfold command" ON
                       "KEYFOLD_ENABLE_MPI;KEYFOLD_ENABLE_HDF5" OFF)
option(KEYFOLD_BUILD_BENCHMARK "Build keyfold-bench" ${PROJECT_IS_TOP_LEVEL})
option(KEYFOLD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KEYFOLD_NATIVE "Use every instruction of the building machine in our own programs" OFF)
option(KEYFOLD_WARNINGS_AS_ERRORS "Fail the build on a warning in our own sources" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/KeyfoldKokkos.cmake)
include(cmake/KeyfoldBackend.cmake)
include(cmake/KeyfoldTargets.cmake)

add_library(keyfold INTERFACE)
add_library(keyfold::keyfold ALIAS keyfold)
target_link_libraries(keyfold INTERFACE keyfold_headers Kokkos::kokkos)

add_subdirectory(src)
add_subdirectory(apps)
if(KEYFOLD_BUILD_COMMAND)
  add_subdirectory(apps/keyfold apps/command) # apps/keyfold in the build is the program
endif()
if(KEYFOLD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
