"""Running a method, and clustering again."""

from typing import Any

from mudata import MuData

from spatialmo import pipeline
from spatialmo.errors import SpatialmoError
from spatialmo.feature_values import Denoiser, FeatureValues
from spatialmo.io.checks import check_section
from spatialmo.methods import METHODS
from spatialmo.params import DomainParams
from spatialmo.progress import Report, silent
from spatialmo.result import check_key, store_domains, store_result, stored_embedding, stored_run
from spatialmo.section import modalities

_LARGEST_DENOISED = 1_000_000_000  # values; the layer is dense


def run(mdata: MuData, method: str, key: str, report: Report = silent, **options: Any) -> None:
    """Run any registered method and store its result under `key`."""
    params = METHODS[method].params.create(**options)
    check_section(mdata)
    check_key(mdata, key)
    store_result(mdata, key, pipeline.run_method(mdata, method, params, report))


def multigate(
    mdata: MuData,
    *,
    n_domains: int | None = None,
    genome: str | None = None,
    random_state: int = 0,
    key_added: str = "multigate",
    **options: Any,
) -> None:
    """Integrate the modalities with MultiGATE, in place.

    Writes `obsm["X_KEY"]`, `obs["KEY_domain"]`, and `links`, `params` and `notes` in `uns[KEY]`.
    `options` are the fields of `MultiGATEParams`, and `report`, a function that receives progress.
    """
    run(
        mdata, "multigate", key_added,
        n_domains=n_domains, genome=genome, random_state=random_state, **options,
    )  # fmt: skip


def spamfg(
    mdata: MuData,
    *,
    n_domains: int | None = None,
    random_state: int = 0,
    key_added: str = "spamfg",
    **options: Any,
) -> None:
    """Integrate the modalities with SpaMFG, in place.

    Writes `obsm["X_KEY"]`, `obs["KEY_domain"]`, the factors in `obsm["KEY_factors"]`, and
    `members`, `matches`, `factors`, `loadings`, `params` and `notes` in `uns[KEY]`. `options`
    are the fields of `SpaMFGParams`, and `report`.
    """
    run(mdata, "spamfg", key_added, n_domains=n_domains, random_state=random_state, **options)


def single_modality(
    mdata: MuData, modality: str, *, key_added: str | None = None, **options: Any
) -> None:
    """Domains from one modality alone, stored like a run under `key_added` or its name."""
    run(mdata, "single", key_added or f"{modality}_only", modality=modality, **options)


def recluster(
    mdata: MuData, key: str = "multigate", *, n_domains: int | None = None, **options: Any
) -> None:
    """Replace `obs["KEY_domain"]` without training again.

    `clustering`, `refine` and `random_state` stay as they were unless given. With
    `clustering="wnn"`, each spot's modality weights go to `obs["KEY_weight_MODALITY"]`.
    """
    params = DomainParams.recall(stored_run(mdata, key)["params"], n_domains=n_domains, **options)
    store_domains(mdata, key, pipeline.recluster(mdata, key, params))


def denoise(mdata: MuData, key: str = "multigate", *, only: list[str] | None = None) -> None:
    """Write what the embedding explains of the normalised values to `layers["KEY_denoised"]`."""
    kept, _ = stored_embedding(mdata, key)
    names = only or modalities(mdata)
    if sum(mdata[name].n_vars for name in names) * mdata.n_obs > _LARGEST_DENOISED:
        raise SpatialmoError(
            "Denoised layers are limited to a billion values; choose fewer layers."
        )
    denoiser = Denoiser(mdata.obsm[f"X_{key}"], kept)
    for name in names:
        features = FeatureValues(mdata[name], name)
        normalised = features.normalised_columns(features.labels)
        mdata[name].layers[f"{key}_denoised"] = denoiser(normalised)
