find_package(MPI REQUIRED COMPONENTS CXX)

add_library(keyfold_transport STATIC agree.cpp all_reduce.cpp communicator.cpp holders.cpp neighbours.cpp
            ownership.cpp roster.cpp routes.cpp segments.cpp sharers.cpp splitters.cpp staging.cpp
            transport.cpp)
keyfold_own_target(keyfold_transport)
target_link_libraries(keyfold_transport PUBLIC keyfold_headers MPI::MPI_CXX)

add_library(keyfold_mpi INTERFACE)
target_link_libraries(keyfold_mpi INTERFACE keyfold::keyfold keyfold_transport)
keyfold_part(mpi keyfold_mpi DETAIL keyfold_transport)
