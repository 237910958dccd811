"""pyqtgraph plots that suit both of napari's themes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyqtgraph as pg
from qtpy.QtCore import QSize, Qt, Signal

GREY = "#8B9099"


class Plot(pg.PlotWidget):
    def __init__(self, **options: object) -> None:
        super().__init__(background=None, enableMenu=False, **options)
        self.hideButtons()
        self.setMouseEnabled(False, False)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(GREY)
            self.getAxis(side).setTextPen(GREY)

    def sizeHint(self) -> QSize:
        return QSize(200, 150)


class HeatMap(Plot):
    """`clicked` gives the row and the column of a cell. `shown` is the matrix, with its levels."""

    clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.image = pg.ImageItem(axisOrder="row-major")
        self.shown = pd.DataFrame(), (0.0, 1.0)
        self.marks = pg.ScatterPlotItem(size=7, pen="k", brush="w")
        self.addItem(self.image)
        self.addItem(self.marks)
        self.invertY()
        self.setMinimumHeight(150)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickLength=0, textFillLimits=[(0, 10)])
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_matrix(
        self,
        values: np.ndarray,
        rows: Sequence[str],
        columns: Sequence[str],
        levels: tuple[float, float],
    ) -> None:
        self.shown = pd.DataFrame(values, rows, columns), levels
        self.image.setImage(values, levels=levels, lut=pg.colormap.get("viridis").getLookupTable())
        for side, names in (("left", rows), ("bottom", columns)):
            ticks = [(i + 0.5, name) for i, name in enumerate(names)]
            self.getAxis(side).setTicks([ticks[:: -(-len(names) // 12)]])
        self.setRange(xRange=(0, len(columns)), yRange=(0, len(rows)), padding=0)

    def _clicked(self, event: pg.GraphicsScene) -> None:
        point = self.getViewBox().mapSceneToView(event.scenePos())
        if self.image.image is not None and event.button() == Qt.MouseButton.LeftButton:
            rows, columns = self.image.image.shape
            if 0 <= point.x() < columns and 0 <= point.y() < rows:
                self.clicked.emit(int(point.y()), int(point.x()))
