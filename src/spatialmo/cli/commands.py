"""What each command does."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
from mudata import MuData
from tqdm import tqdm

import spatialmo
from spatialmo.annotation import annotation_names
from spatialmo.cli.parser import chosen_settings
from spatialmo.describe import describe, run_summary
from spatialmo.errors import SpatialmoError
from spatialmo.explain import module_tables
from spatialmo.io.atomic import refuse_input
from spatialmo.io.read import read_sources
from spatialmo.io.tables import write_table
from spatialmo.links.genes import MeasuredGenes
from spatialmo.links.stored import stored_links
from spatialmo.methods import METHODS
from spatialmo.pp.layout import find_layout
from spatialmo.pp.values import value_kind
from spatialmo.progress import Progress, Report
from spatialmo.relabel import set_value_kind
from spatialmo.result import domain_table, free_key, stored_run
from spatialmo.section import KEY, MODALITIES, VALUE_KINDS, facts, feature_labels, notes, run_keys


def _sources(arguments: Namespace) -> list[tuple[str | None, Path]]:
    sources: list[tuple[str | None, Path]] = []
    for text in arguments.inputs:
        modality, _, path = text.partition("=")
        stated = modality in MODALITIES and path
        sources.append((modality, Path(path)) if stated else (None, Path(text)))
    return sources


def _read(arguments: Namespace) -> MuData:
    with _progress_bar(stages_in_log=False) as report:
        mdata = read_sources(
            _sources(arguments), chosen_settings(arguments, "reading"), report
        ).mdata
    for text in getattr(arguments, "values", []):
        modality, _, kind = text.partition("=")
        set_value_kind(mdata, modality, kind)
    return mdata


def _check_output(arguments: Namespace, suffix: str | None = None) -> None:
    """Refuse before the work is done, not after."""
    out: Path = arguments.out
    if suffix and out.suffix.lower() != suffix:
        raise SpatialmoError(f"The output {out.name} must end in {suffix}.")
    if not out.resolve().parent.is_dir():
        raise SpatialmoError(f"The folder {out.parent} does not exist.")
    if not out.is_file():
        return
    inputs = [path for _, path in _sources(arguments)]
    inputs += [v for v in vars(arguments).values() if isinstance(v, Path) and v is not out]
    refuse_input(out, inputs)
    if out.stat().st_size and not arguments.overwrite and not _can_be_rerun(out):
        raise SpatialmoError(f"{out.name} already exists; add --overwrite to replace it.")


def _can_be_rerun(path: Path) -> bool:
    """Whether this command line wrote the file, so that it holds nobody's manual work."""
    with suppress(OSError, KeyError), h5py.File(path, "r") as file:
        own = file["uns"][KEY]
        return bool(own["written_by"][()] == b"command line" and "annotations" not in own)
    return False


def _write(mdata: MuData, key: str, out: Path) -> None:
    spatialmo.write(mdata, out, written_by="command line")
    for note in notes(facts(mdata)) + notes(mdata.uns[key]):
        print(note)
    print(f"{run_summary(mdata, key)} Saved as '{key}' in {out}.")


@contextmanager
def _progress_bar(stages_in_log: bool = True) -> Iterator[Report]:
    """A bar on a terminal; in a log, a line for each stage."""
    layout = "{desc:<26}{percentage:3.0f}% |{bar}| {remaining} left"
    with tqdm(total=1, bar_format=layout, leave=False, disable=None) as bar:
        stages: list[str] = []

        def show(step: Progress) -> None:
            if not bar.disable:
                bar.set_description_str(step.stage, refresh=False)
                bar.n = step.fraction
                bar.refresh()
            elif stages_in_log and step.stage not in stages:
                stages.append(step.stage)
                print(f"{step.fraction:4.0%} {step.stage}", flush=True)

        yield show


def _which_run(mdata: MuData, arguments: Namespace, holding: str = "params") -> str:
    keys = [key for key in run_keys(mdata) if holding in mdata.uns[key]]
    if arguments.key or len(keys) == 1:
        return str(arguments.key or keys[0])
    if keys:
        raise SpatialmoError(f"Choose a run with --key: {', '.join(keys)}.")
    raise SpatialmoError(
        f"{arguments.inputs[0]} holds no run{' with links' * (holding == 'links')}."
    )


def view(arguments: Namespace) -> None:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & {
        *os.environ
    }:
        raise SpatialmoError("There is no screen to open a window on; use 'spatialmo run' here.")
    try:
        import qtpy  # noqa: F401
    except ImportError as error:
        raise SpatialmoError("The window needs Qt; install it with 'pip install PyQt6'.") from error
    from napari_spatialmo.app import launch

    launch(_sources(arguments), arguments.sample)


