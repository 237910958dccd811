"""Redraw the manual's pictures from the real window."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from qtpy.QtCore import QPoint

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "window"))
from driver import Driver

IMAGES = Path(__file__).parent / "images"


def shoot(window, name):
    window.move(QPoint(700, 8))
    picture = Image.fromarray(window.screenshot().astype(np.uint8))
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name}.png", optimize=True)


def main():
    window = Driver(sample="rna-atac")
    state = window.state
    window.wait(lambda: window.jobs.device)
    window.run()
    links = state.links.table.query("called and distance > 25000")
    gene = links["gene"].value_counts().index[0]
    window.type_into(window.dock("Explore").search, gene)
    arc = window.arcs()[links.index[links["gene"] == gene][0]]
    window.click(window.figure_to_screen(arc.points[20]))
    shoot(window, "arcs")

    state.project.forget()
    window.session.actions.open_sample("rna-protein")
    window.finish()
    window.run()
    shoot(window, "domains")

    window.run("spamfg")
    window.click(window.dock("Modules").pages["Pairs"].pairs.viewport(), QPoint(20, 10))
    shoot(window, "modules")

    annotate = window.dock("Annotate")
    window.click(annotate.begin)
    follicles = np.flatnonzero(state.data.mdata.obs["true_domain"] == "region 6")
    state.editor.edit(lambda annotation: annotation.create("Follicle", follicles[::8]))
    window.click(annotate.suggest)
    window.finish()
    window.click(annotate.doubt)
    shoot(window, "annotate")

    quality = window.dock("Quality")
    low, high = quality.depth.limits.getRegion()
    quality.depth.limits.setRegion((low + 0.35 * (high - low), high))
    shoot(window, "quality")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALMO_HOME"] = home
        main()
