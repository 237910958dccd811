"""The open section's files: where it came from, where it is saved, and its journal."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from psygnal import Signal

from spatialmo.errors import SpatialmoError
from spatialmo.project.journal import Journal, run_parts, write_run
from spatialmo.project.origin import Origin

if TYPE_CHECKING:
    from mudata import MuData


class Project:
    """`changes` counts everything that a save would keep."""

    journal_failed = Signal(str)

    def __init__(self) -> None:
        self.origin = Origin()
        self.changes = self._saved_changes = 0
        self._journal: Journal | None = None

    @property
    def unsaved(self) -> bool:
        return self.changes != self._saved_changes

    def open(self, mdata: MuData, origin: Origin, recovered: Path | None = None) -> None:
        self.forget()
        self.origin, self._mdata = origin, mdata
        self._journal = Journal(mdata, origin, recovered)
        self.changes += recovered is not None

    def forget(self) -> None:
        """The user has saved, or has agreed to lose what is unsaved."""
        if self._journal is not None:
            self._journal.discard()
            self._journal = Journal(self._mdata, self.origin)
        self._saved_changes = self.changes

    def close(self) -> None:
        if self._journal is not None:
            self._journal.release()

    def _guarded(self, write: Callable[[], None]) -> None:
        journal = self._journal
        try:
            write()
        except (OSError, SpatialmoError) as error:
            if journal is not self._journal:  # it was discarded while a run was being written
                return
            self.journal_failed.emit(
                f"Your work is not protected against a crash ({error}). Please save it."
            )

    def record_edit(self, name: str, position: int, edit: str | None) -> None:
        journal = self._journal
        assert journal is not None
        self.changes += 1
        self._guarded(lambda: journal.record(name, position, edit))

    def record_run(self, key: str) -> None:
        journal = self._journal
        assert journal is not None
        self.changes += 1
        self._guarded(journal.begin)
        parts = run_parts(self._mdata, key)
        write = partial(write_run, journal.run_path(key), parts)
        threading.Thread(target=self._guarded, args=(write,)).start()

    def begin_save(self) -> Callable[[Origin], None]:
        """Returns what to call on success. Edits made meanwhile move into the next journal."""
        journal = self._journal
        assert journal is not None
        changes, lines = self.changes, len(journal.lines)

        def saved(origin: Origin) -> None:
            self.origin, self._saved_changes = origin, changes
            following = self._journal = Journal(self._mdata, origin)
            if later := journal.lines[lines:]:
                self._guarded(lambda: following.extend(later))
            journal.discard()

        return saved
