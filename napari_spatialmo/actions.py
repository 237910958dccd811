"""What the buttons do: each starts a job and puts its result into the state."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mudata import MuData

from napari_spatialmo.arcs.index import LinkIndex
from napari_spatialmo.jobs import Jobs, Remote
from napari_spatialmo.section_view import SectionView
from napari_spatialmo.state import State
from spatialmo.io.atomic import refuse_input
from spatialmo.params import DomainParams, MethodParams
from spatialmo.relabel import set_value_kind, with_modality
from spatialmo.result import Result, free_key

OPEN, TRAIN = "open", "train"
Sources = Sequence[tuple[str | None, Path]]


class Actions:
    def __init__(self, state: State, jobs: Jobs, may_discard: Callable[[], bool]) -> None:
        self.state, self.jobs, self._may_discard = state, jobs, may_discard

    def _load(
        self, load: Callable[[Remote], MuData], paths: list[Path], unsaved: bool = False
    ) -> None:
        def show(section: SectionView) -> None:
            self.state.open(section, paths)
            self.state.unsaved = unsaved

        self.jobs.start(OPEN, "Opening", lambda remote: SectionView(load(remote)), show)

    def _replace_section(self, load: Callable[[Remote], MuData], paths: list[Path]) -> None:
        if self._may_discard():
            self.jobs.cancel()
            self._load(load, paths)

    def open(self, sources: Sources) -> None:
        """Open these files in place of the present section."""
        paths = [path for _, path in sources]
        self._replace_section(
            lambda remote: remote("spatialmo.io.read:read_sources", sources), paths
        )

    def open_or_add(self, paths: list[Path]) -> None:
        """A lone modality is waiting for its partner, so further files are offered to it first."""
        state, sources = self.state, [(None, path) for path in paths]
        if state.section is None or len(state.data.features) > 1 or state.run or len(paths) > 1:
            self.open(sources)
            return
        mdata, known = state.data.mdata, state.sources

        def work(remote: Remote) -> tuple[SectionView, list[Path]]:
            opened, joined = remote("spatialmo.io.read:join_or_replace", mdata, paths[0])
            return SectionView(opened), known * joined + paths

        self.jobs.start(OPEN, "Opening", work, lambda done: state.open(*done))

    def open_sample(self, name: str) -> None:
        self._replace_section(lambda remote: remote("spatialmo.samples:sample", name), [])

    def set_value_kind(self, modality: str, kind: str) -> None:
        mdata = self.state.data.mdata

        def changed(remote: Remote) -> MuData:
            set_value_kind(mdata, modality, kind)
            return mdata

        self._load(changed, self.state.sources, self.state.unsaved)

    def set_modality(self, old: str, new: str) -> None:
        mdata = self.state.data.mdata
        self._load(lambda remote: with_modality(mdata, old, new), self.state.sources)

    def train(self, method: str, params: MethodParams) -> None:
        mdata = self.state.data.mdata

        def work(remote: Remote) -> tuple[Result, LinkIndex | None]:
            result = remote("spatialmo.pipeline:run_method", mdata, method, params)
            return result, LinkIndex(result.stored) if "links" in result.stored else None

        key = free_key(mdata, method)
        self.jobs.start(TRAIN, "Starting", work, lambda done: self.state.add_run(key, *done))

    def recluster(self, params: DomainParams) -> None:
        mdata, key = self.state.data.mdata, self.state.run
        assert key is not None
        self.jobs.start(
            TRAIN,
            "Starting",
            lambda remote: remote("spatialmo.pipeline:recluster", mdata, key, params),
            lambda domains: self.state.replace_domains(key, domains),
        )

    def write(
        self,
        owner: str,
        path: Path,
        function: str,
        *args: Any,
        on_done: Callable[[], None] = lambda: None,
        **options: Any,
    ) -> None:
        """Have the job process call `function`, which writes `path`, unless that is an input."""
        sources = self.state.sources

        def work(remote: Remote) -> None:
            refuse_input(path, sources)
            remote(function, *args, **options)

        self.jobs.start(owner, f"Saving {path.name}", work, lambda _: on_done(), f"Saved {path}")

    def save(self, path: Path) -> None:
        def saved() -> None:
            self.state.unsaved = False

        self.write(
            OPEN, path, "spatialmo.io.write:write", self.state.data.mdata, path, on_done=saved
        )
