"""What the canvas shows, and how that is kept in a project."""

import json
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, get_args

from spatialmo.display.paint.items import Feature, Item, Painting


@dataclass(frozen=True)
class View:
    """`focus` is the gene or feature whose arcs are drawn; `link` is a row of the run's links."""

    panels: tuple[Painting, ...] = ()
    values: str = "normalised"
    outlines: bool = False
    filled: bool = False
    image: str | None = None
    opacity: float = 0.9
    hidden: frozenset[str] = frozenset()
    focus: Feature | None = None
    link: int | None = None
    arcs: str = "locus"
    arc_width: str = "score"


_KINDS = {kind.__name__: kind for kind in (*get_args(Item), View)}


def encode(content: object) -> str:
    def plain(value: Any) -> Any:
        if is_dataclass(value):
            return {"kind": type(value).__name__} | {
                f.name: getattr(value, f.name) for f in fields(value)
            }
        return sorted(value) if isinstance(value, frozenset) else value.item()

    return json.dumps(content, default=plain)


def decode(text: str) -> Any:
    def typed(entry: dict[str, Any]) -> Any:
        if (kind := _KINDS.get(entry.pop("kind", ""))) is View:
            entry.update(
                panels=tuple(map(tuple, entry["panels"])), hidden=frozenset(entry["hidden"])
            )
        return kind(**entry) if kind else entry

    return json.loads(text, object_hook=typed)
