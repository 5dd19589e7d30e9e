keyfold_test_program(test_statistics LIBRARIES test_main
                     SOURCES best.cpp covariance.cpp group_scans.cpp quantiles.cpp)
keyfold_optimise_lightly(test_statistics)
keyfold_build_in_units(test_statistics 0)
keyfold_test(statistics COMMAND test_statistics --gtest_brief=1)

# The GPU's kernels, on a CPU.
if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  keyfold_test_program(test_statistics_tiles SOURCES group_scans.cpp quantiles.cpp
                       LIBRARIES test_main)
  keyfold_use_tiny_tiles(test_statistics_tiles)
  keyfold_optimise_lightly(test_statistics_tiles)
  keyfold_build_in_units(test_statistics_tiles 0)
  keyfold_test(statistics_tiles COMMAND test_statistics_tiles --gtest_brief=1
               ENVIRONMENT OMP_NUM_THREADS=2)
  # Threads that yield at each barrier crawl beside any other busy process.
  set_tests_properties(statistics_tiles PROPERTIES RUN_SERIAL ON)
endif()
