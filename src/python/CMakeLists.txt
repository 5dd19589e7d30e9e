# The package is put together in python/keyfold, where the tests and setup.py find it.
set(package ${PROJECT_BINARY_DIR}/python/keyfold)

Python_add_library(keyfold_python MODULE WITH_SOABI
                   borrowed.cpp call.cpp files.cpp module.cpp process.cpp shared_ids.cpp
                   verbs.cpp)
keyfold_own_target(keyfold_python)
keyfold_build_in_units(keyfold_python 0)
target_include_directories(keyfold_python SYSTEM PRIVATE ${KEYFOLD_DLPACK_INCLUDE_DIR})
target_link_libraries(keyfold_python PRIVATE keyfold_plans keyfold_words pybind11::headers)
target_compile_definitions(keyfold_python PRIVATE KEYFOLD_VERSION="${PROJECT_VERSION}")
set_target_properties(keyfold_python PROPERTIES OUTPUT_NAME _engine
                      LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
set_target_properties(keyfold_job keyfold_plans keyfold_runtime keyfold_words PROPERTIES
                      POSITION_INDEPENDENT_CODE ON)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/keyfold keyfold/*.py*
     keyfold/py.typed)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/keyfold/${source} ${package}/${source} SYMBOLIC)
endforeach()
