"""Where a link is active: where its gene and its feature are both high."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialmo.feature_values import FeatureValues
from spatialmo.pp.graph import row_normalised


def group_means(values: sp.csr_matrix, groups: pd.Series) -> np.ndarray:
    """Groups × features means, counted from each feature's floor (0 unless it was scaled)."""
    codes = groups.cat.codes.to_numpy()
    spots = np.flatnonzero(codes >= 0)
    shape = (len(groups.cat.categories), len(codes))
    members = row_normalised(sp.csr_matrix((np.ones(len(spots)), (codes[spots], spots)), shape))
    floor = values.min(axis=0).toarray().ravel() if (values.data < 0).any() else 0
    return (members @ values).toarray() - floor


def coactivity(gene: np.ndarray, feature: np.ndarray) -> np.ndarray:
    """Geometric mean of two non-negative levels, each relative to its highest along axis 0."""
    relative = [level / np.maximum(level.max(axis=0), 1e-12) for level in (gene, feature)]
    return np.sqrt(np.maximum(relative[0] * relative[1], 0))


def strength_by_group(
    links: pd.DataFrame, features: Mapping[str, FeatureValues], groups: pd.Series
) -> pd.DataFrame:
    """Links × groups, from 0 to 1. It is 1 where both ends have their highest mean."""

    def means(modality: str, labels: pd.Series) -> np.ndarray:
        codes, distinct = pd.factorize(labels)
        return group_means(features[modality].normalised_columns(distinct), groups)[:, codes]

    strength = np.zeros((len(links), len(groups.cat.categories)), np.float32)
    for modality, rows in links.groupby("modality", observed=True).indices.items():
        part = links.iloc[rows]
        strength[rows] = coactivity(means("rna", part["gene"]), means(modality, part["feature"])).T
    return pd.DataFrame(strength, links.index, groups.cat.categories)
