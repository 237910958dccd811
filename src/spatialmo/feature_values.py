"""One feature's values over the spots: as read, normalised or denoised."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialmo.errors import SpatialmoError
from spatialmo.pp.normalise import Normaliser, fit_normaliser
from spatialmo.pp.values import value_kind
from spatialmo.pp.variable import moments
from spatialmo.section import feature_labels, modalities

if TYPE_CHECKING:
    from anndata import AnnData
    from mudata import MuData


class FeatureValues:
    """Quick access to the columns of one modality."""

    def __init__(self, adata: AnnData, modality: str) -> None:
        self.labels: pd.Index = feature_labels(adata)
        self.kind = value_kind(adata)
        self.normaliser: Normaliser = fit_normaliser(adata.X, modality, self.kind)
        self._columns = sp.csc_matrix(adata.X, dtype=np.float32)
        self._columns.sum_duplicates()
        self.detected = np.asarray((self._columns != 0).sum(axis=1)).ravel()
        self.totals = np.asarray(self._columns.sum(axis=1)).ravel()

    def raw(self, label: str) -> np.ndarray:
        column, matrix = self.labels.get_loc(label), self._columns
        stored = slice(matrix.indptr[column], matrix.indptr[column + 1])
        values = np.zeros(matrix.shape[0], np.float32)
        values[matrix.indices[stored]] = matrix.data[stored]
        return values

    def normalised(self, label: str) -> np.ndarray:
        return self.normaliser.column(self.raw(label), self.labels.get_loc(label))

    def normalised_columns(self, labels: pd.Index | list[str]) -> sp.csr_matrix:
        at = self.labels.get_indexer(labels)
        if (at < 0).any():
            raise SpatialmoError(f"{np.asarray(labels)[at.argmin()]} is no longer in the data.")
        whole = self.normaliser
        return Normaliser(whole.spot_factor, whole.feature_factor[at], whole.log).matrix(
            self._columns[:, at]
        )

    @cached_property
    def _standardised(self) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
        values = self.normaliser.matrix(self._columns)
        return values, *moments(values)

    def contrast(self, spots: np.ndarray) -> np.ndarray:
        """Each feature's mean in a mask minus its mean elsewhere, in standard deviations."""
        values, mean, deviation = self._standardised
        share = spots.mean()
        inside = np.asarray(values[spots].mean(axis=0)).ravel()
        return (inside - mean) / max(1 - share, 1e-9) / np.where(deviation > 0, deviation, np.inf)


class Denoiser:
    """The part of any values that a run's embedding explains, by least squares."""

    def __init__(self, embedding: np.ndarray, kept: np.ndarray) -> None:
        self._design = np.column_stack([embedding, np.ones(len(kept), np.float32)]) * kept[:, None]

    @cached_property
    def _inverse(self) -> np.ndarray:
        gram = (self._design.T @ self._design).astype(np.float64)
        return np.linalg.pinv(gram, rcond=1e-6, hermitian=True).astype(np.float32)

    def __call__(self, values: np.ndarray | sp.csr_matrix) -> np.ndarray:
        return self._design @ (self._inverse @ (values.T @ self._design).T)


def all_feature_values(mdata: MuData) -> dict[str, FeatureValues]:
    return {name: FeatureValues(mdata[name], name) for name in modalities(mdata)}