def info(arguments: Namespace) -> None:
    mdata = _read(arguments)
    found = describe(mdata)
    if arguments.json:
        print(json.dumps(found))
        return
    layout = find_layout(mdata.obsm["spatial"]).kind
    print(f"{mdata.n_obs:,} spots ({layout}), {'with an' if found['has_image'] else 'no'} image")
    for name, layer in found["modalities"].items():
        kind = VALUE_KINDS[value_kind(mdata[name])]
        print(f"{name}: {layer['n_features']:,} features, {kind}, total {layer['total']:,.0f}")
    for line in (*notes(facts(mdata)), *(f"{k}: {run_summary(mdata, k)}" for k in run_keys(mdata))):
        print(line)


def run(arguments: Namespace) -> None:
    settings, params = chosen_settings(arguments), METHODS[arguments.method].params
    if "genome" not in params.options():
        settings.pop("genome", None)  # describes the data, so one command line suits any method
    params.create(**settings)
    _check_output(arguments, ".h5mu")
    mdata = _read(arguments)
    key = arguments.key or free_key(mdata, arguments.method)
    with _progress_bar() as report:
        spatialmo.tl.run(mdata, arguments.method, key, report, **settings)
    if arguments.denoise:
        spatialmo.tl.denoise(mdata, key)
    _write(mdata, key, arguments.out)


def recluster(arguments: Namespace) -> None:
    _check_output(arguments, ".h5mu")
    mdata = _read(arguments)
    key = _which_run(mdata, arguments)
    spatialmo.tl.recluster(mdata, key, **chosen_settings(arguments))
    _write(mdata, key, arguments.out)


def links(arguments: Namespace) -> None:
    _check_output(arguments)
    mdata = _read(arguments)
    key, changes = _which_run(mdata, arguments, "links"), chosen_settings(arguments)
    table = spatialmo.tl.score_links(mdata, key, **changes) if changes else stored_links(mdata, key)
    if arguments.gene:
        genes = MeasuredGenes(feature_labels(mdata["rna"]), mdata["rna"].var)
        rows = genes.find(arguments.gene)
        if rows.min() < 0:
            raise SpatialmoError(f"The gene {arguments.gene[rows.argmin()]} was not measured.")
        table = table[table["gene"].isin(genes.labels[rows])]
    if arguments.called:
        table = table[table["called"]]
    spatialmo.tl.export_links(mdata, arguments.out, key, links=table)
    print(f"{len(table):,} links, {table['called'].sum():,} called. Saved in {arguments.out}.")


def validate(arguments: Namespace) -> None:
    if arguments.out:
        _check_output(arguments)
    mdata = _read(arguments)
    key = _which_run(mdata, arguments, "links")
    validation = spatialmo.tl.validate_links(mdata, arguments.evidence, key)
    print(validation.summary.round(3).to_string())
    if arguments.out:
        validation.save(arguments.out)


def table(arguments: Namespace) -> None:
    _check_output(arguments, ".csv")
    mdata = _read(arguments)
    key = _which_run(mdata, arguments)
    if arguments.table == "domains":
        chosen = domain_table(mdata, key)
    elif arguments.table == "latent":
        chosen = spatialmo.tl.latent_features(mdata, key)
    else:
        chosen = module_tables(stored_run(mdata, key))[arguments.table]
    write_table(chosen, arguments.out)


def import_labels(arguments: Namespace) -> None:
    _check_output(arguments, ".h5mu")
    mdata = _read(arguments)
    print(spatialmo.tl.import_annotation(mdata, arguments.labels, arguments.name))
    spatialmo.write(mdata, arguments.out, written_by="command line")


def export(arguments: Namespace) -> None:
    _check_output(arguments)
    mdata, out = _read(arguments), arguments.out
    if arguments.format == "h5ad":
        spatialmo.tl.export_modalities(mdata, out, overwrite=arguments.overwrite)
        return
    annotations = [] if arguments.format == "projection" else annotation_names(mdata)
    names = [arguments.name] if arguments.name else annotations or run_keys(mdata)
    if len(names) != 1:
        raise SpatialmoError(
            f"Say what to export with --name (there is {', '.join(names) or 'nothing'})."
        )
    writers: dict[str, Callable[..., None]] = {
        "loupe": spatialmo.tl.export_loupe,
        "qupath": spatialmo.tl.export_qupath,
        "projection": spatialmo.tl.export_projection,
    }
    writers[arguments.format](mdata, names[0], out)
