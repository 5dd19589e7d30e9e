# Sets keyfold_has_python if there is all that the Python package is built with.

keyfold_find_python(Python_EXECUTABLE numpy)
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
