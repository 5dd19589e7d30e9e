# Debian's h5py belongs to its own Python, which need not be the first on the PATH.
function(keyfold_python_has_h5py result python)
  execute_process(COMMAND ${python} -c "import h5py" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
  set(validator VALIDATOR keyfold_python_has_h5py)
endif()
find_program(KEYFOLD_TEST_PYTHON python3 ${validator} DOC "A Python 3.10 or later with h5py")
if(NOT KEYFOLD_TEST_PYTHON)
  message(WARNING "No python3 with h5py was found, so the command's tests will fail to start")
endif()

list(JOIN KEYFOLD_TEST_RANKS " " ranks)
string(JOIN " " launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
foreach(topic errors generate groups properties reading reproducible survival terminal)
  keyfold_test(command.${topic} LABELS command
               COMMAND ${KEYFOLD_TEST_PYTHON} -B -m unittest test_${topic}
               ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
                           KEYFOLD_PROGRAM=$<TARGET_FILE:keyfold_command>
                           "KEYFOLD_LAUNCHER=${launcher}" "KEYFOLD_RANKS=${ranks}")
endforeach()
