"""The analyses that take no more than numpy."""
import sys

import h5py
import numpy as np

from .files import Array, read_columns


def profile(source: str, style: str, key: str) -> Array:
    """The mass-weighted mean temperature of hot particles, in logarithmic shells."""
    columns = read_columns(source, style, [key, "mass", "temperature"])
    is_hot = columns["temperature"] > 1e4
    radius = columns[key][is_hot]
    if key == "position":
        radius -= 50
        radius = np.sqrt(np.einsum("ij,ij->i", radius, radius))
    # Even bins of the logarithm need no search, and one index serves both sums.
    shell = np.clip((np.log10(radius) + 1) * 10 + 1, 0, 31).astype(np.intp)
    mass = columns["mass"][is_hot]
    heat = np.bincount(shell, mass * columns["temperature"][is_hot], 32)
    return (heat / np.bincount(shell, mass, 32))[1:31]


def percentile(source: str, style: str) -> Array:
    field = read_columns(source, style, ["tas"])["tas"]
    return np.asarray(np.quantile(field, 0.9, axis=0))


if __name__ == "__main__":
    style, task, source, target = sys.argv[1:]
    with h5py.File(target, "w") as file:
        if task.endswith("percentile"):
            file["q0.9/tas"] = percentile(source, style)
        else:
            file["mean/T"] = profile(source, style, "position" if task == "profile" else "radius")
