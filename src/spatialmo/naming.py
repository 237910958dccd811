"""Finding the feature that a program or a command line names."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from spatialmo.display.paint.items import Feature
from spatialmo.errors import SpatialmoError
from spatialmo.links.genes import MeasuredGenes, match_names
from spatialmo.section import feature_labels, modalities

if TYPE_CHECKING:
    from mudata import MuData


def measured_genes(mdata: MuData) -> MeasuredGenes:
    if "rna" not in mdata.mod:
        raise SpatialmoError("This needs genes, but the section has no RNA data.")
    return MeasuredGenes(feature_labels(mdata["rna"]), mdata["rna"].var)


def find_feature(mdata: MuData, text: str) -> Feature:
    """By name in any case, or by a gene's alias. RNA wins, unless it is as in `protein:CD4`."""
    stated, _, rest = text.partition(":")
    searched, name = ([stated], rest) if stated in modalities(mdata) else (modalities(mdata), text)
    labels = {modality: feature_labels(mdata[modality]) for modality in searched}
    for modality, known in labels.items():
        if name in known:
            return Feature(modality, name)
    for modality, known in labels.items():
        if (at := match_names(pd.Index([name]), known)[0]) >= 0:
            return Feature(modality, known[at])
    if "rna" in labels and (at := measured_genes(mdata).find([name])[0]) >= 0:
        return Feature("rna", labels["rna"][at])
    raise SpatialmoError(f"Nothing that was measured is called '{text}'.")
