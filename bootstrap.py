"""Set up a private environment in .venv, then open the app or run the tests.

python3 bootstrap.py app [INPUT...]     the window, on a sample if no input is given
python3 bootstrap.py test [PYTEST ARGS]
python3 bootstrap.py lint
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"
QT_LIBRARIES = """libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libdbus-1-3 libfontconfig1
    fonts-dejavu-core libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
    libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xinerama0"""
TEST_PROGRAMS = "xvfb xdotool git"


def run(*command: object, cwd: Path = ROOT) -> None:
    if code := subprocess.call([str(word) for word in command], cwd=cwd):
        sys.exit(code)


def is_installed(package: str) -> bool:
    query = ["dpkg-query", "-W", "-f", "${Status}\n", package, f"{package}t64"]
    return "ok installed" in subprocess.run(query, capture_output=True, text=True).stdout


def install_system_packages(packages: list[str]) -> None:
    """Debian and Ubuntu only. Windows and macOS need none; docs/install.md covers the rest."""
    if not shutil.which("apt-get"):
        return
    if missing := [package for package in packages if not is_installed(package)]:
        print("Installing system packages:", *missing, flush=True)
        apt = ["sudo"] * (os.geteuid() != 0) + ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        run(*apt, "update", "-qq")
        run(*apt, "install", "-y", "-qq", "--no-install-recommends", *missing)


def install_project() -> None:
    stamp = VENV / "installed-from"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing napari-spatialmo into .venv; this takes a few minutes, once.", flush=True)
    if sys.executable == "/usr/bin/python3":
        install_system_packages(["python3-venv"])
    run(sys.executable, "-m", "venv", VENV)
    pip = (PYTHON, "-m", "pip", "install", "--quiet")
    if subprocess.call([PYTHON, "-c", "import torch"], stderr=subprocess.DEVNULL):
        run(*pip, TORCH)  # a torch that the user chose, such as a CUDA build, is kept
    run(*pip, "--editable", ".[qt,dev]")
    stamp.write_text(wanted)


def main() -> None:
    task, *rest = sys.argv[1:] or [""]
    if task not in ("app", "test", "lint"):
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("napari-spatialmo needs Python 3.11 or newer.")
    install_system_packages(QT_LIBRARIES.split() + TEST_PROGRAMS.split() * (task == "test"))
    install_project()
    if task == "app":
        run(PYTHON, "-m", "spatialmo", "view", *rest or ["--sample", "rna-atac"], cwd=Path.cwd())
    elif task == "test":
        run(PYTHON, "-m", "pytest", *rest or ["-n", "2", "--dist", "loadfile"])
    else:
        run(PYTHON, "-m", "ruff", "check", ".")
        run(PYTHON, "-m", "ruff", "format", "--check", ".")
        run(PYTHON, "-m", "mypy")


if __name__ == "__main__":
    main()
