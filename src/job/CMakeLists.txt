add_library(keyfold_job STATIC
            accumulator.cpp bins.cpp funnel.cpp generate.cpp grouping.cpp keys.cpp layout.cpp
            meter.cpp numbers.cpp options.cpp output.cpp problem.cpp reduction.cpp run.cpp
            run_log.cpp runs.cpp scan.cpp schedule.cpp segment_reader.cpp segments.cpp session.cpp
            spool.cpp stream.cpp table.cpp timings.cpp value_reader.cpp
            groups/deal.cpp groups/group_by.cpp groups/hash_table.cpp groups/key_column.cpp
            groups/key_packer.cpp groups/merger.cpp groups/round.cpp groups/sort.cpp
            groups/store.cpp)
keyfold_own_target(keyfold_job)
target_link_libraries(keyfold_job PUBLIC keyfold_dynamic keyfold_hdf5 keyfold_transport)
target_compile_definitions(keyfold_job PRIVATE KEYFOLD_VERSION="${PROJECT_VERSION}")

keyfold_build_in_units(keyfold_job 12)
