"""The paper's read-out of cross-modality attention: rescale, then cut between two Gaussians."""

import numpy as np
from sklearn.mixture import GaussianMixture


def rescale(attention: np.ndarray) -> np.ndarray:
    """Linear map of the known values onto [0, 1]; NaN stays NaN."""
    known = attention[~np.isnan(attention)]
    if known.size == 0 or np.ptp(known) == 0:
        return attention
    return (attention - known.min()) / np.ptp(known)


def threshold(attention: np.ndarray) -> float:
    """Where the upper of two fitted Gaussians becomes the likelier; NaN with too few values."""
    known = attention[~np.isnan(attention)]
    if len(np.unique(known)) < 10:
        return float("nan")
    sample = np.sort(known)[:: max(1, len(known) // 5000), None]
    mixture = GaussianMixture(2, random_state=0).fit(sample)
    between = np.linspace(mixture.means_.min(), mixture.means_.max(), 1001)[:, None]
    upper = mixture.predict_proba(between)[:, mixture.means_.argmax()]
    return float(between[np.argmin(np.abs(upper - 0.5)), 0])
