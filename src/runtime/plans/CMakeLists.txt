add_library(keyfold_plans STATIC adjacent.cpp arrays/convert.cpp lifetime.cpp lines.cpp members.cpp
            arrays/mirror.cpp plain_doubles.cpp plan.cpp reducer_cache.cpp scatter.cpp
            ranks/shared_ids.cpp arrays/state_buffer.cpp compressed_rows.cpp member_scan.cpp
            selection.cpp sparse.cpp)
keyfold_own_target(keyfold_plans)
keyfold_choose_vectors(keyfold_plans)
keyfold_build_in_units(keyfold_plans 4)
# Private, so that what uses this library does not go through nvcc.
target_link_libraries(keyfold_plans PUBLIC keyfold_runtime PRIVATE keyfold::keyfold)
if(KEYFOLD_ENABLE_MPI)
  target_sources(keyfold_plans PRIVATE ranks/across_ranks.cpp ranks/joined_states.cpp)
  target_link_libraries(keyfold_plans PUBLIC keyfold_transport)
  target_compile_definitions(keyfold_plans PUBLIC KEYFOLD_PLANS_HAVE_MPI)
endif()
