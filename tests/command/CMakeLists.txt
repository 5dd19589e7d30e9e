# keyfold_command_test(<name> <topic>) runs the calling folder's test_<topic>.py on harness.py.
function(keyfold_command_test name topic)
  list(JOIN KEYFOLD_TEST_RANKS " " ranks)
  string(JOIN " " launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
  keyfold_test(${name} LABELS command
               COMMAND ${KEYFOLD_TEST_PYTHON} -B -m unittest test_${topic}
               ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${CMAKE_CURRENT_FUNCTION_LIST_DIR}
                           KEYFOLD_PROGRAM=$<TARGET_FILE:keyfold_command>
                           "KEYFOLD_LAUNCHER=${launcher}" "KEYFOLD_RANKS=${ranks}")
endfunction()

foreach(topic bins clusters conventions errors expressions extremes formats generate groups netcdf
              passes properties reading reproducible sparse statistics survival terminal where
              writers)
  keyfold_command_test(command.${topic} ${topic})
endforeach()
keyfold_sanitize_with_mpi(keyfold_command command.expressions command.formats command.properties
                          command.where)
