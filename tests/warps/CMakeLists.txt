# The kernels of GPUs whose warps have 16, 32 and 64 lanes, and of one with no warps, on a CPU.
add_library(test_fibers STATIC fibers.cpp)
keyfold_own_target(test_fibers)
target_include_directories(test_fibers PRIVATE ${PROJECT_SOURCE_DIR}/tests)

foreach(lanes 1 16 32 64)
  set(target test_warps_${lanes})
  keyfold_test_program(${target} SOURCES methods.cpp operations.cpp LIBRARIES test_main test_fibers)
  target_compile_definitions(${target} PRIVATE KEYFOLD_TEST_LANES=${lanes})
  target_compile_options(${target} PRIVATE
                         "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/emulated.hpp\"")
  keyfold_optimise_lightly(${target})
  keyfold_build_in_units(${target} 0)
  keyfold_test(warps.${lanes} COMMAND ${target} --gtest_brief=1)
endforeach()
