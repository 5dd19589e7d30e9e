add_library(keyfold_runtime STATIC
            accumulate.cpp device.cpp keys.cpp masks.cpp pieces.cpp records.cpp window_fold.cpp
            kernels/ends.cpp kernels/extrema.cpp kernels/integer_sums.cpp kernels/products.cpp
            kernels/reproducible.cpp kernels/rows_of_extrema.cpp kernels/statistics.cpp
            kernels/sums.cpp kernels/tallies.cpp kernels/best.cpp kernels/pairs.cpp selector.cpp
            sparse_table.cpp scatter_keys.cpp items.cpp)
keyfold_own_target(keyfold_runtime)
keyfold_choose_vectors(keyfold_runtime)
keyfold_build_in_units(keyfold_runtime 4)
# Private, so that what uses this library does not go through nvcc.
target_link_libraries(keyfold_runtime PRIVATE keyfold::keyfold)

# Expressions round each operation as numpy does, and their square roots can be vectorised.
if(CMAKE_CXX_COMPILER_ID MATCHES "${keyfold_like_gcc}")
  set_source_files_properties(items.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno")
endif()
