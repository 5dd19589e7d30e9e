add_library(keyfold_job STATIC
            accumulator.cpp funnel.cpp generate.cpp grouping.cpp layout.cpp meter.cpp numbers.cpp
            options.cpp output.cpp problem.cpp reduction.cpp run.cpp runs.cpp scan.cpp schedule.cpp
            segment_reader.cpp segments.cpp session.cpp stream.cpp table.cpp timings.cpp
            value_reader.cpp)
keyfold_own_target(keyfold_job)
target_link_libraries(keyfold_job PUBLIC keyfold_dynamic keyfold_hdf5 keyfold_transport)
set_property(SOURCE output.cpp session.cpp
             PROPERTY COMPILE_DEFINITIONS KEYFOLD_VERSION="${PROJECT_VERSION}")
