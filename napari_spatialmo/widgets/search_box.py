"""A search box with completion."""

from collections.abc import Callable

from qtpy.QtCore import QModelIndex, QStringListModel, QTimer, Signal
from qtpy.QtWidgets import QCompleter, QLineEdit

from spatialmo.display.paint.items import Item


class SearchBox(QLineEdit):
    """`found` gives the item picked from the list, or on Enter the best match, or None."""

    found = Signal(object)

    def __init__(self, hint: str, find: Callable[[str], list[Item]]) -> None:
        super().__init__(placeholderText=hint, clearButtonEnabled=True)
        self._find = find
        self._matches: list[Item] = []
        self._titles = QStringListModel(self)
        self.completions = QCompleter(self._titles, self, maxVisibleItems=12)
        self.completions.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completions.setWidget(self)
        self.completions.activated[QModelIndex].connect(lambda index: self._take(index.row()))
        self.textEdited.connect(self._complete)
        # Enter reaches the box before the list; waiting lets a highlighted line win.
        self.returnPressed.connect(lambda: QTimer.singleShot(0, self._enter))

    def _complete(self) -> None:
        self._matches = self._find(self.text())
        self._titles.setStringList([item.title for item in self._matches])
        if self._matches:
            self.completions.complete()
        else:
            self.completions.popup().hide()

    def _enter(self) -> None:
        if self.text().strip():
            self._matches = self._find(self.text())
            self._take(0)

    def _take(self, number: int) -> None:
        self.completions.popup().hide()
        item = self._matches[number] if number < len(self._matches) else None
        if item is not None:
            self.clear()
        self.found.emit(item)
