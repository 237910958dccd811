"""Counting 50 million simulated fragments into 100,000 peaks, beside SnapATAC2."""

import argparse
import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from common import print_table

CHROMOSOMES, LENGTH, PEAKS = 20, 100_000_000, 5000

TIMED = """
import sys, time
folder = sys.argv[1]
{setup}
started = time.perf_counter()
counts = {count}
peak = int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1e6
print(time.perf_counter() - started, peak, counts.shape[1], counts.X.sum(dtype=float))
"""
OURS = "import spatialmo; read = spatialmo.read"
FILES = "folder + '/fragments.tsv.gz', folder + '/positions.csv'"
SNAPATAC2 = f"""snap.pp.make_peak_matrix(
    snap.pp.import_fragments(folder + '/fragments.tsv.gz', sorted_by_barcode=False,
        chrom_sizes={{f'chr{{n + 1}}': {LENGTH} for n in range({CHROMOSOMES})}},
        min_num_fragments=0),
    peak_file=folder + '/peaks.bed', counting_strategy='insertion')"""


def write_files(folder, count):
    rng = np.random.default_rng(0)
    barcodes = ["".join(bases) + "-1" for bases in rng.choice(list("ACGT"), (10_000, 16))]
    x, y = np.divmod(np.arange(10_000), 100)
    pd.DataFrame({"barcode": barcodes, "x": x, "y": y}).to_csv(
        folder / "positions.csv", index=False
    )
    centres = np.arange(1, PEAKS + 1) * (LENGTH // (PEAKS + 1))
    lines = (f"chr{n + 1}\t{c - 250}\t{c + 250}\n" for n in range(CHROMOSOMES) for c in centres)
    (folder / "peaks.bed").write_text("".join(lines))
    each, plain = (
        count // CHROMOSOMES,
        pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"),
    )
    with gzip.open(folder / "fragments.tsv.gz", "wb", 1) as stream:
        for number in range(CHROMOSOMES):
            in_peak = rng.choice(centres, each) + rng.integers(-200, 100, each)
            start = np.sort(
                np.where(rng.random(each) < 0.4, in_peak, rng.integers(LENGTH - 1000, size=each))
            )
            columns = {
                "chrom": pa.repeat(f"chr{number + 1}", each),
                "start": start,
                "end": start + rng.integers(50, 300, each),
                "barcode": pa.array(barcodes).take(rng.integers(10_000, size=each)),
                "reads": np.ones(each, int),
            }
            pyarrow.csv.write_csv(pa.table(columns), buffer := pa.BufferOutputStream(), plain)
            stream.write(buffer.getvalue())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", help="the Python of an environment that has snapatac2")
    parser.add_argument("--fragments", type=int, default=50_000_000)
    arguments, rows = parser.parse_args(), []
    runs = {
        "Into given peaks": (sys.executable, OURS, f"read({FILES}, folder + '/peaks.bed')['atac']"),
        "Into peaks found from the data": (sys.executable, OURS, f"read({FILES})['atac']"),
        "SnapATAC2, into given peaks": (
            arguments.peer_python,
            "import snapatac2 as snap",
            SNAPATAC2,
        ),
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), arguments.fragments)
        for title, (python, setup, count) in runs.items():
            code = TIMED.format(setup=setup, count=count)
            printed = subprocess.check_output([python, "-c", code, scratch], text=True)
            seconds, gigabytes, peaks, total = map(float, printed.split()[-4:])
            rows.append({"": title, "Seconds": f"{seconds:.0f}", "Peak GB": f"{gigabytes:.1f}"})
            rows[-1] |= {"Peaks": f"{peaks:,.0f}", "Cut sites counted": f"{total:,.0f}"}
    print_table(rows)
