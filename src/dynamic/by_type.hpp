#pragma once

// Each has a source file of its own, so that they compile side by side.

#include "dynamic/reducer.hpp"

namespace keyfold::dynamic {

std::unique_ptr<Reducer> make_integer_reducer(Op op, bool is_signed, const ReducerOptions& options);
std::unique_ptr<Reducer> make_real_reducer(Op op, const ReducerOptions& options);
std::unique_ptr<Reducer> make_complex_reducer(Op op, const ReducerOptions& options);
std::unique_ptr<Reducer> make_weighted_reducer(Op op, bool is_complex,
                                               const ReducerOptions& options);
std::unique_ptr<Reducer> make_reproducible_reducer(Op op, Type type, const ReducerOptions& options);

} // namespace keyfold::dynamic
