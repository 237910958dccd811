"""Which gene and feature pairs are worth scoring: the prior.

A candidate table has the columns `kind`, `modality`, `gene` and `feature` (positions in their
modalities), `distance` (NaN without a locus) and `weight`.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from mudata import MuData

from spatialmo.errors import SpatialmoError
from spatialmo.genome.antibodies import antibody_genes, is_control
from spatialmo.genome.builds import NO_GENOME
from spatialmo.genome.fit import check_build, detect_build
from spatialmo.genome.genes import load_genes, promoters
from spatialmo.genome.peaks import bed_intervals, nearby_pairs, parse_peaks
from spatialmo.io.tables import numbers, read_intervals, read_table
from spatialmo.links.genes import MeasuredGenes, match_names
from spatialmo.links.params import LinkParams
from spatialmo.progress import Report, silent
from spatialmo.section import FEATURE_NOUNS, feature_labels, modalities

NEAR = 150_000  # beyond this a peak link is "long_range"
GENE_HEADINGS = ("gene", "genes", "genename", "genesymbol", "symbol", "geneid", "enzyme")
_FEATURE_HEADINGS = ("feature", "peak", "protein", "antibody", "metabolite", "mz")


class GenomeNeeded(SpatialmoError):
    """The peaks do not show their build, so the user has to name it."""


@dataclass
class Candidates:
    table: pd.DataFrame
    genome: str | None = None
    notes: list[str] = field(default_factory=list)


def pair_table(
    modality: str,
    gene: object,
    feature: object,
    *,
    distance: object = np.nan,
    weight: object = 1.0,
    kind: str | None = None,
) -> pd.DataFrame:
    table = pd.DataFrame({"gene": np.asarray(gene, int), "feature": np.asarray(feature, int)})
    table = table.assign(distance=np.asarray(distance, float), weight=np.asarray(weight, float))
    kinds = np.where(table["distance"] > NEAR, "long_range", kind or FEATURE_NOUNS[modality])
    return table.assign(kind=kinds.astype(object), modality=modality)


def find_candidates(mdata: MuData, params: LinkParams, report: Report = silent) -> Candidates:
    found = Candidates(pair_table("atac", [], []))
    if "rna" not in mdata.mod:
        return found
    genes = MeasuredGenes(feature_labels(mdata["rna"]), mdata["rna"].var)
    labels = {name: feature_labels(mdata[name]) for name in modalities(mdata) if name != "rna"}
    parts = {} if params.prior is None else _own_pairs(params.prior, genes, labels, found.notes)
    peaks = parse_peaks(labels.get("atac", pd.Index([])))
    if len(peaks) and params.genome != NO_GENOME:
        if "atac" in parts:
            found.genome = params.genome or detect_build(peaks)
        else:
            found.genome = params.genome or _detected(peaks, found.notes)
            parts["atac"] = _peak_pairs(genes, peaks, found.genome, params.window, report)
    if "protein" in labels and "protein" not in parts:
        parts["protein"] = _antibody_pairs(genes, mdata["protein"].var_names, found.notes)
    if params.motifs is not None:
        parts["tf"] = _factor_pairs(Path(params.motifs), genes, peaks)
    if filled := [part for part in parts.values() if len(part)]:
        table = pd.concat(filled).drop_duplicates(["kind", "gene", "feature"])
        found.table = table.reset_index(drop=True)
    return found


def _detected(peaks: pd.DataFrame, notes: list[str]) -> str:
    if (genome := detect_build(peaks)) is None:
        raise GenomeNeeded(
            "The genome build cannot be told from these peaks; set the genome (such as hg38, mm10 "
            "or a GTF file), or set it to 'none' to run without peak links."
        )
    notes.append(f"The peaks match the {genome} genome.")
    return genome


def _peak_pairs(
    genes: MeasuredGenes, peaks: pd.DataFrame, genome: str, window: int, report: Report
) -> pd.DataFrame:
    table = load_genes(genome, report)
    check_build(peaks, table, genome)
    rows = genes.rows_in(table)
    if np.sum(rows >= 0) < 0.05 * min(len(rows), len(table)):
        raise SpatialmoError(
            f"The gene names (such as '{genes.labels[0]}') are not symbols or ids of {genome}."
        )
    placed = table.iloc[rows[rows >= 0]].set_axis(np.flatnonzero(rows >= 0))
    start, end = promoters(placed)
    near = nearby_pairs(placed.assign(start=start, end=end), peaks, window)
    return pair_table("atac", near["left"], near["right"], distance=near["distance"])


def _antibody_pairs(genes: MeasuredGenes, antibodies: pd.Index, notes: list[str]) -> pd.DataFrame:
    targets = pd.Series([antibody_genes(name, genes.species) for name in antibodies]).explode()
    rows = genes.find(targets.fillna(""))
    pairs = pair_table("protein", rows[rows >= 0], targets.index[rows >= 0])
    markers = sum(not is_control(name) for name in antibodies)
    notes.append(f"{pairs['feature'].nunique()} of {markers} antibodies have a measured gene.")
    return pairs


def _own_pairs(
    source: Path | pd.DataFrame, genes: MeasuredGenes, labels: dict[str, pd.Index], notes: list[str]
) -> dict[str, pd.DataFrame]:
    own = read_table(
        source,
        {"gene": GENE_HEADINGS, "feature": _FEATURE_HEADINGS},
        {"distance": ["distance"], "weight": ["weight"]},
    )
    blank = pd.Series("", index=own.index)
    distance = numbers(own.get("distance", blank), "The distance").abs()
    weight = numbers(own.get("weight", blank), "The weight").fillna(1.0)
    if not ((weight > 0) & np.isfinite(weight)).all():
        raise SpatialmoError("Every weight in the links table must be above zero.")
    gene = genes.find(own["gene"])
    parts, placed = {}, np.zeros(len(own), bool)
    for name, features in labels.items():
        feature = match_names(_one_spelling(own["feature"]), _one_spelling(features))
        if (rows := (gene >= 0) & (feature >= 0) & ~placed).any():
            parts[name] = pair_table(
                name, gene[rows], feature[rows], distance=distance[rows], weight=weight[rows]
            )
            placed |= rows
    if not placed.any():
        raise SpatialmoError("No row of the links table names a measured gene and feature.")
    if not placed.all():
        example = " and ".join(own.loc[~placed, ["gene", "feature"]].iloc[0])
        notes.append(
            f"{np.sum(~placed):,} rows of the links table name something that was not measured, "
            f"such as {example}."
        )
    return parts


def _one_spelling(names: pd.Series | pd.Index) -> pd.Index:
    """Peak names as `chr1:100-200`; other names as they are."""
    spelled, peaks = np.array(names, dtype=object), parse_peaks(names)
    spelled[peaks.index] = [f"{c}:{s}-{e}" for c, s, e in peaks.itertuples(index=False)]
    return pd.Index(spelled)


def _factor_pairs(path: Path, genes: MeasuredGenes, peaks: pd.DataFrame) -> pd.DataFrame:
    """A factor and each peak that holds one of its sites; stronger sites weigh more."""
    if peaks.empty:
        raise SpatialmoError("A motif or ChIP file needs peaks named by their position.")
    bed = read_intervals(path)
    sites = bed_intervals(bed, path.name)
    # A motif scan names the factor on each line; a ChIP experiment names it in the file name.
    sites["gene"] = _factor_named(bed[3] if 3 in bed else pd.Series("", bed.index), genes)
    if (sites["gene"] < 0).all():
        sites["gene"] = _factor_named(pd.Series([path.name]), genes)[0]
    sites["score"] = numbers(bed[4], "The score").fillna(0) if 4 in bed else 0.0
    sites = sites[sites["gene"] >= 0]
    if sites.empty:
        raise SpatialmoError(
            f"{path.name} names no measured gene, in its fourth column or in its file name."
        )
    inside = nearby_pairs(sites, peaks, -1).join(sites[["gene", "score"]], on="left")
    if inside.empty:
        raise SpatialmoError(f"No site in {path.name} lies in a peak; check its genome build.")
    best = inside.groupby(["gene", "right"], as_index=False)["score"].max()
    weight = 0.5 + best.groupby("gene")["score"].rank(pct=True)
    return pair_table("atac", best["gene"], best["right"], weight=weight, kind="tf")


def _factor_named(names: pd.Series, genes: MeasuredGenes) -> np.ndarray:
    """The first measured gene within names such as `MA0143.4.SOX2` or `Sox2(HMG)/mES`."""
    codes, distinct = pd.factorize(names)
    words = pd.Series([[n, *re.findall(r"[A-Za-z0-9]+(?:-\d+\b)?", n)] for n in distinct]).explode()
    found = pd.Series(genes.find(words), words.index)
    first = found[found >= 0].groupby(level=0).first()
    return first.reindex(range(len(distinct)), fill_value=-1).to_numpy()[codes]
