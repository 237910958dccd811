"""Tools that take a MuData first and write their results into it."""

from spatialmo.tl.exchange import (
    export_loupe,
    export_modalities,
    export_projection,
    export_qupath,
    import_annotation,
)
from spatialmo.tl.explain import latent_features, partner_genes
from spatialmo.tl.links import export_links, link_strength, score_links, validate_links
from spatialmo.tl.runs import denoise, multigate, recluster, run, single_modality, spamfg

__all__ = [
    "denoise",
    "export_links",
    "export_loupe",
    "export_modalities",
    "export_projection",
    "export_qupath",
    "import_annotation",
    "latent_features",
    "link_strength",
    "multigate",
    "partner_genes",
    "recluster",
    "run",
    "score_links",
    "single_modality",
    "spamfg",
    "validate_links",
]
