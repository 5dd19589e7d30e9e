keyfold_test_program(test_hdf5
                     SOURCES cf.cpp chunks.cpp conventions.cpp convert.cpp dimensions.cpp
                             inspect.cpp links.cpp members.cpp names.cpp output.cpp parts.cpp
                             refusals.cpp support.cpp threads.cpp times.cpp types.cpp virtual.cpp
                     LIBRARIES keyfold_hdf5 keyfold_hdf5_library keyfold_codecs GTest::gtest_main)
keyfold_test(hdf5 COMMAND test_hdf5 --gtest_brief=1 LABELS sanitize
             ENVIRONMENT ASAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/asan.supp)
add_dependencies(test_sanitize test_hdf5)

keyfold_build_in_units(test_hdf5 0)
if(CMAKE_CXX_COMPILER_ID MATCHES "${keyfold_like_gcc}")
  target_compile_options(test_hdf5 PRIVATE -O0)
endif()
