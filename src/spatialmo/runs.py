"""Listing, renaming and deleting stored runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialmo.errors import SpatialmoError
from spatialmo.methods import METHODS
from spatialmo.result import check_key, run_columns, run_slots, stored_run
from spatialmo.section import run_keys

if TYPE_CHECKING:
    from mudata import MuData

_LISTED = ["method", "n_domains", "seconds", "device"]


def settings_of(mdata: MuData, key: str) -> dict[str, Any]:
    """The options that give this run's embedding and domains, where they are not the preset's."""
    params = stored_run(mdata, key)["params"]
    plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in params.items()}
    kind = METHODS[params["method"]].params
    asked = None if params["n_domains_suggested"] else max(2, plain["n_domains"])
    return kind.recall(plain, n_domains=asked, device="auto").departures()


def setting_text(value: Any) -> str:
    return f"a table of {len(value):,} rows" if isinstance(value, pd.DataFrame) else str(value)


def run_table(mdata: MuData) -> pd.DataFrame:
    """A row per run. `settings` lists those that are not the defaults."""
    rows = []
    for key in run_keys(mdata):
        settings = settings_of(mdata, key).items()
        changed = ", ".join(f"{n}={setting_text(v)}" for n, v in settings if n != "n_domains")
        rows.append([key, *(mdata.uns[key]["params"][name] for name in _LISTED), changed])
    return pd.DataFrame(rows, columns=["run", *_LISTED, "settings"])


def _places(mdata: MuData, key: str) -> Iterator[tuple[Any, str]]:
    """Each table or mapping, and the name in it, where this run may keep something."""
    yield from ((mdata.uns, name) for name in (key, f"{key}_domain_colors"))
    yield from ((mdata.obs, name) for name in run_columns(mdata, key))
    yield from ((mdata.obsm, name) for name in run_slots(key))
    for adata in mdata.mod.values():
        yield from ((adata.obsm, f"X_{key}"), (adata.layers, f"{key}_denoised"))


def delete_run(mdata: MuData, key: str) -> None:
    """Annotations that started from it stay."""
    stored_run(mdata, key)
    for holder, name in list(_places(mdata, key)):
        if name in holder:
            del holder[name]


def rename_run(mdata: MuData, key: str, new_key: str) -> None:
    stored_run(mdata, key)
    check_key(mdata, new_key)
    names = (name for _, name in _places(mdata, new_key))
    moves = [
        (holder, old, new) for (holder, old), new in zip(_places(mdata, key), names, strict=True)
    ]
    if any(new in holder for holder, _, new in moves):
        raise SpatialmoError(f"The name '{new_key}' is taken; choose another for the run.")
    for holder, old, new in moves:
        if old in holder:
            holder[new] = holder.pop(old)
