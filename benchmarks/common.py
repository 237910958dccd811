"""The data sets, and how results are printed."""

import argparse
import os
import platform
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

DATA = Path(os.environ.get("SPATIALMO_DATA", Path(__file__).parents[2] / "shared" / "data"))
SECTIONS = {
    "planted_atac": ("rna", "atac"),
    "triplet_sim": ("rna", "protein"),
    "embryo_dbit": ("rna", "protein"),
}


def files(name, modalities=None):
    return [DATA / name / f"{modality}.h5ad" for modality in modalities or SECTIONS[name]]


def true_domains(name, barcodes):
    answers = pd.read_csv(DATA / name / "domains.csv", dtype=str).set_index("barcode")
    return answers["domain"][barcodes].to_numpy()


def ari(truth, labels):
    return adjusted_rand_score(pd.factorize(np.asarray(truth))[0], pd.factorize(labels)[0])


def peak_gigabytes(pid="self"):
    """Linux only. getrusage would report the parent's peak if that was higher."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1e6


def seeds_option(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=5)
    return parser


def mean_and_spread(values):
    return f"{np.mean(values):.3f} ± {np.std(values):.3f}"


def print_table(rows):
    """A Markdown table from a list of dicts."""
    table = pd.DataFrame(rows).fillna("")
    print("", "| " + " | ".join(table.columns) + " |", "|" + "---|" * table.shape[1], sep="\n")
    for row in table.itertuples(index=False):
        print("| " + " | ".join(map(str, row)) + " |")
    print(f"\n{platform.machine()}, {os.cpu_count()} cores", flush=True)
