"""What the mouse does on the canvas."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtGui import QCursor
from qtpy.QtWidgets import QToolTip

from napari_spatialmo.arcs.scene import Box, Label, Rect, Stroke
from napari_spatialmo.canvas.figure import Slot
from napari_spatialmo.canvas.layers import DRAWING
from napari_spatialmo.canvas.view import CanvasView
from napari_spatialmo.paint.items import Feature
from napari_spatialmo.selection import inside_outline

_SLACK = 4  # screen pixels
_LEFT_BUTTON = 1


class Gestures:
    """Click an arc, peak or gene; Shift-drag to select; scroll or drag panels together."""

    def __init__(self, view: CanvasView) -> None:
        self.view, self.state, self.viewer = view, view.state, view.viewer
        self.tip = ""
        self._holding_camera = False
        self.viewer.mouse_move_callbacks.append(self._hover)
        self.viewer.mouse_drag_callbacks.append(self._press)
        self.viewer.mouse_wheel_callbacks.append(self._scroll)

    @property
    def _active(self) -> bool:
        """Not while the user works on a layer with one of napari's own tools."""
        tool = getattr(self.viewer.layers.selection.active, "mode", "pan_zoom")
        flat = self.viewer.dims.ndisplay == 2
        return self.view.layers.get(DRAWING) is not None and tool == "pan_zoom" and flat

    def _point(self, event: Any) -> np.ndarray:
        return self.view.home.to_figure(np.array(event.position[:-3:-1], float))

    def _slot_at(self, point: np.ndarray) -> Slot | None:
        assert self.view.figure is not None
        plain = self.view.figure.plain
        return next((s for s in self.view.slots() if plain or s.inner.holds(point)), None)

    def _linked_slot_at(self, point: np.ndarray) -> Slot | None:
        """A panel that pans and zooms with its fellows. Once the page is magnified, none does."""
        assert self.view.figure is not None
        linked = not self.view.figure.plain and self.view.magnification < 1.05
        return self._slot_at(point) if linked else None

    def _shape_at(self, point: np.ndarray) -> Stroke | Box | Label | None:
        assert self.view.figure is not None
        layer = self.view.layers.get(DRAWING)
        if layer is None or not layer.visible:
            return None
        return self.view.figure.scene.pick(point, _SLACK / self.view.magnification)

    def _hold_camera(self, held: bool) -> None:
        if held or self._holding_camera:
            camera = self.viewer.scene.camera
            camera.mouse_pan = camera.mouse_zoom = not held
        self._holding_camera = held

    def _hover(self, viewer: Any, event: Any) -> None:
        if not self._active:
            return
        view, point = self.view, self._point(event)
        self._hold_camera(self._linked_slot_at(point) is not None)
        shape, slot = self._shape_at(point), self._slot_at(point)
        spot = self.state.data.spot_at(slot.to_tissue(point)) if slot and not shape else None
        self.tip = shape.tip if shape else "" if spot is None else self._describe(spot)
        # Qt would read a name such as <b> as markup.
        text = f"<p style='white-space:pre'>{escape(self.tip)}</p>" if self.tip else ""
        QToolTip.showText(QCursor.pos(), text)
        hovered = (shape.target if shape else None, spot if len(view.panels) > 1 else None)
        if hovered != (view.hovered, view.hovered_spot):
            view.hovered, view.hovered_spot = hovered
            view.draw()

    def _describe(self, spot: int) -> str:
        section, lines = self.state.data, {}
        if (domains := self.state.domains) is not None:
            lines[domains.title] = section.column(domains).iloc[spot]
        for painting, panel in zip(self.state.view.panels, self.view.panels, strict=True):
            for item, values in zip(painting, panel.colouring.values, strict=True):
                lines[item.title] = (
                    values.iloc[spot] if isinstance(values, pd.Series) else f"{values[spot]:.4g}"
                )
        described = (
            f"{name}: {'none' if pd.isna(value) else value}" for name, value in lines.items()
        )
        return "\n".join([f"Spot {section.mdata.obs_names[spot]}", *described])

    def _press(self, viewer: Any, event: Any) -> Iterator[None]:
        if not self._active or event.button != _LEFT_BUTTON:
            return
        start, pressed_at = self._point(event), np.array(event.pos)
        if "Shift" in event.modifiers and (slot := self._slot_at(start)):
            yield from self._lasso(event, slot)
            return
        slot, window, dragged = self._linked_slot_at(start), self.view.window, False
        yield
        while event.type == "mouse_move":
            dragged = dragged or bool(np.linalg.norm(event.pos - pressed_at) > _SLACK)
            if dragged and slot is not None:
                x, y = window[:2] - (self._point(event) - start) / slot.scale
                self.view.move_window(window._replace(x=x, y=y))
            yield
        if not dragged and self._active:
            self._click(start)

    def _click(self, point: np.ndarray) -> None:
        shape = self._shape_at(point)
        if shape is None or shape.target is None:
            return
        if isinstance(shape.target, Feature):
            self.state.paint(shape.target)
        else:
            self.state.choose_link(shape.target)

    def _lasso(self, event: Any, slot: Slot) -> Iterator[None]:
        view, points = self.view, [self._point(event)]
        self._hold_camera(True)
        try:
            yield
            while event.type == "mouse_move":
                points.append(self._point(event))
                view.outline = view.home.to_tissue(np.array([*points, points[0]]))
                view.draw()
                yield
        finally:
            view.outline = None
            self._hold_camera(False)
        outline = slot.to_tissue(np.array(points))
        self.state.select(inside_outline(self.state.data.layout.positions, outline))

    def _scroll(self, viewer: Any, event: Any) -> None:
        if not self._active or (slot := self._linked_slot_at(self._point(event))) is None:
            return
        window, whole = self.view.window, Rect(*self.state.data.raster.bounds)
        factor = max(
            1.2 ** -float(event.delta[1]), 3 * self.state.data.layout.spacing / window.width
        )
        if window.width * factor >= whole.width:
            self.view.move_window(whole)
            return
        pivot = slot.to_tissue(self._point(event))
        corner = pivot + (np.array(window[:2]) - pivot) * factor
        self.view.move_window(Rect(*corner, *np.array(window[2:]) * factor))
