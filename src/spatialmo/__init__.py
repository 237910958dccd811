"""Spatial multi-omics integration. Start with `read`, then the tools in `tl`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spatialmo.errors import SpatialmoError

if TYPE_CHECKING:
    from spatialmo import tl
    from spatialmo.io.read import read
    from spatialmo.io.write import write
    from spatialmo.samples import sample

__all__ = ["SpatialmoError", "read", "sample", "tl", "write"]

_HOMES = {"read": "io.read", "write": "io.write", "sample": "samples"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the model imports on a node that has only torch and SciPy.
    if name == "tl":
        return import_module("spatialmo.tl")
    if name in _HOMES:
        return getattr(import_module(f"spatialmo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'spatialmo' has no attribute '{name}'")
