"""Drawing a figure with Qt's painter, which keeps curves and text sharp at any zoom."""

from dataclasses import dataclass

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QFont, QImage, QPainter, QPen, QPolygonF, QTransform

from napari_spatialmo.arcs.scene import FAINT, INK, Label, Rect, Scene, Stroke, Target
from napari_spatialmo.canvas.figure import FOOT, TITLE, Slot
from napari_spatialmo.paint.colouring import Colouring, Ramp

_ALIGN = {
    -1: Qt.AlignmentFlag.AlignLeft,
    0: Qt.AlignmentFlag.AlignHCenter,
    1: Qt.AlignmentFlag.AlignRight,
}


def as_image(pixels: np.ndarray, layout: QImage.Format = QImage.Format.Format_RGBA8888) -> QImage:
    """Shares the memory of height × width × 4 bytes, which must outlive the image."""
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)


def _polygon(points: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


@dataclass
class Drawing:
    painter: QPainter
    ink: QColor
    paper: QColor

    def __post_init__(self) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def colour(self, name: str, opacity: float = 1) -> QColor:
        colour = QColor(self.ink if name in (INK, FAINT) else name)
        colour.setAlphaF(opacity * (0.62 if name == FAINT else 1))
        return colour

    def label(self, label: Label, backed: bool = False) -> None:
        font = QFont(self.painter.font())
        font.setPixelSize(12 if label.bold else 11)
        font.setBold(label.bold)
        self.painter.setFont(font)
        rect, flags = QRectF(*label.rect), _ALIGN[label.align] | Qt.AlignmentFlag.AlignVCenter
        flags |= Qt.TextFlag.TextDontClip
        text = self.painter.fontMetrics().elidedText(
            label.text, Qt.TextElideMode.ElideMiddle, int(rect.width())
        )
        if backed:
            self.back(self.painter.boundingRect(rect, flags, text).adjusted(-4, -1, 4, 1))
        self.painter.setPen(self.colour(label.colour))
        self.painter.drawText(rect, flags, text)

    def back(self, rect: QRectF) -> None:
        """Keeps text readable over the tissue."""
        self.painter.fillRect(rect, QColor(*self.paper.getRgb()[:3], 200))

    def stroke(self, points: np.ndarray, width: float, colour: QColor) -> None:
        self.painter.setPen(QPen(colour, width, cap=Qt.PenCapStyle.FlatCap))
        self.painter.drawPolyline(_polygon(points))

    def sketch(self, points: np.ndarray, width: float, magnification: float) -> None:
        if width:
            round_ends = {"cap": Qt.PenCapStyle.RoundCap, "join": Qt.PenJoinStyle.RoundJoin}
            self.painter.setPen(QPen(QColor(255, 255, 255, 150), width, **round_ends))
            self.painter.drawPolyline(_polygon(points))
        else:
            self.stroke(points, 3 / magnification, QColor("black"))
            self.stroke(points, 1.5 / magnification, QColor("white"))

    def scene(self, scene: Scene, highlighted: set[Target | None]) -> None:
        def lit(stroke: Stroke) -> bool:
            return stroke.target is not None and stroke.target in highlighted

        for stroke in sorted(scene.strokes, key=lit):
            if lit(stroke):
                self.stroke(stroke.points, stroke.width + 3.5, self.ink)
            elif stroke.halo:
                self.stroke(stroke.points, stroke.width + 2, QColor(255, 255, 255, 190))
            opacity = 1 if lit(stroke) else stroke.opacity
            self.stroke(stroke.points, stroke.width, self.colour(stroke.colour, opacity))
        for box in scene.boxes:
            if box.diamond:
                x, y, width, height = box.rect
                corners = np.array([[0.5, 0], [1, 0.5], [0.5, 1], [0, 0.5]]) * (width, height)
                self.painter.setPen(QPen(self.paper, 1))
                self.painter.setBrush(self.colour(box.colour))
                self.painter.drawPolygon(_polygon(corners + np.array([x, y])))
            else:
                self.painter.fillRect(QRectF(*box.rect), self.colour(box.colour))
        for label in scene.labels:
            self.label(label)

    def picture(self, slot: Slot, image: QImage, to_spots: np.ndarray, smooth: bool) -> None:
        """An image, placed on the tissue by a 3 × 3 matrix and cut to the slot."""
        linear, corner = slot.scale * to_spots[:2, :2], slot.to_figure(to_spots[:2, 2])
        self.painter.save()
        self.painter.setClipRect(QRectF(*slot.inner))
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, bool(smooth))
        self.painter.setTransform(QTransform(*linear.T.ravel(), *corner), True)
        self.painter.drawImage(0, 0, image)
        self.painter.restore()

    def ring(self, centre: np.ndarray, radius: float) -> None:
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, width in ((QColor("black"), 3), (QColor("white"), 1.5)):
            self.painter.setPen(QPen(colour, width))
            self.painter.drawEllipse(QPointF(*centre), radius, radius)

    def captions(self, slot: Slot, colouring: Colouring, microns_per_unit: float | None) -> None:
        """A panel's title, colour bars and scale bar."""
        x, y, width, height = slot.frame
        self.label(
            Label(Rect(x + 6, y + 2, width - 12, TITLE - 4), colouring.title, 0, bold=True), True
        )
        foot = y + height - FOOT + 4
        room = (width - 12) * (0.72 if microns_per_unit else 1)
        for number, ramp in enumerate(colouring.ramps):
            share = min(210, room / len(colouring.ramps))
            self.ramp(ramp, Rect(x + 10 + number * share, foot, share - 12, 24))
        if microns_per_unit:
            pixels_per_micron = slot.scale / microns_per_unit
            longest = min(110, 0.24 * width) / pixels_per_micron
            power = 10 ** np.floor(np.log10(longest))
            microns = next(step * power for step in (5, 2, 1) if step * power <= longest)
            length, right = microns * pixels_per_micron, x + width - 10
            self.back(QRectF(right - max(length, 44) - 4, foot - 2, max(length, 44) + 8, 27))
            self.painter.fillRect(QRectF(right - length, foot + 3, length, 3), self.ink)
            text = f"{microns / 1000:g} mm" if microns >= 1000 else f"{microns:g} µm"
            self.label(Label(Rect(right - 70, foot + 10, 70, 14), text, 1))

    def ramp(self, ramp: Ramp, rect: Rect) -> None:
        x, y, width, _ = rect
        self.back(QRectF(*rect).adjusted(-3, -2, 3, 1))
        self.painter.drawImage(QRectF(x, y, width, 9), as_image(ramp.colours[None]))
        below = Rect(x, y + 10, width, 14)
        low, high = (f"{v:,.0f}" if abs(v) >= 100 else f"{v:.2g}" for v in (ramp.low, ramp.high))
        self.label(Label(below, low))
        self.label(Label(below, high, 1))
        between = Rect(x + 7 * len(low) + 2, y + 10, width - 7 * len(low + high) - 4, 14)
        self.label(Label(between, ramp.label, 0, FAINT))
