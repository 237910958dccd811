"""A run from start to end. The window, the CLI and the Python API all come through here."""

import time
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from mudata import MuData

from spatialmo.device import choose_device
from spatialmo.domains.find import find_domains
from spatialmo.errors import SpatialmoError
from spatialmo.genome.antibodies import SPECIES_BUILD, antibody_genes
from spatialmo.io.checks import check_section
from spatialmo.methods import METHODS
from spatialmo.params import DomainParams, MethodParams
from spatialmo.pp.graph import load_squidpy, spatial_graph
from spatialmo.pp.prepare import kept_layout, prepare
from spatialmo.progress import Progress, Report, silent, within
from spatialmo.result import Domains, Fit, Result, stored_embedding
from spatialmo.section import MODALITIES, facts, modalities

_RECORDED = ("napari-spatialmo", "torch", "numpy", "scipy", "scikit-learn", "squidpy")


def run_method(mdata: MuData, name: str, params: MethodParams, report: Report = silent) -> Result:
    """Prepare, fit and cluster, leaving `mdata` as it is."""
    started, method = time.perf_counter(), METHODS[name]
    report(Progress("Preparing the data", 0))
    check_section(mdata)
    used = params.modalities_used(modalities(mdata))
    if absent := [modality for modality in used if modality not in mdata.mod]:
        raise SpatialmoError(f"This section has no {MODALITIES[absent[0]]} data.")
    if method.integrates and len(used) < 2 and facts(mdata).get("own_grids"):
        raise SpatialmoError(
            "The second modality is on its own grid; align and pool it first (or give landmarks)."
        )
    if method.integrates and len(used) < 2:
        raise SpatialmoError(
            f"{method.title} needs two or more modalities, but only {MODALITIES[used[0]]} is open."
        )
    device = choose_device(params.device)
    prepared = prepare(mdata, params)
    fit: Fit = resolve_name(method.fit)(
        mdata, prepared, params, device.name, within(report, 0.1, 0.92)
    )
    report(Progress("Finding domains", 0.92))
    domains = find_domains(fit.embedding, prepared.graph, prepared.kept, params)
    record = vars(params) | fit.settled
    record |= {
        "method": name,
        "modalities": used,
        "device": device.name,
        "layout": prepared.layout.kind,
        "seconds": round(time.perf_counter() - started, 2),
        "versions": {package: version(package) for package in _RECORDED},
    }
    stored = {"params": storable(record), "notes": prepared.notes + fit.notes, **fit.stored}
    return Result(fit.embedding, domains, stored)


def storable(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings as HDF5 can hold them: unset ones left out, paths and tables as text."""
    return {
        name: value.fillna("").astype(str) if isinstance(value, pd.DataFrame) else _plain(value)
        for name, value in settings.items()
        if value is not None
    }


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def recluster(mdata: MuData, key: str, params: DomainParams, report: Report = silent) -> Domains:
    """New domains from a stored run's embedding."""
    report(Progress("Finding domains", 0.1))
    kept, embedding = stored_embedding(mdata, key)
    return find_domains(embedding, spatial_graph(kept_layout(mdata, kept)), kept, params)


def warm_up() -> str:
    """Load the slow libraries ahead of a run, and describe the device that it would use."""
    import torch

    load_squidpy()
    for species in SPECIES_BUILD:
        antibody_genes("CD4", species)  # reads the gene tables
    for method in METHODS.values():
        resolve_name(method.fit)
    torch.optim.Adam([torch.zeros(1)])  # the first optimiser loads a second's worth of modules
    return choose_device().description
