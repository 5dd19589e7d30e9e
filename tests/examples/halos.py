"""halos.py SNAPSHOT COMMAND... holds the example's catalogue to numpy's."""
import subprocess
import sys
import tempfile

import h5py
import numpy as np

with tempfile.TemporaryDirectory() as folder:
    subprocess.run([*sys.argv[2:], sys.argv[1], f"{folder}/out.h5"], check=True)
    with h5py.File(sys.argv[1]) as snapshot, h5py.File(f"{folder}/out.h5") as catalogue:
        halo, mass, position = (snapshot[name][()] for name in ("halo", "mass", "position"))
        np.testing.assert_array_equal(catalogue["halo"], np.unique(halo[halo >= 0]))
        np.testing.assert_equal(catalogue["centre"].attrs["units"], "Mpc")
        for i, near in enumerate(snapshot["true_centre"]):
            offsets = (position[halo == i] - near + 50) % 100 - 50
            centre = (near + np.average(offsets, axis=0, weights=mass[halo == i])) % 100
            np.testing.assert_allclose(catalogue["centre"][i], centre, rtol=1e-9)
            np.testing.assert_allclose(catalogue["mass"][i], mass[halo == i].sum(), rtol=1e-12)
