"""One set of domains from those of several seeds."""

import numpy as np

from spatialmo.domains.agreement import overlaps, partners
from spatialmo.domains.refine import without_loss

_ROUNDS = 10


def consensus(labellings: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each spot's most voted domain, and the share of the seeds that voted for it.

    Seeds number their domains differently, so each is matched to the consensus, which starts as
    the seed that agrees best with the others.
    """
    count = max(labels.max() for labels in labellings) + 1

    def renumbered(labels: np.ndarray, like: np.ndarray) -> np.ndarray:
        return partners(overlaps(like, labels, (count, count)))[labels]

    def agreement(first: np.ndarray) -> int:
        return sum(np.sum(renumbered(other, first) == first) for other in labellings)

    agreed = max(labellings, key=agreement)
    spots = np.arange(len(agreed))
    for _ in range(_ROUNDS):
        votes = np.zeros((len(agreed), count + 1), np.float32)  # the last is for no partner
        for labels in labellings:
            votes[spots, renumbered(labels, agreed)] += 1
        votes[spots, agreed] += 0.5  # settles ties
        agreed, before = without_loss(agreed, votes[:, :count].argmax(axis=1)), agreed
        if np.array_equal(agreed, before):
            break
    return agreed, np.floor(votes[spots, agreed]) / len(labellings)
