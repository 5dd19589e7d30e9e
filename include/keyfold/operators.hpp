#pragma once

#include <keyfold/operators/arithmetic.hpp>
#include <keyfold/operators/best.hpp>
#include <keyfold/operators/counting.hpp>
#include <keyfold/operators/covariance.hpp>
#include <keyfold/operators/extrema.hpp>
#include <keyfold/operators/first_last.hpp>
#include <keyfold/operators/fused.hpp>
#include <keyfold/operators/nan_policy.hpp>
#include <keyfold/operators/periodic.hpp>
#include <keyfold/operators/reproducible.hpp>
#include <keyfold/operators/statistics.hpp>
#include <keyfold/operators/weighted.hpp>
