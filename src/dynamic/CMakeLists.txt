add_library(keyfold_dynamic STATIC
            complexes.cpp device.cpp integers.cpp reals.cpp reducer.cpp reproducible.cpp
            weighted.cpp)
keyfold_own_target(keyfold_dynamic)
keyfold_build_in_units(keyfold_dynamic 3)
# Private, so that what uses this library does not go through nvcc.
target_link_libraries(keyfold_dynamic PRIVATE keyfold::keyfold)
