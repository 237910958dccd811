"""A dialog for editing which pairs may be linked."""

from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QModelIndex, Qt
from qtpy.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QVBoxLayout, QWidget

from napari_spatialmo.widgets.parts import button, row, text
from napari_spatialmo.widgets.table import FrameModel, Table


class _EditableModel(FrameModel):
    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def setData(self, index: QModelIndex, value: Any, role: int = 0) -> bool:
        column, value = self.columns[index.column()], str(value).strip()
        if column == "weight":
            value = pd.to_numeric(value.replace(",", "."), errors="coerce")
            if not 0 <= value < np.inf:
                return False
        self.frame.loc[self.rows[index.row()], column] = value
        self.dataChanged.emit(index, index)
        return True


class PriorEditor(QDialog):
    def __init__(self, pairs: pd.DataFrame, parent: QWidget) -> None:
        super().__init__(parent, windowTitle="Pairs that may be linked")
        self.model = _EditableModel(
            {"feature": "Peak, antibody or metabolite", "gene": "Gene", "weight": "Weight"}
        )
        self.model.show(pairs.copy())
        self.table = Table(self.model, (230, 130))
        self.filter = QLineEdit(placeholderText="Filter by name")
        self.filter.textChanged.connect(self._filter)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(
            text(
                "Double-click a cell to change it. A weight of 0 switches a pair off. "
                "The next run uses this table."
            )
        )
        layout.addWidget(row(self.filter, button("Add a pair", self.add_pair)))
        layout.addWidget(self.table)
        layout.addWidget(buttons)
        self.resize(500, 520)

    def _filter(self) -> None:
        frame = self.model.frame
        names = frame["feature"] + " " + frame["gene"]
        self.model.show(
            frame, names.str.contains(self.filter.text(), case=False, regex=False).to_numpy()
        )

    def add_pair(self) -> None:
        self.filter.clear()
        blank = pd.DataFrame({"feature": [""], "gene": [""], "weight": [1.0]})
        self.model.show(pd.concat([blank, self.model.frame], ignore_index=True))
        self.table.mark(0)
