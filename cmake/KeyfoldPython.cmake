# Sets keyfold_has_python if there is all that the Python package is built with.

# The first Python on the PATH need not be the one that has the system's numpy.
function(keyfold_python_has_numpy result python)
  execute_process(COMMAND ${python} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
  find_program(Python_EXECUTABLE python3 VALIDATOR keyfold_python_has_numpy)
endif()

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
find_path(KEYFOLD_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
mark_as_advanced(KEYFOLD_DLPACK_INCLUDE_DIR)
if(Python_FOUND)
  find_package(pybind11 2.10 QUIET CONFIG)
endif()

if(Python_FOUND AND pybind11_FOUND AND KEYFOLD_DLPACK_INCLUDE_DIR)
  set(keyfold_has_python ON)
else()
  message(STATUS "The Python package is left out: it needs Python's headers, pybind11 and DLPack")
endif()
