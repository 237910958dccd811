"""Opening any supported files as one section."""

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from anndata import AnnData
from mudata import MuData

from spatialmo.errors import SpatialmoError
from spatialmo.io.assemble import assemble
from spatialmo.io.hdf5 import from_anndata, from_mudata, quiet_names, read_h5ad, read_h5mu
from spatialmo.io.part import Contents
from spatialmo.io.spaceranger import find_matrix, read_spaceranger
from spatialmo.progress import Progress, Report, silent
from spatialmo.relabel import set_value_kind
from spatialmo.section import MODALITIES, facts

Source: TypeAlias = str | Path | AnnData | MuData
_BY_SUFFIX: dict[str, Callable[[Path], Contents]] = {".h5ad": read_h5ad, ".h5mu": read_h5mu}


def read(*inputs: Source, values: Mapping[str, str] | None = None, **named: Source) -> MuData:
    """Open files, folders or in-memory objects as one section, paired by barcode.

    Modalities are recognised; to state one, pass it by name, as in `read("a.h5ad",
    protein="b.h5ad")`. `values` overrides what a matrix is taken to hold, as in
    `{"rna": "normalised"}`. What was left out, and why, is in `uns["spatialmo"]["notes"]`.
    """
    mdata = read_sources([*((None, source) for source in inputs), *named.items()])
    for modality, kind in (values or {}).items():
        set_value_kind(mdata, modality, kind)
    return mdata


def read_sources(sources: Sequence[tuple[str | None, Source]], report: Report = silent) -> MuData:
    """Each source comes with its stated modality, or None."""
    files = []
    with quiet_names():
        for number, (modality, source) in enumerate(sources):
            report(Progress("Reading", number / len(sources)))
            for contents in _open(source):
                if modality is not None:
                    _state_modality(contents, modality)
                files.append(contents)
        return assemble(files)


def join_or_replace(mdata: MuData, path: Path, report: Report = silent) -> tuple[MuData, bool]:
    """Add a file to a section if it brings other modalities of the same spots, or else open it
    alone. The flag says which happened."""
    try:
        return read_sources([(None, mdata), (None, path)], report), True
    except SpatialmoError as error:
        alone = read_sources([(None, path)], report)
        if not alone.mod.keys() & mdata.mod.keys():
            facts(alone)["notes"].append(f"Opened on its own. {error}")
        return alone, False


def _state_modality(contents: Contents, modality: str) -> None:
    if modality not in MODALITIES:
        raise SpatialmoError(f"'{modality}' is not a modality; use {', '.join(MODALITIES)}.")
    if len(contents.parts) != 1:
        raise SpatialmoError(f"{contents.parts[0].source} holds several modalities, not one.")
    contents.parts[0].modality = modality


def can_read(path: Path) -> bool:
    return path.suffix.lower() in _BY_SUFFIX or bool(find_matrix(path) or _h5ad_files(path))


def _h5ad_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.h5ad"))


def _copied(mdata: MuData) -> MuData:
    copied = mdata.copy()
    copied.uns = copy.deepcopy(dict(mdata.uns))
    return copied


def _open(source: Source) -> list[Contents]:
    if isinstance(source, MuData):
        return [from_mudata(_copied(source), "the open section")]
    if isinstance(source, AnnData):
        return [from_anndata(source.copy(), f"the AnnData of {source.n_vars:,} features", "")]
    path = Path(source).expanduser()
    if not path.exists():
        raise SpatialmoError(f"{path} does not exist.")
    if reader := _BY_SUFFIX.get(path.suffix.lower()):
        return [reader(path)]
    if matrix := find_matrix(path):
        return [read_spaceranger(matrix)]
    if files := _h5ad_files(path):
        return [read_h5ad(file) for file in files]
    raise SpatialmoError(
        f"{path.name} is not an .h5ad or .h5mu file, a 10x matrix or a Space Ranger folder."
    )
