"""The pixels of each panel: spots, dimmed outside the selection, with domain outlines."""

from dataclasses import dataclass

import numpy as np

from napari_spatialmo.paint.colouring import Colouring
from napari_spatialmo.paint.values import colouring
from napari_spatialmo.state import State


@dataclass(frozen=True)
class Panel:
    """`pixels` is height × width × RGBA bytes over the section's raster."""

    colouring: Colouring
    pixels: np.ndarray


class PanelPainter:
    def __init__(self, state: State) -> None:
        self._state = state
        self._bordered: tuple[object, np.ndarray, np.ndarray] | None = None

    def panels(self, true_size: bool) -> list[Panel]:
        """Small panels let the spots touch, since gaps of under a pixel only shimmer."""
        state, view, raster = self._state, self._state.view, self._state.data.raster
        legend = state.legend_column if view.outlines else None
        panels = []
        for painting in view.panels:
            coloured = colouring(state, painting)
            opacity = 0.0 if painting == (legend,) else view.opacity
            colours = coloured.colours.copy()
            share: np.ndarray | np.float32 = np.float32(opacity)
            if state.selection is not None:
                share = np.where(state.selection, max(opacity, 0.5), opacity / 4).astype(np.float32)
            if state.selection is not None or opacity < 1:
                colours[:, 3] = colours[:, 3] * share
            pixels = raster.paint(colours, raster.spots if true_size else raster.cells)
            if legend is not None:
                border = self._border(state.data.column(legend).cat.codes.to_numpy())
                outline = colouring(state, (legend,)).colours
                pixels.flat[border] = raster.paint(outline, raster.cells.flat[border])
            panels.append(Panel(coloured, pixels.view(np.uint8).reshape(*pixels.shape, 4)))
        return panels

    def _border(self, codes: np.ndarray) -> np.ndarray:
        raster, known = self._state.data.raster, self._bordered
        if known is None or known[0] is not raster or not np.array_equal(known[1], codes):
            known = self._bordered = raster, codes.copy(), raster.border(codes)
        return known[2]
