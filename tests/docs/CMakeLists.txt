set(python ${KEYFOLD_TEST_PYTHON} -B -m unittest)
set(path PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/support)

keyfold_test(docs.excerpts COMMAND ${python} test_snippets.Excerpts ENVIRONMENT ${path})
if(keyfold_compile_environment AND TARGET keyfold::hdf5)
  keyfold_test(docs.cpp COMMAND ${python} test_snippets.Cpp
               ENVIRONMENT ${path} ${keyfold_compile_environment})
endif()
if(KEYFOLD_BUILD_COMMAND)
  string(JOIN " " launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
  keyfold_test(docs.commands COMMAND ${python} test_snippets.Commands test_manual
               ENVIRONMENT ${path} KEYFOLD_PROGRAM=$<TARGET_FILE:keyfold_command>
                           "KEYFOLD_LAUNCHER=${launcher}")
endif()
