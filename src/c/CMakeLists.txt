add_library(keyfold_c STATIC argument.cpp contexts.cpp fortran.cpp operation.cpp plans.cpp
            prepared_call.cpp refusal.cpp shared_ids.cpp sparse.cpp status.cpp verbs.cpp)
keyfold_own_target(keyfold_c)
keyfold_build_in_units(keyfold_c 0)
target_include_directories(keyfold_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(keyfold_c PRIVATE keyfold_plans)
keyfold_part(c keyfold_c DETAIL keyfold_plans keyfold_runtime)
