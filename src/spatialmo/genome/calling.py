"""Peaks or tiles from cut sites, each written as chromosome number << 32 | position."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import pdtrc

_STEP = 100
_PEAK, _BACKGROUND = 5, 101  # steps
_P_VALUE = 1e-5
_MOST_PEAKS = 300_000


class PeakCaller:
    """Keeps a histogram of the genome: 120 MB for a human one."""

    def __init__(self, step: int | None = None) -> None:
        self._step = step or _STEP
        self._counts: dict[int, np.ndarray] = {}

    def add(self, sites: np.ndarray) -> None:
        chromosome, steps = sites >> 32, (sites & 0xFFFFFFFF) // self._step
        for number in np.flatnonzero(np.bincount(chromosome)).tolist():
            own = steps[chromosome == number]
            counts, low, high = (
                self._counts.get(number, np.zeros(0, np.float32)),
                own.min(),
                own.max() + 1,
            )
            if high > len(counts):
                counts = self._counts[number] = np.pad(counts, (0, high + high // 4 - len(counts)))
            counts[low:high] += np.bincount(own - low)

    def tiles(self) -> tuple[np.ndarray, np.ndarray]:
        """Those with any cut site."""
        parts = [
            (n << 32) + np.flatnonzero(c) * self._step for n, c in sorted(self._counts.items())
        ]
        starts = np.concatenate(parts)
        return starts, starts + self._step

    def peaks(self) -> tuple[np.ndarray, np.ndarray]:
        """500 bp around each summit that stands out from its 10 kb and from its chromosome."""
        starts, p_values = [], []
        for number, counts in sorted(self._counts.items()):
            height = np.round(_PEAK * uniform_filter1d(counts, _PEAK, mode="constant"))
            around = uniform_filter1d(counts, _BACKGROUND, mode="constant")
            summits = np.flatnonzero(
                (height >= 8) & (height == maximum_filter1d(height, 2 * _PEAK - 1))
            )
            summits = summits[np.diff(summits, prepend=-_PEAK) >= _PEAK]
            expected = _PEAK * np.maximum(around[summits], counts.mean())
            # A fragment's two ends often fall in one window, so they count as one observation.
            p_values.append(pdtrc(height[summits] // 2 - 1, expected / 2))
            starts.append((number << 32) + np.maximum(summits - _PEAK // 2, 0) * _STEP)
        start, p_value = np.concatenate(starts), np.concatenate(p_values)
        best = np.sort(np.argsort(p_value)[: min(np.sum(p_value < _P_VALUE), _MOST_PEAKS)])
        return start[best], start[best] + _PEAK * _STEP
