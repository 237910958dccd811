"""Which features vary."""

import numpy as np
import scipy.sparse as sp


def moments(values: sp.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation of each column."""
    n_spots, n_features = values.shape
    total, squares = np.zeros(n_features), np.zeros(n_features)
    for first in range(0, values.nnz, 1 << 20):  # in pieces, since sums need float64
        columns = values.indices[first : first + (1 << 20)].astype(np.intp)
        data = values.data[first : first + (1 << 20)].astype(np.float64)
        total += np.bincount(columns, data, n_features)
        squares += np.bincount(columns, data**2, n_features)
    mean = total / n_spots
    deviation = np.sqrt(np.maximum(squares / n_spots - mean**2, 0))
    return mean.astype(np.float32), deviation.astype(np.float32)


def spatial_autocorrelation(values: sp.csr_matrix, pairs: sp.csr_matrix) -> np.ndarray:
    """Moran's I of each column, over the symmetric `pairs` of spots."""
    mean, deviation = moments(values)
    degree = np.asarray(pairs.sum(axis=1)).ravel()
    products = np.zeros(values.shape[1])
    for first in range(0, values.shape[0], 2000):
        rows = slice(first, first + 2000)
        products += np.asarray(values[rows].multiply(pairs[rows] @ values).sum(axis=0)).ravel()
    covariance = (products - 2 * mean * (degree @ values)) / max(degree.sum(), 1) + mean**2
    return covariance / np.where(deviation > 0, deviation**2, np.inf)


def dispersion(values: sp.csr_matrix) -> np.ndarray:
    """Scanpy's normalised dispersion; plain variance for values that were already scaled."""
    import scanpy as sc
    from anndata import AnnData

    if values.min() < 0:
        return moments(values)[1]
    table = sc.pp.highly_variable_genes(AnnData(values), flavor="seurat", inplace=False)
    return np.nan_to_num(table["dispersions_norm"].to_numpy(), nan=-np.inf)
