list(JOIN KEYFOLD_TEST_RANKS " " ranks)
string(JOIN " " launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
string(JOIN : path ${PROJECT_BINARY_DIR}/python ${CMAKE_CURRENT_SOURCE_DIR}
       ${PROJECT_SOURCE_DIR}/tests/command)
foreach(topic aggregate arrays files keys manual ranks scipy tables)
  keyfold_test(python.${topic} COMMAND ${Python_EXECUTABLE} -B -m unittest test_${topic}
               ENVIRONMENT PYTHONPATH=${path} "KEYFOLD_LAUNCHER=${launcher}" "KEYFOLD_RANKS=${ranks}")
endforeach()
