function(keyfold_python_imports result python)
  execute_process(COMMAND ${python} -c "import ${module}" RESULT_VARIABLE status
                  OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Finds a python3 that has a module. The system's modules belong to its own Python, which need not
# be the first on the PATH. A CMake before 3.25 takes the first all the same.
function(keyfold_find_python variable module)
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
    set(validator VALIDATOR keyfold_python_imports)
  endif()
  find_program(${variable} python3 ${validator} DOC "A Python 3.10 or later with ${module}")
endfunction()
