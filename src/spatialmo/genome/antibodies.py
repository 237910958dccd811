"""Antibody names to the genes of their targets and subunits."""

import re
from functools import cache

import pandas as pd

from spatialmo.genome.genes import DATA, load_genes

SPECIES_BUILD = {"human": "hg38", "mouse": "mm10"}

_CONTROL = re.compile(
    r"isotype|control|ctrl|(mouse|rat|rabbit|hamster)[\W_]*igg|^igg(1k|2[ab])", re.IGNORECASE
)
_DECORATION = {"MOUSE", "HUMAN", "RAT", "MS", "HU", "MM", "HS", "ANTI", "ADT", "AB", "PROT"}


def is_control(antibody: str) -> bool:
    """Isotype controls measure background, not a marker."""
    return bool(_CONTROL.search(antibody))


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z0-9]+", name.upper())


def _table() -> pd.DataFrame:
    return pd.read_csv(DATA / "antibodies.tsv", sep="\t", keep_default_na=False)


@cache
def _targets(species: str) -> dict[str, list[str]]:
    """Spelling without punctuation -> gene symbols. The antibody table outranks gene symbols."""
    genes = load_genes(SPECIES_BUILD[species])
    coding = genes[genes["biotype"].str.contains("protein_coding|_C_gene")]
    aliases = coding.set_index("symbol")["aliases"].str.split("|").explode()
    aliases = aliases[aliases.str.len() > 3].drop_duplicates(keep=False)
    targets = {"".join(_words(alias)): [symbol] for symbol, alias in aliases.items()}
    targets |= {"".join(_words(symbol)): [symbol] for symbol in coding["symbol"]}
    table = _table()
    for names, symbols in zip(table["names"], table[species], strict=True):
        targets |= {"".join(_words(name)): symbols.split() for name in names.split("|")}
    return targets


def antibody_genes(antibody: str, species: str) -> list[str]:
    """Symbols for an antibody such as `Mouse-CD31-Pecam`; empty for controls and unknowns."""
    if is_control(antibody):
        return []
    words = [word for word in _words(antibody) if word not in _DECORATION]
    targets = _targets(species)
    # Names run from specific to descriptive, so the earliest and longest stretch wins.
    for start in range(len(words)):
        for end in range(len(words), start, -1):
            if symbols := targets.get("".join(words[start:end])):
                return symbols
    return []


def antibody_names(species: str) -> dict[str, str]:
    """For each gene in the antibody table, the names of its antibodies joined by `|`."""
    table = _table().assign(gene=lambda table: table[species].str.split()).explode("gene")
    return table.groupby("gene")["names"].agg("|".join).to_dict()


def guess_species(gene_names: pd.Index) -> str:
    """The species whose ids and symbols, in their own case, cover most of the names."""
    plain = gene_names.str.replace(r"^(ENS\w+)\.\d+$", r"\1", regex=True)

    def known(species: str) -> int:
        genes = load_genes(SPECIES_BUILD[species])
        return int((plain.isin(genes["symbol"]) | plain.isin(genes["gene_id"])).sum())

    return max(SPECIES_BUILD, key=known)
