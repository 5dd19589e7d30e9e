include(${PROJECT_SOURCE_DIR}/cmake/KeyfoldTesting.cmake)

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(reproducible)

if(KEYFOLD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()

if(KEYFOLD_ENABLE_HDF5)
  add_subdirectory(hdf5)
  add_subdirectory(fuzz)
endif()

if(KEYFOLD_BUILD_COMMAND)
  add_subdirectory(dynamic)
  add_subdirectory(job)
  add_subdirectory(command)
endif()
