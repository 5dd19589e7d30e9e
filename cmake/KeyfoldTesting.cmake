find_package(GTest REQUIRED)

if(KEYFOLD_ENABLE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

set(KEYFOLD_TEST_RANKS 1 2 3 5 CACHE STRING "Rank counts that the MPI tests run on")

# Lets Open MPI 4 to 6 run as root and past the core count, and keeps it on this machine.
set(KEYFOLD_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct,usnic OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_mpi_yield_when_idle=1 OMP_PROC_BIND=false OMP_WAIT_POLICY=passive)

# keyfold_test_program(<target> SOURCES <file>... LIBRARIES <target>...)
function(keyfold_test_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  keyfold_own_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} GTest::gtest GTest::gmock)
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
  endforeach()
endfunction()
