keyfold_test_program(test_mpi SOURCES columns.cpp contracts.cpp disagreement.cpp groups.cpp
                     properties.cpp reproducible.cpp splitters.cpp staging.cpp traffic.cpp
                     transport.cpp
                     LIBRARIES test_mpi_main)
keyfold_optimise_lightly(test_mpi)
keyfold_build_in_units(test_mpi 0)
keyfold_mpi_test(mpi test_mpi)
keyfold_sanitize_with_mpi(test_mpi mpi.3)

keyfold_test_program(test_mpi_statistics SOURCES statistics.cpp LIBRARIES test_mpi_main)
keyfold_optimise_lightly(test_mpi_statistics)
keyfold_mpi_test(mpi.statistics test_mpi_statistics)

# These calls take another course for each prime factor of the number of ranks.
keyfold_test_program(test_mpi_steps SOURCES gather_scatter.cpp scatter_reduce.cpp traffic.cpp
                     LIBRARIES test_mpi_main)
keyfold_optimise_lightly(test_mpi_steps)
keyfold_build_in_units(test_mpi_steps 0)
if(5 IN_LIST KEYFOLD_TEST_RANKS)
  list(APPEND KEYFOLD_TEST_RANKS 4 6 7)
  list(REMOVE_DUPLICATES KEYFOLD_TEST_RANKS)
endif()
keyfold_mpi_test(mpi.steps test_mpi_steps)
keyfold_sanitize_with_mpi(test_mpi_steps mpi.steps.3)
