find_package(GTest REQUIRED)

if(KEYFOLD_ENABLE_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

set(KEYFOLD_TEST_RANKS 1 2 3 5 CACHE STRING "Rank counts that the MPI tests run on")

set(keyfold_local_mpi ${PROJECT_SOURCE_DIR}/scripts/lib/local-mpi-settings)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${keyfold_local_mpi})
execute_process(COMMAND sh ${keyfold_local_mpi} ${MPIEXEC_EXECUTABLE} COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE KEYFOLD_TEST_ENVIRONMENT OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "\n" ";" KEYFOLD_TEST_ENVIRONMENT "${KEYFOLD_TEST_ENVIRONMENT}")

# Before version 5, a user's Open MPI launchers share one temporary folder. Each removes it on
# leaving if it is empty, even under another that has just made it. This one is never empty.
if("OMPI_MCA_plm_rsh_agent=false" IN_LIST KEYFOLD_TEST_ENVIRONMENT)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/launchers/kept)
  list(APPEND KEYFOLD_TEST_ENVIRONMENT OMPI_MCA_orte_top_session_dir=${PROJECT_BINARY_DIR}/launchers)
endif()

if("HYDRA_LAUNCHER=fork" IN_LIST KEYFOLD_TEST_ENVIRONMENT AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(yield_when_idle MODULE ${PROJECT_SOURCE_DIR}/tests/support/yield_when_idle.cpp)
  target_link_libraries(yield_when_idle PRIVATE ${CMAKE_DL_LIBS})
  # The shells that some tests start their ranks in load it too.
  target_compile_options(yield_when_idle PRIVATE -fno-sanitize=all)
  target_link_options(yield_when_idle PRIVATE -fno-sanitize=all)
  list(APPEND MPIEXEC_PREFLAGS -genv LD_PRELOAD $<TARGET_FILE:yield_when_idle>)
endif()

keyfold_find_python(KEYFOLD_TEST_PYTHON h5py)
if(NOT KEYFOLD_TEST_PYTHON)
  message(WARNING "No python3 with h5py was found, so the tests in Python will fail to start")
endif()

set(KEYFOLD_UNBUILT_TESTS "" CACHE STRING
    "A regular expression for test programs that are built only when they are asked for")

# keyfold_test_program(<target> SOURCES <file>... LIBRARIES <target>...)
function(keyfold_test_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  keyfold_own_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} GTest::gtest GTest::gmock)
  if(KEYFOLD_UNBUILT_TESTS AND target MATCHES "${KEYFOLD_UNBUILT_TESTS}")
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Halves the build time of a test program that has many kernels and times nothing.
function(keyfold_optimise_lightly target)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endfunction()

# Gives a program the tunings that run the GPU's kernels on a CPU.
function(keyfold_use_tiny_tiles target)
  target_compile_options(${target} PRIVATE
                         "SHELL:-include \"${PROJECT_SOURCE_DIR}/tests/support/tiny_tiles.hpp\"")
endfunction()

# keyfold_test(<name> COMMAND <word>... [ENVIRONMENT <name=value>...] [LABELS <label>...])
function(keyfold_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  list(PREPEND arg_ENVIRONMENT ${KEYFOLD_TEST_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES
                       ENVIRONMENT "${arg_ENVIRONMENT}" LABELS "${arg_LABELS}" TIMEOUT 600)
endfunction()

# Runs a test program once for each of KEYFOLD_TEST_RANKS, as the tests <name>.<ranks>.
function(keyfold_mpi_test name target)
  foreach(ranks IN LISTS KEYFOLD_TEST_RANKS)
    keyfold_test(${name}.${ranks} ENVIRONMENT OMP_NUM_THREADS=1
                 COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                         $<TARGET_FILE:${target}> --gtest_brief=1)
    set_tests_properties(${name}.${ranks} PROPERTIES PROCESSORS ${ranks})
  endforeach()
endfunction()

# The sanitize preset builds this target, and runs the tests that have the label `sanitize`.
add_custom_target(test_sanitize)
if(TARGET yield_when_idle)
  add_dependencies(test_sanitize yield_when_idle)
endif()

# keyfold_sanitize_with_mpi(<target> <test>...) adds tests to those. MPI itself leaks, and
# yield_when_idle is loaded before the sanitizer.
function(keyfold_sanitize_with_mpi target)
  add_dependencies(test_sanitize ${target})
  set(suppressions ${PROJECT_SOURCE_DIR}/tests/support/asan.supp)
  foreach(test IN LISTS ARGN)
    if(TEST ${test})
      set_property(TEST ${test} APPEND PROPERTY LABELS sanitize)
      set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT
                   ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:suppressions=${suppressions})
    endif()
  endforeach()
endfunction()
