"""Saving a section with its runs."""

from pathlib import Path

from mudata import MuData

from spatialmo.io.atomic import replacing
from spatialmo.io.hdf5 import quiet_names
from spatialmo.section import FORMAT, facts


def write(mdata: MuData, path: str | Path, *, written_by: str = "python") -> None:
    """Save as a plain `.h5mu`. A file already at `path` stays whole if saving fails."""
    facts(mdata).update(format=FORMAT, written_by=written_by)
    with replacing(Path(path)) as temporary, quiet_names():
        mdata.write_h5mu(temporary)
