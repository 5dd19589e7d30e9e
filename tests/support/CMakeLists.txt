add_library(test_main OBJECT main.cpp)
keyfold_own_target(test_main)
target_link_libraries(test_main PUBLIC keyfold::keyfold GTest::gtest)

if(KEYFOLD_ENABLE_MPI)
  add_library(test_mpi_main OBJECT mpi_main.cpp)
  keyfold_own_target(test_mpi_main)
  target_link_libraries(test_mpi_main PUBLIC keyfold::mpi GTest::gtest)
endif()
