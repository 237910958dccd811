"""The commands and their options. Method options come from the parameter dataclasses."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from spatialmo.io.options import ReadOptions
from spatialmo.links.params import LinkParams
from spatialmo.methods import METHODS
from spatialmo.params import DomainParams, MethodParams, Settings
from spatialmo.samples import SAMPLES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help).\n")


def _add_inputs(parser: argparse.ArgumentParser, count: str = "+") -> None:
    parser.add_argument(
        "inputs", nargs=count, metavar="INPUT",
        help="a file or folder; write protein=FILE to state its modality",
    )  # fmt: skip


def _add_values(parser: argparse.ArgumentParser) -> None:
    _add_settings(parser.add_argument_group("reading"), ReadOptions, set(), "reading")
    parser.add_argument(
        "--values", action="append", default=[], metavar="MODALITY=KIND",
        help="what a matrix holds, if it was misjudged: counts, unlogged or normalised",
    )  # fmt: skip


def _add_output(parser: argparse.ArgumentParser, help: str, required: bool = True) -> None:
    parser.add_argument("--out", type=Path, required=required, help=help)
    parser.add_argument("--overwrite", action="store_true", help="replace any file at --out")


def _add_result(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs=1, metavar="RESULT.h5mu")
    parser.add_argument("--key", help="which run (default: the only one that fits)")


def _add_settings(
    parser: Any, settings: type[Settings], skip: set[str], group: str = "setting"
) -> None:
    for name, rule in settings.options().items():
        if name in skip:
            continue
        default = getattr(settings, name)
        how: dict[str, Any] = {"type": rule.kind, "choices": rule.choices}
        if rule.kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        elif not rule.choices:
            how["metavar"] = {int: "N", float: "X", Path: "FILE"}.get(rule.kind, "NAME")
        parser.add_argument(
            "--" + (rule.flag or name).replace("_", "-"),
            dest=f"{group}.{name}",
            default=argparse.SUPPRESS,
            help=rule.help + ("" if default is None else f" Default: {default}."),
            **how,
        )


def chosen_settings(arguments: argparse.Namespace, group: str = "setting") -> dict[str, Any]:
    """The method or reading options that were given on the command line."""
    given = vars(arguments).items()
    return {name.removeprefix(f"{group}."): v for name, v in given if name.startswith(f"{group}.")}


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="spatialmo", description="Integrate spatial multi-omics sections.")
    parser.add_argument("--version", action="version", version=version("napari-spatialmo"))
    commands = parser.add_subparsers(dest="command", required=True)

    view = commands.add_parser("view", help="open the napari window")
    _add_inputs(view, "*")
    view.add_argument("--sample", choices=list(SAMPLES), help="open a sample section")

    info = commands.add_parser("info", help="say what the files hold")
    _add_inputs(info)
    _add_values(info)
    info.add_argument("--json", action="store_true", help="print JSON")

    run = commands.add_parser("run", help="find domains and links")
    _add_inputs(run)
    _add_values(run)
    run.add_argument("--method", choices=list(METHODS), required=True)
    _add_output(run, "the .h5mu to write")
    run.add_argument("--key", help="name of the run (default: the method's)")
    run.add_argument("--denoise", action="store_true", help="also store denoised values")
    added: set[str] = set()
    groups = {"every method": MethodParams} | {n: m.params for n, m in METHODS.items()}
    for title, settings in groups.items():
        _add_settings(run.add_argument_group(f"options of {title}"), settings, added)
        added |= settings.options().keys()

    recluster = commands.add_parser("recluster", help="change the domains without training")
    _add_result(recluster)
    _add_output(recluster, "the .h5mu to write")
    _add_settings(recluster, DomainParams, set())

    links = commands.add_parser("links", help="export a run's links, or score other pairs")
    _add_result(links)
    _add_output(links, "the .csv or .bedpe to write")
    links.add_argument("--gene", action="append", help="only this gene; may be repeated")
    links.add_argument("--called", action="store_true", help="only called links")
    _add_settings(links, LinkParams, set())

    validate = commands.add_parser("validate", help="check links against eQTLs or loops")
    _add_result(validate)
    validate.add_argument("evidence", type=Path, help="a BED or BEDPE file")
    _add_output(validate, "a .pdf, .svg or .png of the curves", required=False)

    table = commands.add_parser("table", help="export a run's domains or explanations as CSV")
    _add_result(table)
    table.add_argument(
        "table", choices=["domains", "latent", "matches", "members", "factors", "loadings"]
    )
    _add_output(table, "the .csv to write")

    annotate = commands.add_parser("import", help="add labels from Loupe CSV or QuPath GeoJSON")
    annotate.add_argument("inputs", nargs=1, metavar="PROJECT.h5mu")
    annotate.add_argument("labels", type=Path, help="a .csv or .geojson file")
    annotate.add_argument("--name", default="imported", help="of the new annotation")
    _add_output(annotate, "the .h5mu to write")

    export = commands.add_parser("export", help="write labels or data for other programs")
    export.add_argument("inputs", nargs=1, metavar="PROJECT.h5mu")
    export.add_argument("format", choices=["loupe", "qupath", "projection", "h5ad"])
    export.add_argument("--name", help="the annotation, or run (default: the only one)")
    _add_output(export, "the file to write; for h5ad, a folder")
    return parser
