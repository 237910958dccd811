"""Selecting points with a drawn outline or stroke."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

_RESOLUTION = 1500


def inside_outline(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Which points lie inside. The outline is filled once, so its length does not matter."""
    low, extent = outline.min(axis=0), np.ptp(outline, axis=0).max()
    inside = np.zeros(len(points), bool)
    if len(outline) < 3 or extent == 0:
        return inside
    scale = (_RESOLUTION - 1) / extent
    mask = Image.new("1", (_RESOLUTION, _RESOLUTION))
    ImageDraw.Draw(mask).polygon(((outline - low) * scale).ravel().tolist(), fill=1)
    cells = (points - low) * scale
    near = ((cells >= 0) & (cells < _RESOLUTION)).all(axis=1)
    x, y = cells[near].astype(int).T
    inside[near] = np.asarray(mask)[y, x]
    return inside


def along_stroke(tree: KDTree, path: np.ndarray, radius: float) -> np.ndarray:
    """Which points lie within `radius` of a path, however far apart its samples are."""
    walked = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
    steps = np.linspace(0, walked[-1], int(3 * walked[-1] / radius) + 2)
    centres = np.column_stack([np.interp(steps, walked, axis) for axis in path.T])
    inside = np.zeros(tree.n, bool)
    for near in tree.query_ball_point(centres, radius, return_sorted=False):
        inside[near] = True
    return inside
