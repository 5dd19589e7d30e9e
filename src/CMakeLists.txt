if(KEYFOLD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()

if(KEYFOLD_ENABLE_HDF5)
  add_subdirectory(hdf5)
  if(KEYFOLD_ENABLE_MPI)
    add_subdirectory(writers)
    add_subdirectory(views)
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(keyfold_hdf5 PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()

if(KEYFOLD_ENABLE_SPARSE AND TARGET Kokkos::kokkoskernels)
  add_library(keyfold_sparse INTERFACE)
  target_link_libraries(keyfold_sparse INTERFACE keyfold::keyfold Kokkos::kokkoskernels)
  keyfold_part(sparse keyfold_sparse)
endif()

if(KEYFOLD_ENABLE_C OR KEYFOLD_BUILD_COMMAND)
  add_subdirectory(runtime)
endif()

if(KEYFOLD_ENABLE_C OR keyfold_has_python)
  add_subdirectory(runtime/plans)
endif()

if(KEYFOLD_ENABLE_C)
  add_subdirectory(c)
endif()

if(KEYFOLD_ENABLE_FORTRAN AND CMAKE_Fortran_COMPILER_LOADED)
  add_subdirectory(fortran)
endif()

if(KEYFOLD_BUILD_COMMAND)
  add_subdirectory(job)
  add_subdirectory(words)
endif()

if(keyfold_has_python)
  add_subdirectory(python)
endif()
