set(python ${KEYFOLD_TEST_PYTHON} -B -m unittest)
set(path PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/support)

keyfold_test(headers.layers COMMAND ${python} test_layers ENVIRONMENT ${path})
if(keyfold_compile_environment)
  keyfold_test(headers.compiling COMMAND ${python} test_compiling
               ENVIRONMENT ${path} ${keyfold_compile_environment})
endif()
