"""Random inputs for each grouping, and the groups that they should be seen to have."""
import math
from dataclasses import dataclass, field
from typing import Callable

import numpy as np

import oracle

MISSING = 3


@dataclass
class Case:
    shape: tuple
    axes: list
    groups_of: Callable  # from a line's index to its ranges of rows
    flags: list = field(default_factory=list)
    count: int | None = None  # of groups, if the results have an axis for them
    row_counts: list = field(default_factory=list)  # of each part, along axes[0]
    parts: list = field(default_factory=list)  # for each part, the grouping's datasets
    fill_values: dict = field(default_factory=dict)
    expected: dict = field(default_factory=dict)


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def some_shape(random, least_rank=1):
    """A shape with one long axis, and that axis."""
    rank = random.integers(least_rank, 5)
    shape = [int(random.integers(1, [9, 9, 4, 3][rank - 1] + 1)) for _ in range(rank)]
    axis = int(random.integers(rank))
    shape[axis] = pick(random, 0, 1, 2, 7, 12, 15, 16, 17, 24, 30, 31, 45)
    return tuple(shape), axis


def split_rows(random, rows):
    """Row counts for one to four parts."""
    edges = np.sort(random.integers(0, rows + 1, pick(random, 0, 0, 1, 3)))
    return np.diff([0, *edges, rows]).tolist()


def split(array, row_counts, axis):
    return np.split(array, np.cumsum(row_counts)[:-1], axis)


def some_keys(random, shape, axis):
    """Keys of any type that run along `axis`, and the five that they are drawn from."""
    changes = random.random(shape) < pick(random, 0, 0.1, 0.1, 0.4, 1)
    codes = np.cumsum(changes * random.integers(1, 5, shape), axis) % 5
    choices = pick(random, np.array([-7, 0, 1, MISSING, 99], "i1"), np.arange(5, dtype=">i4"),
                   np.array([0, 1, 2**63, 2**64 - 1, MISSING], "u8"),
                   np.array([0.0, -0.0, 0.1, math.nan, MISSING], "f4"),
                   np.array([b"", b"a", b"ab", b"b", "\u00e5".encode()]))
    return choices[codes], choices


def add_keys(random, case, shape, axis):
    """Gives a case keys for --runs; returns them and those left out."""
    keys, choices = some_keys(random, shape, axis)
    left_out = []
    case.flags += ["--runs", "/k"]
    if random.random() < 0.3:
        left_out.append(choices[2].item())
        text = choices[2].decode() if choices.dtype.kind == "S" else str(choices[2])
        case.flags.append(f"--drop-key={text}")
    if choices.dtype.kind != "S" and random.random() < 0.3:
        left_out.append(MISSING)
        case.fill_values["k"] = MISSING
    joined = case.axes[0] if keys.ndim > 1 else 0
    case.parts = [{"k": part} for part in split(keys, case.row_counts, joined)]
    return keys, left_out


def grouped_case(random, shape, axes):
    case = Case(shape, axes, None, row_counts=split_rows(random, shape[axes[0]]))
    case.flags.append(f"--axis={axes[0] - pick(random, 0, len(shape))}")
    return case


def share_groups(case, groups):
    case.groups_of = lambda index: groups
    case.count = len(groups)
    case.expected["rows"] = np.array([len(rows) for rows in groups], "i8")
    return case


def as_written(keys):
    return keys.astype(object if keys.dtype.kind == "S" else keys.dtype.newbyteorder("="))


def share_runs(case, keys, left_out):
    groups = oracle.runs(keys.tolist(), left_out)
    case.expected["keys/k"] = as_written(keys[[rows[0] for rows in groups]])
    return share_groups(case, groups)


def runs(random):
    shape, axis = some_shape(random)
    case = grouped_case(random, shape, [axis])
    return share_runs(case, *add_keys(random, case, (shape[axis],), 0))


def leading_shape(random):
    """The shape of values, and that of keys of several axes, none of extent 1."""
    of_keys = tuple(int(extent) for extent in random.integers(2, 7, pick(random, 2, 2, 3)))
    return of_keys + pick(random, (), (), (1,), (3,)), of_keys


def flattened_keys(random):
    shape, of_keys = leading_shape(random)
    case = Case(shape, list(range(len(of_keys))), None, row_counts=split_rows(random, shape[0]))
    keys, left_out = add_keys(random, case, of_keys, -1)
    return share_runs(case, keys.ravel(), left_out)


def add_key_columns(random, case, shape):
    """Gives a case one to three --by, of which some are binned or have missing keys."""
    case.parts = [{} for _ in case.row_counts]
    columns, usable, bins = {}, True, 0
    for name in "abc"[:pick(random, 1, 1, 2, 3)]:
        keys, _ = some_keys(random, shape, -1)
        for part, piece in zip(case.parts, split(keys, case.row_counts, 0)):
            part[name] = piece
        case.flags += ["--by", f"/{name}"]
        keys = keys.ravel()
        if keys.dtype.kind != "S" and random.random() < 0.3:
            case.fill_values[name] = MISSING
            usable &= keys != MISSING
        if keys.dtype.kind != "S" and random.random() < 0.3:
            flag, edges = pick(random, ("--bins=-1:3:8", np.linspace(-1, 3, 9)),
                               ("--edges=0,0.5,1,inf", np.array([0, 0.5, 1, math.inf])))
            case.flags.append(flag)
            case.expected[f"edges/{name}"], bins = edges, len(edges) - 1
            counts = np.array([np.histogram([float(key)], edges)[0] for key in keys], "i8")
            usable &= counts.reshape(-1, bins).any(1)
            keys = counts.reshape(-1, bins).argmax(1)
        usable &= keys == keys
        columns[name] = keys
    if random.random() < 0.3:
        case.flags.append("--drop-key=1")
        for keys in columns.values():
            usable &= np.array([key != 1 for key in keys.tolist()], bool)

    rows_of = oracle.groups(list(zip(*(keys.tolist() for keys in columns.values()))), usable)
    if bins and len(columns) == 1:
        case.expected["keys/a"] = np.arange(bins)
        return share_groups(case, [rows_of.get((index,), []) for index in range(bins)])
    for name, keys in columns.items():
        case.expected[f"keys/{name}"] = as_written(keys[[rows[0] for rows in rows_of.values()]])
    return share_groups(case, list(rows_of.values()))


