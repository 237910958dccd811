"""Writing a file whole or not at all."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from spatialmo.errors import SpatialmoError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place once it is safely on disk."""
    temporary = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        for left in path.parent.glob(
            f".{glob.escape(path.stem)}.*.partial{glob.escape(path.suffix)}"
        ):
            owner = left.name.removeprefix(f".{path.stem}.").partition(".")[0]
            if owner.isdigit() and not psutil.pid_exists(int(owner)):  # from a killed save
                left.unlink()
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise SpatialmoError(
            f"{path.name} could not be saved in {path.parent}: {cause}."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def refuse_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that was read, whether named itself or by its folder."""
    files = (file for source in inputs for file in (source, *source.glob("*.h5*")))
    if path.exists() and any(file.exists() and path.samefile(file) for file in files):
        raise SpatialmoError(f"{path.name} is an input and is never altered; choose another name.")
