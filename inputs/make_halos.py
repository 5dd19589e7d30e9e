#!/usr/bin/python3
"""Writes halos.h5: dark matter in a periodic box, in no order, with each particle's halo."""
from pathlib import Path

import h5py
import numpy as np

BOX = 100.0
SIZES = np.array([1500, 900, 600, 400, 250, 150, 120, 80])
UNBOUND = 1000

random = np.random.default_rng(2026)
centre = random.uniform(0, BOX, (len(SIZES), 3))
centre[0] = [0.2, 50, 99.9]  # across two walls of the box
halo = random.permutation(np.repeat(np.arange(-1, len(SIZES)), [UNBOUND, *SIZES]))
scale = (SIZES[halo, None] / SIZES[0]) ** (1 / 3)
position = centre[halo] + 1.2 * scale * random.normal(size=(len(halo), 3))
position[halo < 0] = random.uniform(0, BOX, (UNBOUND, 3))
velocity = random.normal(0, 300, (len(SIZES), 3))[halo]
velocity += 600 * scale * random.normal(size=velocity.shape)

with h5py.File(Path(__file__).with_name("halos.h5"), "w") as file:
    for name, data, units in [("halo", halo.astype(np.int32), None),
                              ("mass", np.full(len(halo), 1e11), "Msun"),
                              ("position", (position % BOX).astype(np.float32), "Mpc"),
                              ("velocity", velocity.astype(np.float32), "km/s"),
                              ("true_centre", centre, "Mpc")]:
        dataset = file.create_dataset(name, data=data, shuffle=True, compression="gzip")
        if units:
            dataset.attrs["units"] = units
