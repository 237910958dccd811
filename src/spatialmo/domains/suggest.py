"""Suggesting how many domains a section has."""

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import silhouette_score

from spatialmo.domains.mixture import many_clusters, merge_path

_FEWEST, _MOST = 3, 20
_SCORED_SPOTS = 1200
_DISTINCT = 6.0  # Mahalanobis distance; cutting one cloud in two leaves about 4


def suggest_count(points: np.ndarray, own_scores: np.ndarray, seed: int) -> int:
    """The most clusters that are all distinct, or more if that gives the best silhouette.

    Rows must be in random order.
    """
    start = many_clusters(points, min(2 * _MOST, len(points) // 10), seed)
    distances = cdist(points[:_SCORED_SPOTS], points[:_SCORED_SPOTS])
    distinct, silhouettes = 2, {}
    for mixture in merge_path(own_scores, start):
        count, labels = len(mixture.whitened), mixture.labels[:_SCORED_SPOTS]
        if _FEWEST <= count <= _MOST and len(set(labels)) > 1:
            silhouettes[count] = silhouette_score(distances, labels, metric="precomputed")
            if pdist(mixture.whitened).min() >= _DISTINCT:
                distinct = max(distinct, count)
    return max(distinct, max(silhouettes, key=silhouettes.__getitem__, default=2))
