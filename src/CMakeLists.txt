if(KEYFOLD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()

if(KEYFOLD_ENABLE_HDF5)
  add_subdirectory(hdf5)
endif()

if(KEYFOLD_BUILD_COMMAND)
  add_subdirectory(dynamic)
  add_subdirectory(job)
endif()
