"""Selecting points with a drawn outline."""

import numpy as np
from PIL import Image, ImageDraw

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
