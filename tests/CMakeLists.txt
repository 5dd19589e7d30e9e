include(${PROJECT_SOURCE_DIR}/cmake/KeyfoldTesting.cmake)

add_subdirectory(support)

if(KEYFOLD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()

if(KEYFOLD_ENABLE_HDF5)
endif()

if(KEYFOLD_BUILD_COMMAND)
endif()
