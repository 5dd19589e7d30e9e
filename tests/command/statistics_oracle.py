"""What order statistics and the operators of two operands should give, one group at a time."""
import math
import re
from fractions import Fraction

import numpy as np

import oracle

RANKING = re.compile(r"(arg)?(top|bottom)(\d+)")


def quantile(values, fraction):
    """Between an infinity and anything else, the limit."""
    if not values or any(value != value for value in values):
        return math.nan
    ordered = sorted(values)
    place = fraction * (len(ordered) - 1)
    low, high = float(ordered[math.floor(place)]), float(ordered[math.ceil(place)])
    if math.isinf(low) or math.isinf(high):
        return low + high
    return low + (high - low) * (place - math.floor(place))


def distinct(values):
    return len({value if value == value else None for value in values})


def ranking(op, items, dtype, missing):
    indices, side, count = RANKING.fullmatch(op).groups()
    numbers = [(row, value) for row, value in items if value == value]
    best = sorted(numbers, key=lambda item: -item[1] if side == "top" else item[1])[:int(count)]
    left_over = oracle.fold("max" if side == "top" else "min", [], dtype)
    if missing is not None and dtype.kind in "iu":
        left_over = missing
    chosen = [row if indices else value for row, value in best]
    return chosen + [-1 if indices else left_over] * (int(count) - len(best))


def comoment(x, y, weights):
    mean_x, mean_y = (sum(w * v for w, v in zip(weights, z)) / sum(weights) for z in (x, y))
    return sum(w * (a - mean_x) * (b - mean_y) for w, a, b in zip(weights, x, y))


def of_pairs(op, x, y, weights, ddof):
    """In exact arithmetic, on the numbers as doubles."""
    if not all(map(math.isfinite, x + y + weights)) or sum(weights) <= ddof:
        return math.nan
    x, y, weights = ([Fraction(float(number)) for number in z] for z in (x, y, weights))
    if op == "cov":
        return float(comoment(x, y, weights) / (sum(weights) - ddof))
    spread = comoment(x, x, weights) * comoment(y, y, weights)
    return float(comoment(x, y, weights)) / math.sqrt(spread) if spread else math.nan


def result_type(op, dtype):
    if op.startswith(("top", "bottom")):
        return dtype.newbyteorder("=")
    return np.dtype("i8" if op == "nunique" or op.startswith("arg") else "f8")


def reduce(op, values, partner, case, nan, missing, weights, ddof):
    """`missing` holds the fill values of `values` and of its partner."""
    shape, lines = oracle.lines(values, case.axes)
    partners = dict(oracle.lines(partner, case.axes)[1])
    weights_of = oracle.weights_by_line(weights, case.axes)
    places = [int(match[3])] if (match := RANKING.fullmatch(op)) else []
    result = np.empty((*shape, 1 if case.count is None else case.count, *places),
                      result_type(op, values.dtype))
    for index, line in lines:
        own_weights = weights_of.get(index)
        for group, rows in enumerate(case.groups_of(index)):
            items = oracle.taking_part(line, rows, nan, missing[0], own_weights)
            numbers = [value for _, value in items]
            if places:
                answer = ranking(op, items, values.dtype, missing[0])
            elif op == "nunique":
                answer = distinct(numbers)
            elif op in ("cov", "corr"):
                y = dict(oracle.taking_part(partners[index], rows, nan, missing[1], None))
                both = [(row, x) for row, x in items if row in y]
                is_cov = op == "cov"
                answer = of_pairs(op, [x for _, x in both], [y[row] for row, _ in both],
                                  [own_weights[row] if own_weights and is_cov else 1
                                   for row, _ in both], ddof * is_cov)
            else:
                answer = quantile(numbers, 0.5 if op == "median" else float(op[1:]))
            result[(*index, group)] = answer
    if case.count is None:
        return result.squeeze(len(shape))
    return np.moveaxis(result, len(shape), case.axes[0])
