"""How much hand work suggestions save, and how quick editing is. Writes docs/images/strokes.png."""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from sklearn.neighbors import KNeighborsClassifier

import spatialmo
from common import DATA, ari, files, mean_and_spread, print_table, true_domains
from spatialmo.annotation import Annotation
from spatialmo.annotation.suggest import regions, spot_space, suggest

STROKES = 30


def few_labels():
    """ARI on the other 95% of the lymph node: ours, and the nearest labelled spot's."""
    folder = DATA / "lymph_node_protein"
    mdata = spatialmo.read(folder)
    truth = (
        pd.read_csv(folder / "annotation.csv", index_col=0).iloc[:, 0][mdata.obs_names].to_numpy()
    )
    space, scores = spot_space(mdata), []
    for draw in range(5):
        given = np.random.default_rng(draw).permutation(mdata.n_obs) < round(0.05 * mdata.n_obs)
        annotation = Annotation.start(mdata, f"draw {draw}", labels=pd.Series(truth).where(given))
        nearest = KNeighborsClassifier(1).fit(space.positions[given], truth[given])
        answers = suggest(annotation, space).labels, nearest.predict(space.positions)
        scores.append([ari(truth[~given], labels[~given]) for labels in answers])
    return np.array(scores).T


def trained_embryo(seed):
    mdata = spatialmo.read(*files("embryo_dbit"))
    spatialmo.tl.multigate(mdata, n_domains=13, random_state=seed)
    return mdata


def stroke_curves(mdata, name="strokes"):
    """A simulated user dabs the largest wrong region, seeing the suggestion. The same dabs are
    scored with and without it."""
    truth = pd.factorize(true_domains("embryo_dbit", mdata.obs_names))[0]
    annotation, space = (
        Annotation.start(mdata, name, run="multigate"),
        spot_space(mdata, "multigate"),
    )
    overlap = pd.crosstab(truth, annotation.labels).to_numpy()
    wanted = linear_sum_assignment(overlap, maximize=True)[1][truth]
    positions, shown = mdata.obsm["spatial"], annotation.labels
    curves = [[ari(truth, shown)] * 2]
    for _ in range(STROKES):
        wrong = shown != wanted
        region = regions(space.neighbours, np.where(wrong, wanted, -1))
        worst = np.flatnonzero(region == np.bincount(region, wrong).argmax())
        centre = worst[np.linalg.norm(positions[worst] - positions[worst].mean(0), axis=1).argmin()]
        dab = (np.linalg.norm(positions - positions[centre], axis=1) <= 2) & (
            wanted == wanted[centre]
        )
        annotation.assign(dab, annotation.domains[wanted[centre]].name)
        shown = suggest(annotation, space).labels
        curves.append([ari(truth, shown), ari(truth, annotation.labels)])
    return np.array(curves).T


def suggestion_seconds():
    from spatialmo.simulate import simulate

    mdata = simulate(("rna", "protein"), side=317, n_genes=300, depth=0.3)
    given = np.random.default_rng(0).random(mdata.n_obs) < 0.02
    annotation = Annotation.start(mdata, labels=mdata.obs["true_domain"].where(given))
    started = time.perf_counter()
    space = spot_space(mdata)
    prepared = time.perf_counter()
    suggest(annotation, space)
    return prepared - started, time.perf_counter() - prepared


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    ours, by_position = few_labels()
    spread, alone = np.mean([stroke_curves(trained_embryo(seed)) for seed in range(5)], axis=0)
    once, each = suggestion_seconds()
    results = {
        "Lymph node, 5% labelled: ARI": mean_and_spread(ours),
        "The same from position alone": mean_and_spread(by_position),
        **{
            f"embryo_dbit, {n} strokes: with / without Suggest": f"{spread[n]:.2f} / {alone[n]:.2f}"
            for n in (0, 10, 30)
        },
        "100,000 spots: seconds for a suggestion": f"{each:.2f}",
        "100,000 spots: seconds for the PCA before the first": f"{once:.2f}",
    }
    print_table([{"Measure": name, "Result": value} for name, value in results.items()])

    figure = Figure(figsize=(5, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(spread, color="#0072B2", label="strokes + Suggest")
    axes.plot(alone, color="#E69F00", label="the same strokes alone")
    axes.set(xlabel="Simulated strokes", ylabel="ARI", title="embryo_dbit, mean of five runs")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "strokes.png", dpi=120)
