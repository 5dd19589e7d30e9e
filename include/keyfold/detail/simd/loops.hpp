#pragma once

// The loops of each instruction set that `CpuVectors` may choose.

#include <keyfold/detail/simd/avx2.hpp>
#include <keyfold/detail/simd/avx512.hpp>
