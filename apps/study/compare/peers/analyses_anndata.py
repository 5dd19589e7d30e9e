"""Sums by cell type, as the product of an indicator matrix with the counts."""
import sys

import anndata
import h5py
import numpy as np
import scipy.sparse

if __name__ == "__main__":
    source, target = sys.argv[3:]
    cells = anndata.read_h5ad(source)
    types = cells.obs["cell_type"].cat.codes.to_numpy()
    indicator = scipy.sparse.csr_matrix(
        (np.ones(len(types), cells.X.dtype), (types, np.arange(len(types)))))
    with h5py.File(target, "w") as file:
        file["sum/X"] = (indicator @ cells.X).toarray()
