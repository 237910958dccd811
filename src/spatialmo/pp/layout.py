"""How the spots are arranged: hexagonal, square or irregular."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

_VISIUM_ROWS = 78
_VISIUM_COLUMNS = 224  # on the largest slide


@dataclass(frozen=True)
class Layout:
    """`positions` are x, y with true proportions; `spacing` is the step between neighbours."""

    kind: str
    spacing: float
    positions: np.ndarray

    def of(self, spots: np.ndarray) -> "Layout":
        return Layout(self.kind, self.spacing, self.positions[spots])


def find_layout(coordinates: np.ndarray) -> Layout:
    positions = np.asarray(coordinates, dtype=float)[:, :2]
    positions = positions * _array_index_stretch(positions)
    distinct = np.unique(positions @ [1, 1j])
    points = np.column_stack([distinct.real, distinct.imag])
    if len(points) < 2:
        return Layout("irregular", 1.0, positions)
    gaps = KDTree(points).query(points[:: max(1, len(points) // 5000)], k=7)[0][:, 1:]
    spacing = float(np.median(gaps[:, 0]))
    if np.mean(np.abs(gaps[:, 0] / spacing - 1) < 0.1) > 0.85:
        touching = (gaps < 1.2 * spacing).sum(axis=1)
        if np.mean(touching > 4) > 0.25:
            return Layout("hexagonal", spacing, positions)
        if np.mean(touching >= 3) > 0.25:
            return Layout("square", spacing, positions)
    return Layout("irregular", spacing, positions)


def _array_index_stretch(positions: np.ndarray) -> np.ndarray:
    """Visium's (row, column) indices form a chequerboard; stretching rows makes it hexagonal."""
    stretch = np.ones(2)
    if positions.min() < 0 or positions.max() >= _VISIUM_COLUMNS or np.any(positions % 1):
        return stretch
    if np.ptp(positions.sum(axis=1) % 2) == 0 and np.ptp(positions[:, 0] % 2) == 1:
        past_last_row = positions.max(axis=0) >= _VISIUM_ROWS
        decided = past_last_row.sum() == 1
        stretch[np.argmin(past_last_row if decided else np.ptp(positions, axis=0))] = np.sqrt(3)
    return stretch


def nearest_spots(layout: Layout) -> np.ndarray:
    """k × spots: each spot, then those it touches. A missing neighbour is the spot again.

    Quicker to build and to use than the spatial graph, for work that must keep up with the mouse.
    """
    positions, count = layout.positions, 5 if layout.kind == "square" else 7
    reach = np.inf if layout.kind == "irregular" else 1.25 * layout.spacing
    found = KDTree(positions).query(positions, count, distance_upper_bound=reach, workers=2)[1].T
    return np.ascontiguousarray(np.where(found < len(positions), found, found[0]), dtype=np.int32)
