add_library(test_support STATIC guarded_bytes.cpp)
keyfold_own_target(test_support)
target_include_directories(test_support PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC keyfold::keyfold GTest::gtest)

add_library(test_main OBJECT main.cpp)
keyfold_own_target(test_main)
target_link_libraries(test_main PUBLIC test_support)

if(KEYFOLD_ENABLE_MPI)
  add_library(test_mpi_main OBJECT mpi_main.cpp)
  keyfold_own_target(test_mpi_main)
  target_link_libraries(test_mpi_main PUBLIC keyfold::mpi test_support)
endif()
