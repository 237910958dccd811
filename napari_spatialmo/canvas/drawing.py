"""Drawing a figure with Qt's painter, which keeps curves and text sharp at any zoom."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QFont, QImage, QPainter, QPen, QPolygonF, QTransform

from spatialmo.display.figure import Slot
from spatialmo.display.scene import FAINT, INK, OPACITY, VEIL, Label, Scene, Stroke, Target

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
        colour = QColor({INK: self.ink, FAINT: self.ink, VEIL: self.paper}.get(name, name))
        colour.setAlphaF(opacity * OPACITY.get(name, 1))
        return colour

    def label(self, label: Label) -> None:
        font = QFont(self.painter.font())
        font.setPixelSize(label.size)
        font.setBold(label.bold)
        self.painter.setFont(font)
        rect, flags = QRectF(*label.rect), _ALIGN[label.align] | Qt.AlignmentFlag.AlignVCenter
        flags |= Qt.TextFlag.TextDontClip
        text = self.painter.fontMetrics().elidedText(
            label.text, Qt.TextElideMode.ElideMiddle, int(rect.width())
        )
        if label.backed:
            behind = self.painter.boundingRect(rect, flags, text).adjusted(-4, -1, 4, 1)
            self.painter.fillRect(behind, self.colour(VEIL))
        self.painter.setPen(self.colour(label.colour))
        self.painter.drawText(rect, flags, text)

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

    def scene(self, scene: Scene, highlighted: Collection[Target | None] = ()) -> None:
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
                self.painter.setPen(QPen(self.paper, 1))
                self.painter.setBrush(self.colour(box.colour))
                self.painter.drawPolygon(_polygon(box.diamond_corners))
            else:
                self.painter.fillRect(QRectF(*box.rect), self.colour(box.colour))
        for rect, colours in scene.gradients:
            self.painter.drawImage(QRectF(*rect), as_image(colours[None]))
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
