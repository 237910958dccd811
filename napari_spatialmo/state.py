"""Everything that one window shows. Widgets and the canvas read it and call its methods."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from psygnal import Signal

from napari_spatialmo.arcs.index import LinkIndex
from napari_spatialmo.paint.items import CoActivity, Column, Feature, Item, Painting, Total
from napari_spatialmo.paint.palette import palette
from napari_spatialmo.section_view import SectionView
from spatialmo.result import Domains, Result, store_domains, store_result
from spatialmo.section import modalities, run_keys

MOST_PANELS = 4


@dataclass(frozen=True)
class View:
    """`focus` is the gene or feature whose arcs are drawn; `link` is a row of the run's links."""

    panels: tuple[Painting, ...] = ()
    values: str = "normalised"
    outlines: bool = False
    opacity: float = 0.9
    hidden: frozenset[str] = frozenset()
    focus: Feature | None = None
    link: int | None = None
    arcs: str = "locus"
    arc_width: str = "score"


class State:
    section_changed = Signal()  # other data, or the same data understood differently
    view_changed = Signal()  # anything that alters the canvas, that included

    def __init__(self) -> None:
        self.section: SectionView | None = None
        self.sources: list[Path] = []
        self.run: str | None = None
        self.view = View()
        self.selection: np.ndarray | None = None
        self.unsaved = False
        self.revision = 0  # counts changes to domains, for whoever caches by them

    @property
    def data(self) -> SectionView:
        assert self.section is not None
        return self.section

    @property
    def links(self) -> LinkIndex | None:
        return self.data.links.get(self.run) if self.run else None

    @property
    def domains(self) -> Column | None:
        return Column(f"{self.run}_domain") if self.run else None

    @property
    def legend_column(self) -> Column | None:
        """The categories that are painted, or else the run's domains."""
        for item in (panel[0] for panel in self.view.panels):
            if isinstance(item, Column) and self.data.column(item).dtype == "category":
                return item
        return self.domains

    def open(self, section: SectionView, sources: list[Path]) -> None:
        self.section, self.sources, self.selection, self.unsaved = section, sources, None, False
        self.run = next(reversed(run_keys(section.mdata)), None)
        first = self.domains or Total(modalities(section.mdata)[0])
        self.view = View(((first,),), opacity=0.9 if section.image else 1)
        self.section_changed.emit()
        self.view_changed.emit()

    def add_run(self, key: str, result: Result, links: LinkIndex | None) -> None:
        store_result(self.data.mdata, key, result)
        if links is not None:
            self.data.links[key] = links
        self.unsaved = True
        self.choose_run(key)

    def replace_domains(self, key: str, domains: Domains) -> None:
        store_domains(self.data.mdata, key, domains)
        self.revision += 1
        self.unsaved = True
        self.choose_run(key)

    def choose_run(self, key: str) -> None:
        self.run = key
        panels = ((Column(f"{key}_domain"),),)
        self.view = replace(self.view, panels=panels, focus=None, link=None, hidden=frozenset())
        self.view_changed.emit()

    def change(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)
        self.view_changed.emit()

    def paint(self, *items: Item) -> None:
        """Paint each item in a panel of its own. A single feature brings its arcs."""
        single = items[0] if len(items) == 1 and isinstance(items[0], Feature) else None
        same_legend = isinstance(items[0], Column) <= (items[0] == self.legend_column)
        hidden = self.view.hidden if same_legend else frozenset()
        self.change(panels=tuple((i,) for i in items), focus=single, link=None, hidden=hidden)

    def add_panel(self, item: Item) -> None:
        self.change(panels=(*self.view.panels, (item,))[-MOST_PANELS:])

    def can_blend(self, item: Item) -> bool:
        return not isinstance(item, Column) or self.data.column(item).dtype != "category"

    def blend_in(self, item: Item) -> None:
        *others, last = self.view.panels
        mixed = tuple(dict.fromkeys(i for i in (*last, item) if self.can_blend(i)))[-3:]
        self.change(
            panels=(*others, mixed if self.can_blend(item) else (item,)), focus=None, link=None
        )

    def choose_link(self, row: int) -> None:
        """Paint both ends of a link and where they are high together."""
        assert self.links is not None
        gene, feature = self.links.ends(row)
        focus = self.view.focus if self.view.focus in (gene, feature) else gene
        if self.links.table["kind"].iat[row] == "tf" and focus != self.view.focus:
            focus = feature
        arcs = "locus" if self.view.arcs == "none" else self.view.arcs
        panels = ((gene,), (feature,), (CoActivity(gene, feature),))
        self.change(panels=panels, focus=focus, link=row, arcs=arcs)

    def select(self, spots: np.ndarray | None) -> None:
        self.selection = spots if spots is not None and spots.any() else None
        self.view_changed.emit()

    def colours(self, column: Column) -> list[str]:
        """One per category. Chosen ones are kept in `uns`, where scanpy looks for them too."""
        labels: pd.Series = self.data.column(column)
        count = len(labels.cat.categories)
        chosen = [str(colour) for colour in self.data.mdata.uns.get(f"{column.name}_colors", [])]
        usable = all(len(colour) >= 7 and colour.startswith("#") for colour in chosen)
        chosen = chosen[:count] if usable else []
        return chosen + list(palette(count)[len(chosen) :])

    def recolour(self, column: Column, category: int, colour: str) -> None:
        colours = self.colours(column)
        colours[category] = colour
        self.data.mdata.uns[f"{column.name}_colors"] = colours
        self.unsaved = True
        self.view_changed.emit()
