"""The links table of a run."""

import numpy as np
import pandas as pd

from spatialmo.genome.peaks import parse_peaks
from spatialmo.links.pairs import PEAK_KINDS, pair_table
from spatialmo.links.patterns import Patches
from spatialmo.links.score import Side, score_pairs
from spatialmo.links.search import search_genes
from spatialmo.pp.prepare import Prepared

COLUMNS = [
    "gene", "feature", "modality", "kind", "distance", "weight", "attention", "correlation",
    "score", "q_value", "called", "target",
]  # fmt: skip


def score_links(
    prepared: Prepared, candidates: pd.DataFrame, fdr: float, seed: int
) -> pd.DataFrame:
    """Score the candidates, best first, with genes and features under their names."""
    layers = prepared.layers
    search = {"rna", "metabolite"} <= layers.keys() - set(candidates["modality"])
    needed = set(candidates["modality"]) | ({"metabolite"} if search else set())
    parts = []
    if needed:
        patches = Patches(prepared.layout)
        sides = {name: _side(prepared, name, patches) for name in {"rna", *needed}}
        for (modality, _), pairs in candidates.groupby(["modality", "kind"]):
            parts.append(score_pairs(pairs, sides["rna"], sides[modality], seed))
        if search:
            genes, metabolites = ((sides[m].patterns, layers[m].selected) for m in _SEARCHED)
            parts.append(search_genes(*genes, *metabolites, patches, seed))
    links = pd.concat(parts or [pair_table("atac", [], [])], ignore_index=True)
    links = links.reindex(columns=COLUMNS).sort_values("score", ascending=False, kind="stable")
    for column, modality_of in (
        ("gene", pd.Series("rna", links.index)),
        ("feature", links["modality"]),
    ):
        names = np.empty(len(links), dtype=object)
        for name, layer in layers.items():
            rows = (modality_of == name).to_numpy()
            names[rows] = layer.labels[links[column].to_numpy()[rows]]
        links[column] = names
    links["called"] = links["q_value"] <= fdr
    links["target"] = _targets(links)
    return links.reset_index(drop=True)


_SEARCHED = ("rna", "metabolite")


def _side(prepared: Prepared, name: str, patches: Patches) -> Side:
    layer = prepared.layers[name]
    group = np.arange(len(layer.labels))
    if name == "atac":  # a stand-in for a peak has to lie on another chromosome
        peaks = parse_peaks(layer.labels)
        if peaks["chrom"].nunique() > 1:
            group[peaks.index] = -1 - pd.factorize(peaks["chrom"])[0]
    return Side(patches.patterns(layer.values), layer.usable, group)


def _targets(links: pd.DataFrame) -> pd.Series:
    """For a factor and a peak, the gene that the peak is best linked to: the third of the trio."""
    local = links[links["kind"].isin(PEAK_KINDS)].drop_duplicates("feature")
    best = links["feature"].map(local.set_index("feature")["gene"])
    return best.where((links["kind"] == "tf") & best.notna(), "").astype(object)
