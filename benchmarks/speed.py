"""Time and peak memory beside SpatialGlue and the authors' MultiGATE, each in a fresh process."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import SECTIONS, files, print_table

NAMES = {
    "spatialglue": "SpatialGlue",
    "authors": "Authors' MultiGATE",
    "multigate": "MultiGATE",
    "spamfg": "SpaMFG",
}


def measure(python, tool, section):
    command = [python, str(Path(__file__).with_name("one_run.py")), tool, section]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return json.loads(done.stdout.splitlines()[-1])


def whole_command(method, section):
    """Seconds for `spatialmo run`, with start-up, reading and writing."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "spatialmo", "run", *files(section), "--method", method]
        started = time.perf_counter()
        subprocess.run([*command, "--out", f"{folder}/out.h5mu"], check=True, capture_output=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", help="the Python of an environment that has the peers")
    peer_python = parser.parse_args().peer_python
    rows = []
    for section in SECTIONS:
        peers = ["spatialglue"] + ["authors"] * (section == "embryo_dbit")
        results = {tool: measure(peer_python, tool, section) for tool in peers}
        results |= {
            tool: measure(sys.executable, tool, section) for tool in ("multigate", "spamfg")
        }
        for tool, result in results.items():
            row = {"Section": section, "Tool": NAMES[tool], "Seconds": f"{result['seconds']:.1f}"}
            row |= {"Peak GB": f"{result['gb']:.2f}", "ARI (one seed)": f"{result['ari']:.2f}"}
            if tool not in peers:
                for peer in peers:
                    ratio = results[peer]["seconds"] / result["seconds"]
                    row[f"Faster than {NAMES[peer]}"] = f"{ratio:.0f}×"
                row["Whole CLI command, seconds"] = f"{whole_command(tool, section):.1f}"
            rows.append(row)
    print_table(rows)
