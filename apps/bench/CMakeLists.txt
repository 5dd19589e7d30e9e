# CUB comes with the CUDA toolkit. Thrust's host algorithms are headers alone.
if(NOT Kokkos_DEVICES MATCHES "CUDA")
  find_path(KEYFOLD_THRUST_INCLUDE_DIR thrust/reduce.h)
  if(NOT KEYFOLD_THRUST_INCLUDE_DIR)
    message(STATUS "keyfold-bench is left out: its peer Thrust was not found")
    return()
  endif()
endif()
find_package(CLI11 REQUIRED)

add_library(keyfold_bench_text STATIC options.cpp report.cpp)
keyfold_own_target(keyfold_bench_text)
target_link_libraries(keyfold_bench_text PRIVATE CLI11::CLI11)

add_executable(keyfold_bench main.cpp data.cpp fused.cpp groups.cpp peers.cpp reproducible.cpp
               sort_peer.cpp suites.cpp)
keyfold_own_target(keyfold_bench)
target_link_libraries(keyfold_bench PRIVATE keyfold::keyfold keyfold_bench_text)
set_target_properties(keyfold_bench PROPERTIES OUTPUT_NAME keyfold-bench
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/apps)
set(KEYFOLD_CUB_INCLUDE_DIR "" CACHE PATH "CCCL's headers, to time another CUB than the toolkit's")
set_source_files_properties(peers.cpp sort_peer.cpp
                            PROPERTIES INCLUDE_DIRECTORIES "${KEYFOLD_CUB_INCLUDE_DIR}")
if(KEYFOLD_THRUST_INCLUDE_DIR)
  target_include_directories(keyfold_bench SYSTEM PRIVATE ${KEYFOLD_THRUST_INCLUDE_DIR})
  target_compile_definitions(keyfold_bench PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
endif()
