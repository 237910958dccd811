"""The values behind each paintable item, and the colouring of a panel."""

from typing import assert_never

import numpy as np

from napari_spatialmo.paint.colouring import Colouring, blended, categorical, continuous
from napari_spatialmo.paint.items import (
    CoActivity,
    Column,
    Feature,
    Group,
    Item,
    Latent,
    Painting,
    Total,
)
from napari_spatialmo.state import State
from spatialmo.feature_values import Denoiser
from spatialmo.links.strength import coactivity
from spatialmo.section import VALUE_KINDS
from spatialmo.spamfg.patterns import group_pattern


def _kept(state: State, key: str) -> np.ndarray:
    return state.data.mdata.obs[f"{key}_domain"].cat.codes.to_numpy() >= 0


def _feature_values(state: State, item: Feature) -> tuple[np.ndarray, str]:
    layer = state.data.features[item.modality]
    if state.view.values == "raw":
        return layer.raw(item.name), VALUE_KINDS[layer.kind]
    values = layer.normalised(item.name)
    if state.view.values != "denoised" or state.run is None:
        return values, "normalised"
    kept = _kept(state, state.run)
    if state.run not in state.data.denoisers:
        state.data.denoisers[state.run] = Denoiser(state.data.mdata.obsm[f"X_{state.run}"], kept)
    return np.where(kept, state.data.denoisers[state.run](values), np.nan), "denoised"


def item_values(state: State, item: Item) -> tuple[np.ndarray, str]:
    """A number for each spot, and what the numbers are."""
    section, mdata = state.data, state.data.mdata
    match item:
        case Feature():
            return _feature_values(state, item)
        case Column():
            return section.column(item).to_numpy(np.float32, na_value=np.nan), ""
        case Total(modality):
            return section.features[modality].totals, "as read"
        case Latent(key, number, factor):
            values = mdata.obsm[f"{key}_factors" if factor else f"X_{key}"][:, number - 1]
            return np.where(_kept(state, key), values, np.nan), ""
        case Group(key, modality, number):
            members = mdata.uns[key]["members"]
            names = members["feature"][
                (members["modality"] == modality) & (members["group"] == number)
            ]
            return group_pattern(
                section.features[modality].normalised_columns(names)
            ), "mean z-score"
        case CoActivity(gene, feature):
            levels = (section.local_level(end.modality, end.name) for end in (gene, feature))
            return coactivity(*levels), "local co-activity"
        case _:
            assert_never(item)


def colouring(state: State, painting: Painting) -> Colouring:
    first = painting[0]
    if len(painting) > 1:
        return blended([i.title for i in painting], [item_values(state, i)[0] for i in painting])
    if isinstance(first, Column) and not state.can_blend(first):
        hidden = state.view.hidden if first == state.legend_column else frozenset()
        return categorical(first.title, state.data.column(first), state.colours(first), hidden)
    return continuous(first.title, *item_values(state, first))
