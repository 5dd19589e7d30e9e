# With every contraction that the compiler likes, which must change no bit.
keyfold_test_program(test_reproducible SOURCES kernels.cpp LIBRARIES test_main)
target_compile_options(test_reproducible PRIVATE
                       "$<$<CXX_COMPILER_ID:GNU,Clang,IntelLLVM>:-O2;-ffp-contract=fast>")
keyfold_test(reproducible COMMAND test_reproducible --gtest_brief=1 --gtest_filter=-*Slow*)
keyfold_test(reproducible.slow COMMAND test_reproducible --gtest_filter=*Slow* LABELS slow)

# The GPU's tile kernels, where a CPU's teams have more than one thread.
if(Kokkos_DEVICES MATCHES "OPENMP" AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  keyfold_test_program(test_reproducible_tiles SOURCES kernels.cpp LIBRARIES test_main)
  keyfold_use_tiny_tiles(test_reproducible_tiles)
  keyfold_optimise_lightly(test_reproducible_tiles)
  keyfold_test(reproducible.tiles ENVIRONMENT OMP_NUM_THREADS=2 KEYFOLD_TEST_EFFORT=0.3
               COMMAND test_reproducible_tiles --gtest_brief=1 --gtest_filter=-*Slow*)
endif()

keyfold_test_program(test_reproducible_host SOURCES corners.cpp LIBRARIES test_main)
keyfold_optimise_lightly(test_reproducible_host)
keyfold_test(reproducible.host COMMAND test_reproducible_host --gtest_brief=1 LABELS sanitize)
add_dependencies(test_sanitize test_reproducible_host)

find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(KEYFOLD_EXACT IMPORTED_TARGET gmpxx mpfr)
endif()
if(KEYFOLD_EXACT_FOUND)
  target_sources(test_reproducible_host PRIVATE exact.cpp)
  target_link_libraries(test_reproducible_host PRIVATE PkgConfig::KEYFOLD_EXACT)
else()
  message(STATUS "The tests against exact arithmetic are left out: GMP or MPFR was not found")
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  add_library(test_reproducible_refused OBJECT EXCLUDE_FROM_ALL refused.cpp)
  set_target_properties(test_reproducible_refused PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(test_reproducible_refused PRIVATE keyfold::keyfold)
  target_compile_definitions(test_reproducible_refused PRIVATE KEYFOLD_TEST_REFUSALS)
  target_compile_options(test_reproducible_refused PRIVATE -ffast-math)
  keyfold_test(reproducible.refused COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
                                            -P ${CMAKE_CURRENT_SOURCE_DIR}/refused.cmake)
endif()
