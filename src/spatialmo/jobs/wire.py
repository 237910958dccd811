"""Messages between our own processes. What is pickled here is never a file."""

import io
import pickle
import sys
from typing import IO, Any

_MAPPINGS = ("obsm", "varm", "obsp", "varp", "layers", "uns")


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """A MuData and its modalities hold weak references, so they travel in parts."""
        anndata, mudata = sys.modules.get("anndata"), sys.modules.get("mudata")
        if anndata and isinstance(obj, anndata.AnnData):
            parts = {name: getattr(obj, name) for name in ("X", "obs", "var")}
            parts |= {name: dict(getattr(obj, name)) for name in _MAPPINGS}
            if (raw := obj.raw) is not None:
                parts["raw"] = {"X": raw.X, "var": raw.var, "varm": dict(raw.varm)}
            return _rebuild_layer, (parts,)
        if not (mudata and isinstance(obj, mudata.MuData)):
            return NotImplemented
        return frozen(obj).__reduce__()


class Frozen:
    """A MuData's parts at one moment, sharing its arrays. It arrives as a MuData."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, self._parts


def frozen(mdata: Any) -> Any:
    obsm = {key: value for key, value in mdata.obsm.items() if key not in mdata.mod}
    return Frozen(
        dict(mdata.mod), mdata.obs.copy(), obsm, dict(mdata.obsp), _outline(dict(mdata.uns))
    )


def _outline(value: Any) -> Any:
    """Copies dicts and lists, which get changed in place, but not the arrays and tables in them."""
    if isinstance(value, dict):
        return {key: _outline(inner) for key, inner in value.items()}
    return list(value) if isinstance(value, list) else value


def _rebuild_layer(parts: dict) -> Any:
    from anndata import AnnData

    from spatialmo.io.hdf5 import quiet_names

    with quiet_names():
        return AnnData(**parts)


def _rebuild(layers: dict, obs: Any, obsm: dict, obsp: dict, uns: dict) -> Any:
    from spatialmo.io.assemble import new_section

    mdata = new_section(layers, obsm["spatial"])
    mdata.obs = obs
    mdata.obsm.update(obsm)
    mdata.obsp.update(obsp)
    mdata.uns.update(uns)
    return mdata


class Packed:
    """What `packed` gave, to pass on unopened. It arrives as the object."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._content,)


def packed(content: Any) -> bytes:
    _Pickler(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(content)
    return stream.getvalue()


def send(stream: IO[bytes], *message: Any) -> None:
    _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(message)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    return pickle.load(stream)
