"""Space Ranger output folders."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from anndata import AnnData
from PIL import Image

from spatialmo.errors import SpatialmoError
from spatialmo.io.hdf5 import adopt_visium_scale, opened
from spatialmo.io.part import Contents
from spatialmo.io.recognise import split_by_type
from spatialmo.io.tables import numbers, read_headless

_MATRICES = (
    "*filtered_feature_bc_matrix.h5",
    "filtered_feature_bc_matrix",
    "*raw_feature_bc_matrix.h5",
    "raw_feature_bc_matrix",
)


def _first(folder: Path, *patterns: str) -> Path | None:
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return next((path for path in found if not path.name.startswith(".")), None)


def find_matrix(path: Path) -> Path | None:
    """The matrix meant by a run folder, its `outs`, or the matrix itself."""
    if path.suffix.lower() == ".h5" or _first(path, "matrix.mtx*"):
        return path
    return _first(path, *_MATRICES) or _first(path / "outs", *_MATRICES)


def read_spaceranger(matrix: Path) -> Contents:
    adata = _read_mtx(matrix) if matrix.is_dir() else _read_h5(matrix)
    source = f"{matrix.resolve().parent.name}/{matrix.name}"
    spatial, notes = matrix.parent / "spatial", []
    if positions_file := _first(spatial, "*tissue_positions*.csv*"):
        positions = _read_positions(positions_file).reindex(adata.obs_names)
        adata.obsm["spatial"] = positions[["x", "y"]].to_numpy()
        if (off := (positions["in_tissue"] == 0).to_numpy()).any():
            adata = adata[~off].copy()
            notes.append(f"{off.sum():,} spots off the tissue were left out.")
        _read_image(adata, spatial)
    contents = split_by_type(adata, source, matrix.stem)
    contents.notes += notes
    return contents


def _section(counts: sp.spmatrix, barcodes: pd.Series, features: pd.DataFrame) -> AnnData:
    """`features` has the columns id, name and, since Cell Ranger 3, type."""
    var = pd.DataFrame(index=features.iloc[:, min(1, features.shape[1] - 1)].to_numpy())
    var["gene_ids"] = features.iloc[:, 0].to_numpy()
    var["feature_types"] = (
        features.iloc[:, 2].to_numpy() if features.shape[1] > 2 else "Gene Expression"
    )
    obs = pd.DataFrame(index=np.asarray(barcodes))
    return AnnData(sp.csr_matrix(counts.T, dtype=np.float32), obs=obs, var=var)


def _read_h5(path: Path) -> AnnData:
    with opened(path) as file:
        if "matrix" not in file:
            raise SpatialmoError(f"{path.name} is not a 10x Genomics feature-barcode matrix.")
        group = file["matrix"]
        arrays = tuple(group[name][()] for name in ("data", "indices", "indptr"))
        counts = sp.csc_matrix(arrays, shape=tuple(group["shape"][()]))
        counts.check_format()
        names = {n: group["features"][n].asstr()[()] for n in ("id", "name", "feature_type")}
        return _section(counts, group["barcodes"].asstr()[()], pd.DataFrame(names))


def _read_mtx(folder: Path) -> AnnData:
    def member(*patterns: str) -> Path:
        if (path := _first(folder, *patterns)) is None:
            raise SpatialmoError(f"{folder.name} has no {patterns[0].rstrip('*')} file.")
        return path

    barcodes = read_headless(member("barcodes.tsv*"), "\t")[0]
    features = read_headless(member("features.tsv*", "genes.tsv*"), "\t")
    path = member("matrix.mtx*")
    try:
        counts = scipy.io.mmread(path)
    except (ValueError, OSError, EOFError) as error:
        raise SpatialmoError(f"{path.name} is truncated or damaged ({error}).") from error
    if counts.shape != (len(features), len(barcodes)):
        raise SpatialmoError(
            f"{path.name} is {counts.shape[0]:,} × {counts.shape[1]:,}, but its folder lists "
            f"{len(features):,} features and {len(barcodes):,} barcodes."
        )
    return _section(counts, barcodes, features)


def _read_positions(path: Path) -> pd.DataFrame:
    """Space Ranger 1 writes no header, later versions do."""
    table = read_headless(path)
    if table.shape[1] < 6:
        raise SpatialmoError(f"{path.name} does not have Space Ranger's six columns.")
    names = [
        "barcode",
        "in_tissue",
        "array_row",
        "array_col",
        "pxl_row_in_fullres",
        "pxl_col_in_fullres",
    ]
    top = table.head(20).map(lambda cell: cell.lower().replace(" ", "_"))
    headers = np.flatnonzero((top == "in_tissue").any(axis=1))
    if len(headers):
        header = top.iloc[headers[0]]
        table = table.iloc[headers[0] + 1 :]
        if header.isin(names[1:]).sum() == 5:
            ordered = [header.index[header == name][0] for name in names[1:]]
            barcode = header.index[header == "barcode"].union(header.index[:1])[-1]
            table = table[[barcode, *ordered]]
    table = table.iloc[:, :6].set_axis(names, axis=1).drop_duplicates().set_index("barcode")
    if not table.index.is_unique:
        repeated = table.index[table.index.duplicated()][0]
        raise SpatialmoError(f"{path.name} gives the barcode {repeated} two positions.")
    wanted = {"in_tissue": names[1], "y": names[4], "x": names[5]}
    what = f"In {path.name}, the value"
    return pd.DataFrame({new: numbers(table[old], what) for new, old in wanted.items()})


def _read_image(adata: AnnData, spatial: Path) -> None:
    if (path := _first(spatial, "*scalefactors_json.json")) is None:
        return
    images = {}
    try:
        factors = json.loads(path.read_text(encoding="utf-8-sig"))
        for size in ("hires", "lowres"):
            if path := _first(spatial, f"*tissue_{size}_image.png"):
                with Image.open(path) as image:
                    images[size] = np.asarray(image.convert("RGB"))
    except (ValueError, OSError, Image.DecompressionBombError) as error:
        raise SpatialmoError(f"{path} is truncated or damaged ({error}).") from error
    adopt_visium_scale(adata, factors, images)
