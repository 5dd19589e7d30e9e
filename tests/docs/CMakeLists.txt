set(python ${KEYFOLD_TEST_PYTHON} -B -m unittest)
set(path PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/support)
if(TARGET keyfold::mpi)
  string(JOIN " " launcher KEYFOLD_LAUNCHER=${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS}
         ${MPIEXEC_NUMPROC_FLAG})
endif()

keyfold_test(docs.excerpts COMMAND ${python} test_snippets.Excerpts test_snippets.Links
             ENVIRONMENT ${path})
keyfold_test(example.tutorial COMMAND ${python} test_snippets.Tutorial
             ENVIRONMENT ${path} KEYFOLD_EXAMPLES=$<TARGET_FILE_DIR:example_by_key> ${launcher})
if(keyfold_compile_environment AND TARGET keyfold::hdf5)
  keyfold_test(docs.cpp COMMAND ${python} test_snippets.Cpp
               ENVIRONMENT ${path} ${keyfold_compile_environment})
endif()
if(KEYFOLD_BUILD_COMMAND)
  keyfold_test(docs.commands COMMAND ${python} test_snippets.Commands test_manual
               ENVIRONMENT ${path} KEYFOLD_PROGRAM=$<TARGET_FILE:keyfold_command> ${launcher})
endif()
