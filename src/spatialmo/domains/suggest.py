"""Suggesting how many domains a section has."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from spatialmo.domains.mixture import many_clusters, merge_path

_FEWEST, _MOST = 3, 20
_SCORED_SPOTS = 1200
_NEAR_BEST = 0.9


def suggest_count(points: np.ndarray, own_scores: np.ndarray, seed: int) -> int:
    """The finest division whose silhouette is close to the best. Rows must be in random order."""
    start = many_clusters(points, min(2 * _MOST, len(points) // 10), seed)
    distances = cdist(points[:_SCORED_SPOTS], points[:_SCORED_SPOTS])
    silhouettes = {}
    for mixture in merge_path(own_scores, start):
        labels = mixture.labels[:_SCORED_SPOTS]
        if _FEWEST <= len(mixture.whitened) <= _MOST and len(set(labels)) > 1:
            score = silhouette_score(distances, labels, metric="precomputed")
            silhouettes[len(mixture.whitened)] = max(score, 0)
    best = max(silhouettes.values(), default=0)
    return max((k for k, score in silhouettes.items() if score >= _NEAR_BEST * best), default=2)
