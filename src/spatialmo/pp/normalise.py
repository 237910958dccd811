"""Normalisation per modality. Every recipe is log1p(value × spot factor × feature factor)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

_ATAC_TOTAL = 1e4


@dataclass(frozen=True)
class Normaliser:
    """The factors of one modality, so that any feature can be normalised on its own."""

    spot_factor: np.ndarray
    feature_factor: np.ndarray
    log: bool

    def matrix(self, raw: Any) -> sp.csr_matrix:
        """A sparse, normalised copy of the whole matrix."""
        values = sp.csr_matrix(raw, dtype=np.float32, copy=True)
        if self.log:
            values.data *= np.repeat(self.spot_factor, np.diff(values.indptr))
            values.data *= self.feature_factor[values.indices]
            np.log1p(values.data, out=values.data)
        return values

    def column(self, raw: np.ndarray, feature: int) -> np.ndarray:
        return np.log1p(raw * self.spot_factor * self.feature_factor[feature]) if self.log else raw


def fit_normaliser(raw: Any, modality: str, kind: str) -> Normaliser:
    """Depth and log for RNA and metabolites, TF-IDF for peaks, CLR for proteins."""
    n_spots, n_features = raw.shape
    spot, feature = np.ones(n_spots, np.float32), np.ones(n_features, np.float32)
    if kind != "counts":
        return Normaliser(spot, feature, log=kind == "unlogged")
    counts = sp.csr_matrix(raw, dtype=np.float32)
    if modality == "protein":
        spot = np.exp(-np.asarray(counts.log1p().mean(axis=1)).ravel())
    else:
        if modality == "atac":
            feature = n_spots / np.maximum(spot @ counts, 1)
        depth = counts @ feature
        filled = depth > 0
        if filled.any():
            total = _ATAC_TOTAL if modality == "atac" else np.median(depth[filled])
            spot[filled] = total / depth[filled]
    return Normaliser(spot.astype(np.float32), feature.astype(np.float32), log=True)