def groups(random):
    shape, axis = some_shape(random)
    return add_key_columns(random, grouped_case(random, shape, [axis]), (shape[axis],))


def flattened_groups(random):
    shape, of_keys = leading_shape(random)
    case = Case(shape, list(range(len(of_keys))), None, row_counts=split_rows(random, shape[0]))
    return add_key_columns(random, case, of_keys)


def keys_per_line(random):
    shape, of_keys = leading_shape(random)
    axis = int(random.integers(len(of_keys)))
    shape = shape[:axis] + (pick(random, 2, 9, 20),) + shape[axis + 1:]
    case = grouped_case(random, shape, [axis])
    keys, left_out = add_keys(random, case, shape[:len(of_keys)], axis)
    lines = np.moveaxis(keys, axis, -1)
    case.groups_of = lambda index: oracle.runs(lines[index[:keys.ndim - 1]].tolist(), left_out)
    return case


def segments(random, form):
    shape, axis = some_shape(random)
    case = grouped_case(random, shape, [axis])
    is_global = "starts" in form and "lengths" in form and random.random() < 0.5
    dtype = pick(random, "i8", "u2", "f8")
    groups = []
    for first, rows in zip(np.cumsum([0] + case.row_counts), case.row_counts):
        count = pick(random, 0, 1, 3, 8, 60)
        edges = np.sort(random.integers(0, rows + 1, count + 1))
        edges[0] = edges[0] if "offsets" in form or "starts" in form else 0
        edges[-1] = rows if form == ["starts"] else edges[-1]
        lengths = np.diff(edges)
        lengths = random.integers(0, lengths + 1) if len(form) == 2 else lengths
        groups += [range(first + a, first + a + n) for a, n in zip(edges, lengths)]
        edges += first if is_global else 0
        forms = {"offsets": edges, "starts": edges[:-1], "ends": edges[1:], "lengths": lengths}
        case.parts.append({name: forms[name].astype(dtype) for name in form})
    case.flags += [f"--{name}=/{name}" for name in form] + ["--global-offsets"] * is_global
    return share_groups(case, groups)


def whole_lines(random):
    shape, axis = some_shape(random)
    axes = sorted({axis, *random.integers(len(shape), size=pick(random, 0, 1, 2)).tolist()})
    rows = range(math.prod(shape[axis] for axis in axes))
    row_counts = split_rows(random, shape[axes[0]])
    return Case(shape, axes, lambda index: [rows], ["--axis", ",".join(map(str, axes[::-1]))],
                row_counts=row_counts, parts=[{} for _ in row_counts])


def ragged(random):
    shape, axis = some_shape(random, least_rank=2)
    rows = shape[axis]
    lengths = random.integers(0, rows + 3, shape[:axis] + shape[axis + 1:])
    stored = pick(random, lengths, np.expand_dims(lengths, axis).astype("u8"))
    return Case(shape, [axis], lambda index: [range(min(rows, lengths[index]))],
                ["--ragged", "/n", "--axis", axis], row_counts=[rows], parts=[{"n": stored}])


def add_weights(random, case):
    """Gives a case weights for each value or row; returns each value's, with None if missing."""
    of_rows = tuple(case.shape[axis] for axis in case.axes)
    per_row = random.random() < 0.5
    dtype = pick(random, "f8", "f4", "i2")
    weights = random.choice([0, 1, 2, 4, MISSING], of_rows if per_row else case.shape)
    if dtype != "i2":
        weights = np.where(random.random(weights.shape) < pick(random, 0, 0.1), math.nan, weights)
    weights = weights.astype(dtype)
    for part, piece in zip(case.parts,
                           split(weights, case.row_counts, 0 if per_row else case.axes[0])):
        part["w"] = piece
    case.flags.append("--weights=/w")

    weights = weights.astype(object)
    if random.random() < 0.3:
        case.fill_values["w"] = MISSING
        weights[weights == MISSING] = None
    others = [axis for axis in range(len(case.shape)) if per_row and axis not in case.axes]
    return np.broadcast_to(np.expand_dims(weights, others), case.shape)


def some_values(random, shape, dtype):
    """Small numbers, so that ties are common and float sums and products are exact."""
    values = random.choice([-2, -1, 0, 1, 1, 2, MISSING], shape, p=[.1, .2, .05, .2, .2, .15, .1])
    if dtype.kind == "c":
        values = values * random.choice([1, 1j, 1 + 1j], shape)
    if dtype.kind in "fc":
        odd = pick(random, math.nan, math.nan, math.inf if dtype.kind == "f" else 0)
        values = np.where(random.random(shape) < pick(random, 0, 0.05, 0.5), odd, values)
    if dtype.kind in "iu" and dtype.itemsize == 8:
        values = np.where(random.random(shape) < 0.1, 2**55 + 1, values)
    return (abs(values) if dtype.kind == "u" else values).astype(dtype)
