list(JOIN KEYFOLD_TEST_RANKS " " ranks)
string(JOIN " " launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
foreach(topic conventions errors generate groups passes properties reading reproducible survival terminal)
  keyfold_test(command.${topic} LABELS command
               COMMAND ${KEYFOLD_TEST_PYTHON} -B -m unittest test_${topic}
               ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
                           KEYFOLD_PROGRAM=$<TARGET_FILE:keyfold_command>
                           "KEYFOLD_LAUNCHER=${launcher}" "KEYFOLD_RANKS=${ranks}")
endforeach()
