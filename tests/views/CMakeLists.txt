keyfold_test_program(test_views SOURCES views.cpp ../support/nfs.cpp
                     LIBRARIES test_mpi_main keyfold::hdf5 keyfold_hdf5_library)
target_compile_options(test_views PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,IntelLLVM>:-O0>)
keyfold_mpi_test(views test_views)
keyfold_sanitize_with_mpi(test_views views.3)
