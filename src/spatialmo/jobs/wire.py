"""Messages between a job process and its parent. Only these two ever read what is pickled here."""

import pickle
import sys
from typing import IO, Any


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """A MuData does not survive pickling whole, so it travels in parts."""
        mudata = sys.modules.get("mudata")
        if mudata is None or not isinstance(obj, mudata.MuData):
            return NotImplemented
        obsm = {key: value for key, value in obj.obsm.items() if key not in obj.mod}
        return _rebuild, (dict(obj.mod), obj.obs, obsm, dict(obj.obsp), dict(obj.uns))


def _rebuild(layers: dict, obs: Any, obsm: dict, obsp: dict, uns: dict) -> Any:
    from spatialmo.io.assemble import new_section

    mdata = new_section(layers, obsm["spatial"])
    mdata.obs = obs
    mdata.obsm.update(obsm)
    mdata.obsp.update(obsp)
    mdata.uns.update(uns)
    return mdata


def send(stream: IO[bytes], *message: Any) -> None:
    _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(message)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    return pickle.load(stream)
