import os
import time
from pathlib import Path

import pandas as pd
import psutil
from sklearn.metrics import adjusted_rand_score

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sample_data"
SHARED = Path(os.environ.get("SPATIALMO_DATA", ROOT.parent / "shared" / "data"))


def ari(first, second):
    return adjusted_rand_score(*(pd.factorize(pd.Series(labels))[0] for labels in (first, second)))


def saved(adata, path):
    adata.write_h5ad(path)
    return path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
