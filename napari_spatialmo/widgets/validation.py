"""A dialog with the curves that compare links with outside evidence."""

from collections.abc import Callable

from qtpy.QtGui import QPixmap
from qtpy.QtWidgets import QDialog, QLabel, QVBoxLayout, QWidget

from napari_spatialmo.widgets.parts import button, text


class ValidationDialog(QDialog):
    def __init__(
        self, name: str, picture: bytes, save: Callable[[], None], parent: QWidget
    ) -> None:
        super().__init__(parent, windowTitle=f"Links against {name}")
        pixmap = QPixmap()
        pixmap.loadFromData(picture)
        layout = QVBoxLayout(self)
        layout.addWidget(QLabel(pixmap=pixmap))
        layout.addWidget(
            text(
                "A ranking is informative where it beats distance alone. Only genes in the file "
                "are tested. Supported arcs now carry a yellow diamond."
            )
        )
        layout.addWidget(button("Save the figure…", save))
