"""A simulated section of 100,000 spots through the command line and the window. Needs a display."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mudata

import spatialmo
from common import ari, print_table
from spatialmo.simulate import simulate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "window"))
from driver import Driver, pause


def command_line(path, method):
    out = path.with_name(f"{method}.h5mu")
    words = ["run", path, "--method", method, "--domains", "8", "--out", out]
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "spatialmo", *words], stdout=subprocess.DEVNULL)
    usage = os.wait4(child.pid, 0)[2]
    seconds, obs = time.perf_counter() - started, mudata.read_h5mu(out).obs
    return {
        "": f"`spatialmo run --method {method}`",
        "Seconds": f"{seconds:.0f}",
        "Peak GB": f"{usage.ru_maxrss / 1e6:.1f}",
        "ARI (one seed)": f"{ari(obs['true_domain'], obs[f'{method}_domain']):.2f}",
    }


def in_window(window, title, start):
    started = last = time.perf_counter()
    stall = 0
    start()
    while window.jobs.current is not None:
        pause(5)
        stall, last = max(stall, time.perf_counter() - last), time.perf_counter()
    return {
        "": title,
        "Seconds": f"{last - started:.0f}",
        "Longest stall, ms": f"{1000 * stall:.0f}",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPATIALMO_HOME"], path = scratch, Path(scratch) / "large.h5mu"
        spatialmo.write(simulate(("rna", "protein"), side=317, n_genes=3000, depth=0.2), path)
        rows = [command_line(path, method) for method in ("multigate", "spamfg")]
        window = Driver()
        window.wait(lambda: window.jobs.device)
        actions, train = window.session.actions, window.dock("Train")
        train.domains.setValue(8)
        rows.append(in_window(window, "Window: open", lambda: actions.open([(None, path)])))
        rows.append(in_window(window, "Window: run MultiGATE", train.run.click))
        rows.append(
            in_window(window, "Window: save", lambda: actions.save(path.with_name("p.h5mu")))
        )
        window.close()
    print_table(rows)
