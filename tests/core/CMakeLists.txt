set(kernel_tests groups.cpp plans.cpp properties.cpp tiles.cpp user_operators.cpp)

keyfold_test_program(test_core SOURCES ${kernel_tests} contracts.cpp cpu.cpp group_contracts.cpp
                     guest.cpp operators.cpp types.cpp LIBRARIES test_main)
keyfold_optimise_lightly(test_core)
keyfold_build_in_units(test_core 0)
keyfold_test(core COMMAND test_core --gtest_brief=1 LABELS sanitize)
add_dependencies(test_sanitize test_core)

keyfold_test_program(test_huge SOURCES huge.cpp LIBRARIES test_main)
keyfold_test(huge COMMAND test_huge --gtest_brief=1 LABELS slow)

if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL" AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  keyfold_test_program(test_vectors SOURCES vectors.cpp LIBRARIES test_main)
  keyfold_optimise_lightly(test_vectors)
  target_compile_definitions(test_vectors PRIVATE KEYFOLD_CHOOSE_VECTORS)
  target_compile_options(test_vectors PRIVATE -march=x86-64)
  keyfold_test(vectors COMMAND test_vectors --gtest_brief=1)
endif()

# The GPU's tile kernels, on a CPU. Teams take all of the threads that there are.
if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  keyfold_test_program(test_team_tiles SOURCES ${kernel_tests} LIBRARIES test_main)
  keyfold_use_tiny_tiles(test_team_tiles)
  keyfold_optimise_lightly(test_team_tiles)
  keyfold_build_in_units(test_team_tiles 0)
  add_dependencies(test_sanitize test_team_tiles)
  if(Kokkos_DEVICES MATCHES "OPENMP")
    keyfold_test(team_tiles.2 COMMAND test_team_tiles --gtest_brief=1 LABELS sanitize
                 ENVIRONMENT OMP_NUM_THREADS=2 KEYFOLD_TEST_EFFORT=0.5)
    foreach(threads 3 4 8)
      keyfold_test(team_tiles.${threads} COMMAND test_team_tiles --gtest_brief=1 LABELS sanitize
                   ENVIRONMENT OMP_NUM_THREADS=${threads} KEYFOLD_TEST_EFFORT=0.2)
    endforeach()
    # Threads that yield at each barrier crawl beside any other busy process.
    set_tests_properties(team_tiles.2 team_tiles.3 team_tiles.4 team_tiles.8 PROPERTIES RUN_SERIAL ON)
  else()
    keyfold_test(team_tiles COMMAND test_team_tiles --gtest_brief=1 LABELS sanitize)
  endif()
endif()
