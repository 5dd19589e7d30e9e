add_library(keyfold_job STATIC
            generate.cpp run.cpp
            adjacent/adjacent_groups.cpp adjacent/cutter.cpp adjacent/reduction.cpp
            adjacent/run_keys.cpp adjacent/run_log.cpp adjacent/runs.cpp adjacent/scan.cpp
            adjacent/segment_reader.cpp adjacent/segments.cpp adjacent/stream.cpp
            adjacent/window_samples.cpp
            base/bins.cpp base/expression.cpp base/layout.cpp base/numbers.cpp base/operator.cpp
            base/options.cpp base/source_spec.cpp
            columns/band.cpp columns/binned_column.cpp columns/block_order.cpp columns/column.cpp
            columns/long_strings.cpp
            groups/grid.cpp groups/group_by.cpp groups/piles.cpp groups/round.cpp
            input/drop_matches.cpp input/key_column.cpp input/key_reader.cpp input/key_rules.cpp
            input/row_filter.cpp input/value_reader.cpp
            output/cells.cpp output/csv.cpp output/fill_value.cpp output/key_output.cpp
            output/long_keys.cpp output/netcdf.cpp output/operator_output.cpp output/output.cpp
            output/result.cpp output/table.cpp
            problem/alignment.cpp problem/companions.cpp problem/conditions.cpp problem/key_axes.cpp
            problem/part_join.cpp problem/problem.cpp problem/row_order.cpp problem/sources.cpp
            report/meter.cpp report/timings.cpp
            samples/held_codes.cpp samples/held_selection.cpp samples/order_statistics.cpp
            sources/attributes.cpp sources/catalog.cpp sources/coordinates.cpp sources/fitting.cpp
            sources/settle.cpp sources/source.cpp sources/sparse_matrix.cpp
            sparse/entry_reader.cpp sparse/sparse_reduction.cpp
            spill/deal.cpp spill/merger.cpp spill/overflow_buffer.cpp spill/spill_buffer.cpp
            spill/store.cpp
            terms/algebra.cpp terms/binder.cpp terms/computed.cpp terms/constants.cpp
            terms/dataset_term.cpp terms/dates.cpp terms/outline.cpp terms/term.cpp terms/texts.cpp
            terms/views.cpp)
keyfold_own_target(keyfold_job)
target_link_libraries(keyfold_job PUBLIC keyfold_runtime keyfold_writers)
target_compile_definitions(keyfold_job PRIVATE KEYFOLD_VERSION="${PROJECT_VERSION}")

keyfold_build_in_units(keyfold_job 18)
