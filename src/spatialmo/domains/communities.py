"""Leiden and Louvain communities in a graph of similar spots."""

import random

import igraph
import numpy as np
import scipy.sparse as sp
from sklearn.neighbors import kneighbors_graph

NEIGHBOURS = 20


def similarity_graph(points: np.ndarray) -> sp.csr_matrix:
    return kneighbors_graph(points, min(NEIGHBOURS, len(points) - 1))


def communities(graph: sp.csr_matrix, algorithm: str, count: int | None, seed: int) -> np.ndarray:
    """Search the resolution for `count` communities, or else the fewest above it."""
    edges = sp.triu(graph + graph.T).tocoo()
    network = igraph.Graph(graph.shape[0], np.column_stack([edges.row, edges.col]))

    def at(resolution: float) -> np.ndarray:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            if algorithm == "leiden":
                found = network.community_leiden("modularity", edges.data, resolution)
            else:
                found = network.community_multilevel(edges.data, resolution=resolution)
        finally:
            igraph.set_random_number_generator(random)
        return np.array(found.membership)

    if count is None:
        return at(0.3)
    low, high, enough = 0.002, 50.0, None
    for _ in range(12):
        middle = float(np.sqrt(low * high))
        labels = at(middle)
        if labels.max() + 1 == count:
            return labels
        if labels.max() + 1 < count:
            low = middle
        else:
            high, enough = middle, labels
    return labels if enough is None else enough
