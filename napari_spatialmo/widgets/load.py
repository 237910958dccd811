"""The Load dock: open files, see and correct what was found, save."""

from functools import partial
from itertools import count
from pathlib import Path

from napari import Viewer
from qtpy.QtCore import QTimer
from qtpy.QtGui import QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_spatialmo.actions import OPEN
from napari_spatialmo.jobs import Job
from napari_spatialmo.widgets.job_bar import JobBar
from napari_spatialmo.widgets.parts import Choice, Dock, button, menu_button, row, stack, text
from napari_spatialmo.widgets.recovery import RecoveryOffer
from spatialmo.samples import SAMPLES
from spatialmo.section import FEATURE_NOUNS, MODALITIES, VALUE_KINDS, facts, notes


class LoadDock(Dock):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.setAcceptDrops(True)
        openers = {s.title: partial(self.do.open_sample, name) for name, s in SAMPLES.items()}
        self.samples = menu_button("Sample", openers)
        self.save = button(
            "Save", self._save, "The section with its runs and annotations, as one file"
        )
        self.save_as = button("Save as…", self._save_as)
        self.recovery = RecoveryOffer(self.do)
        self.add(
            button("Files…", self._ask_files, "One file per omics layer, or one file with all"),
            button("Folder…", self._ask_folder, "A Space Ranger folder, or one of .h5ad files"),
            self.samples,
        )
        self.job_bar, self.summary, self.notes = JobBar(self.jobs, OPEN), text(), text()
        self.found = QWidget()
        for widget in (self.recovery, self.summary, self.found, self.notes):
            self.add(widget)
        self._saving = self.add(self.save, self.save_as)
        self.add(self.job_bar)
        self.column.addStretch()
        self.kinds: dict[str, Choice] = {}
        self.modalities: dict[str, Choice] = {}
        self._shown: object = ()
        self.jobs.ended.connect(self._job_ended)
        self.session.warned.connect(self.job_bar.refuse)

    def refresh(self) -> None:
        if self.state.section is not self._shown:
            self._rebuild()

    def _job_ended(self, job: Job) -> None:
        if job.owner == OPEN:  # a refused choice has to be shown as it was
            self._rebuild()

    def _rebuild(self) -> None:
        section = self._shown = self.state.section
        self._saving.setVisible(section is not None)
        self.recovery.refresh()
        if section is None:
            self.summary.setText("Drop your files or folder here, or try a sample.")
            return
        mdata, rows = section.mdata, []
        image = "with its image" if section.image else "no image"
        self.summary.setText(f"{mdata.n_obs:,} spots ({section.layout.kind}), {image}")
        self.kinds, self.modalities = {}, {}
        for name, features in section.features.items():
            titles = {m: f"{mdata[name].n_vars:,} {noun}s" for m, noun in FEATURE_NOUNS.items()}
            modality = self.modalities[name] = Choice(titles, partial(self.do.set_modality, name))
            kind = self.kinds[name] = Choice(VALUE_KINDS, partial(self.do.set_value_kind, name))
            modality.show_value(name)
            modality.setToolTip(f"Taken as {MODALITIES[name]}; change it if that is wrong")
            kind.show_value(features.kind)
            kind.setToolTip("Only raw counts are normalised before a run")
            rows.append(row(modality, kind))
        old, self.found = self.found, stack(*rows)
        self.column.replaceWidget(old, self.found)
        old.hide()
        old.deleteLater()
        advice = ["Open a second layer of this section to integrate the two."] * (len(rows) == 1)
        self.notes.setText("\n".join(notes(facts(mdata)) + advice))

    def _ask_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Open", "", "Sections (*.h5ad *.h5mu *.h5)")
        if names:
            self.do.open_or_add([Path(name) for name in names])

    def _ask_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a folder"):
            self.do.open_or_add([Path(name)])

    def _save(self) -> None:
        if (project := self.state.project.origin.project) is None:
            self._save_as()
        else:
            self.do.save(project)

    def _save_as(self) -> None:
        folder = next((path.parent for path in self.state.project.origin.paths), Path())
        names = (folder / f"project{f'_{n}' * (n > 1)}.h5mu" for n in count(1))
        unused = next(path for path in names if not path.exists())
        if path := self.ask_save_path(str(unused), "Project (*.h5mu)"):
            self.do.save(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls()]
        QTimer.singleShot(0, lambda: self.do.open_or_add(paths))  # may ask, so end the drop first
