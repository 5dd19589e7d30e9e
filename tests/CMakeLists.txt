include(${PROJECT_SOURCE_DIR}/cmake/KeyfoldTesting.cmake)

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(reproducible)
add_subdirectory(statistics)
add_subdirectory(steps)
add_subdirectory(streaming)

if(KEYFOLD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()

if(KEYFOLD_ENABLE_HDF5)
  add_subdirectory(hdf5)
  add_subdirectory(fuzz)
endif()

if(KEYFOLD_BUILD_COMMAND)
  add_subdirectory(job)
  add_subdirectory(command)
  add_subdirectory(study)
endif()

if(TARGET keyfold::hdf5)
  add_subdirectory(views)
endif()
if(TARGET keyfold::sparse)
  add_subdirectory(sparse)
endif()
if(TARGET keyfold::c)
  add_subdirectory(c)
endif()
add_subdirectory(examples)
add_subdirectory(release)

# For the tests that call the compiler themselves: what a user of every part would give it.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  get_property(parts GLOBAL PROPERTY keyfold_parts)
  list(TRANSFORM parts PREPEND keyfold:: OUTPUT_VARIABLE targets)
  add_library(test_all_parts INTERFACE)
  target_link_libraries(test_all_parts INTERFACE ${targets})
  set(of "TARGET_PROPERTY:test_all_parts,INTERFACE")
  string(JOIN "\n" words ${CMAKE_CXX_COMPILER} -std=c++20 -Wall -Wextra
         "-I$<JOIN:$<${of}_INCLUDE_DIRECTORIES>,\n-I>" "-D$<JOIN:$<${of}_COMPILE_DEFINITIONS>,\n-D>"
         "$<JOIN:$<${of}_COMPILE_OPTIONS>,\n>")
  file(GENERATE OUTPUT compile-$<COMPILE_LANGUAGE>.txt CONTENT "${words}")
  list(JOIN parts " " parts)
  set(keyfold_compile_environment KEYFOLD_COMPILE=${CMAKE_CURRENT_BINARY_DIR}/compile-CXX.txt
                                  "KEYFOLD_PARTS=${parts}")
endif()
add_subdirectory(headers)
add_subdirectory(docs)
