#!/usr/bin/python3
"""Writes particles.h5: electrons and ions in a row of cells, sorted by cell."""
from pathlib import Path

import h5py
import numpy as np

CELLS = 16
PARTICLES = 12000

random = np.random.default_rng(2026)
position = np.sort(random.random(PARTICLES))
wave = np.sin(2 * np.pi * position)
is_ion = random.random(PARTICLES) < 0.5 + 0.1 * wave
velocity = random.normal(size=(PARTICLES, 3)) * np.where(is_ion, 1e4, 4e5)[:, None]
velocity[:, 0] += 5e4 * wave

with h5py.File(Path(__file__).with_name("particles.h5"), "w") as file:
    file["cell"] = (position * CELLS).astype(np.int32)
    file["charge"] = np.where(is_ion, random.choice([1.0, 2.0], PARTICLES, p=[0.9, 0.1]), -1.0)
    file["charge"].attrs["units"] = "e"
    file["velocity"] = velocity.astype(np.float32)
    file["velocity"].attrs["units"] = "m/s"
    file["cell_offsets"] = np.searchsorted(file["cell"], np.arange(CELLS + 1))
