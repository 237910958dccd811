"""The features of a simulated section, and the links planted between them.

A feature is a base rate and a row of loadings on the spatial factors. A planted link adds one
feature's loadings to another's.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialmo.genome.antibodies import antibody_genes
from spatialmo.genome.genes import load_genes

N_PROGRAMMES = 6  # smooth fields that many features share, and that are no domain
N_PRIVATE = 96  # fields that features mix into a pattern of their own

PANEL = (
    "CD3", "CD4", "CD8a", "CD19", "CD20", "CD21", "CD27", "CD31", "CD34", "CD38", "CD44", "CD45",
    "CD56", "CD68", "CD11b", "CD11c", "CD14", "CD163", "CD138", "PD-1", "PD-L1", "EpCAM", "Ki-67",
    "HLA-DR", "aSMA", "Vimentin", "Podoplanin", "CXCR5", "CCR7", "BCL2",
)  # fmt: skip
TRANSCRIPTION_FACTORS = ("SOX2", "PAX6", "OLIG2", "NEUROD2")


@dataclass
class Features:
    names: list[str]
    log_rate: np.ndarray
    loadings: np.ndarray


def _loadings(rng: np.random.Generator, count: int, n_domains: int, markers: float) -> np.ndarray:
    domain = rng.normal(0, 0.35, (count, n_domains))
    home = rng.integers(n_domains, size=count)
    domain[np.arange(count), home] += rng.uniform(0.3, 1.1, count)
    domain *= rng.random((count, 1)) < markers
    shared = rng.normal(0, 0.25, (count, N_PROGRAMMES)) * (rng.random((count, N_PROGRAMMES)) < 0.1)
    private = rng.normal(0, 0.25 / np.sqrt(N_PRIVATE), (count, N_PRIVATE))
    return np.hstack([domain, shared, private])


def _links(kind: str, genes: np.ndarray, features: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"kind": kind, "gene": genes, "feature": features})


def make_genes(rng: np.random.Generator, count: int, n_domains: int) -> Features:
    """Real hg38 genes, starting with the panel's targets and the transcription factors."""
    table = load_genes("hg38")
    coding = table.loc[table["biotype"] == "protein_coding", "symbol"].drop_duplicates(keep=False)
    named = [*TRANSCRIPTION_FACTORS, *(g for a in PANEL for g in antibody_genes(a, "human"))]
    names = list(dict.fromkeys([*named, *rng.permutation(coding.to_numpy())]))[:count]
    log_rate, loadings = rng.normal(0, 1.25, len(names)), _loadings(rng, len(names), n_domains, 0.3)
    known = min(len(named), count)
    log_rate[:known] = rng.normal(1.5, 0.4, known)
    loadings[:known] = 1.4 * _loadings(rng, known, n_domains, 1)
    return Features(names, log_rate, loadings)


def make_peaks(
    rng: np.random.Generator, count: int, genes: Features, n_domains: int
) -> tuple[Features, pd.DataFrame, pd.DataFrame]:
    """Peaks around the genes, their true links, and motif sites of which some are bound."""
    table = load_genes("hg38").query("biotype == 'protein_coding'").drop_duplicates("symbol")
    table = table.set_index("symbol").loc[genes.names]
    n_promoters = min(count // 8, len(table))
    host = np.r_[rng.permutation(len(table))[:n_promoters], rng.integers(len(table), size=count)]
    host = host[:count]
    far = rng.random(count) < 0.15
    gap = np.where(far, rng.uniform(2e5, 1.5e6, count), 1.4e5 * rng.random(count) ** 1.5)
    gap[:n_promoters] = rng.uniform(0, 300, n_promoters)
    tss = table["tss"].to_numpy()[host]
    start = np.abs(tss + gap * rng.choice([-1, 1], count) - 400).astype(int)
    sites = pd.DataFrame({"chrom": table["chrom"].to_numpy()[host], "start": start})
    sites["end"] = start + rng.integers(700, 1000, count)
    names = np.array([f"{c}:{s}-{e}" for c, s, e in sites.itertuples(index=False)])

    loadings = _loadings(rng, count, n_domains, 0.2)
    linked = rng.random(count) < np.where(gap > 1.5e5, 0.25, 0.08 + 0.45 * np.exp(-gap / 2.5e4))
    loadings[linked] = 0.3 * loadings[linked] + genes.loadings[host[linked]]
    symbols = np.array(genes.names)
    kinds = np.where(gap > 1.5e5, "long_range", "peak")
    links = _links("peak", symbols[host[linked]], names[linked]).assign(kind=kinds[linked])

    with_motif = np.flatnonzero(rng.random(count) < 0.12)
    factor = rng.integers(len(TRANSCRIPTION_FACTORS), size=len(with_motif))
    bound = rng.random(len(with_motif)) < 0.35
    loadings[with_motif[bound]] += 0.7 * genes.loadings[factor[bound]]
    motifs = sites.iloc[with_motif].assign(
        start=start[with_motif] + 300,
        end=start[with_motif] + 312,
        name=symbols[factor],
        score=np.round(np.exp(rng.normal(2 + 0.15 * bound, 0.25)), 2),
    )
    links = pd.concat([links, _links("tf", symbols[factor[bound]], names[with_motif[bound]])])
    order = sites.drop_duplicates().sort_values(["chrom", "start"]).index
    peaks = Features(names[order].tolist(), rng.normal(0, 0.9, len(order)), loadings[order])
    return peaks, links, motifs.reset_index(drop=True)


def make_proteins(
    rng: np.random.Generator, genes: Features, n_domains: int
) -> tuple[Features, pd.DataFrame]:
    """The panel and an isotype control. Seven in ten proteins follow their gene."""
    loadings = _loadings(rng, len(PANEL) + 1, n_domains, 1)
    loadings[-1] = 0
    targets = np.array([antibody_genes(antibody, "human")[0] for antibody in PANEL])
    rows = pd.Index(genes.names).get_indexer(targets)
    follows = np.flatnonzero((rng.random(len(PANEL)) < 0.7) & (rows >= 0))
    loadings[follows] = 0.3 * loadings[follows] + genes.loadings[rows[follows]]
    log_rate = np.append(rng.normal(0, 0.7, len(PANEL)), -2)
    proteins = Features([*PANEL, "Mouse_IgG1_control"], log_rate, 0.6 * loadings)
    return proteins, _links("protein", targets[follows], np.array(PANEL)[follows])


def make_metabolites(
    rng: np.random.Generator, count: int, genes: Features, n_domains: int
) -> tuple[Features, pd.DataFrame, pd.DataFrame]:
    """Masses, their true links, and an enzyme table that lists four genes for each."""
    masses = np.sort(rng.choice(np.arange(1_000_000, 9_000_000), count, replace=False))
    names = np.array([f"mz {mass / 1e4:.4f}" for mass in masses])
    expressed = np.argsort(-genes.log_rate)[: max(4, len(genes.names) // 3)]
    enzymes = np.array([rng.choice(expressed, 4, replace=False) for _ in names])
    loadings = 0.4 * _loadings(rng, count, n_domains, 0.5) + genes.loadings[enzymes[:, 0]]
    symbols = np.array(genes.names)[enzymes]
    table = pd.DataFrame({"gene": symbols.ravel(), "feature": np.repeat(names, 4)})
    metabolites = Features(names.tolist(), rng.normal(0, 0.8, count), loadings)
    return metabolites, _links("metabolite", symbols[:, 0], names), table.sort_values("gene")
