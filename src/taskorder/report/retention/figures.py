"""The landscape of orders, and the matrices of scores."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from taskorder.core.arrays import Floats
from taskorder.core.objective import Objective
from taskorder.orderers import BEST_AND_WORST, RANDOM
from taskorder.report.cases import CaseResults, label, roles
from taskorder.report.style import WIDTH, looks, panels, shorten, task_labels, width
from taskorder.report.units import Units

_HILL = 3.5  # the histogram's height, in rows of orderers
_NAMED, _NUMBERED = 25, 6  # the most tasks for which a matrix shows their names, and its numbers
_BESIDE = 16  # with longer names, matrices stand one below the other


def landscape(wanted: list[CaseResults]) -> Figure:
    """A data set's panels have the same axis. With two data sets, each gets a column."""
    results = wanted[0].results
    if len({case.dataset for case in wanted}) == 2:
        wanted = sorted(wanted, key=lambda case: results.provenance["config"]["learners"].index(case.learner))
    known = roles(results)
    figure, axes = panels([case.title for case in wanted], columns=2, height=1.1 + 0.125 * len(known), letters=64)
    for ax, case in zip(axes, wanted, strict=True):
        units, gains = Units.of(case), _around_the_mean(case.rows("landscape"))
        every, summary = (frame[frame.dataset == case.dataset] for frame in (results.landscape, results.summary))
        reach = np.nan_to_num([*_around_the_mean(every), *summary.gain_low, *summary.gain_high, *summary.gain])
        ax.update_datalim([(units.scale * end, 0) for end in (reach.min(), reach.max())])
        rows = case.rows("summary").query("role != 'baseline'").sort_values("gain", ascending=False, kind="stable")
        if len(gains):
            counts, edges = np.histogram((units.scale * gains).round(9), bins=30)
            ax.stairs(_HILL * counts / counts.max(), edges, fill=True, color="#cccccc")
        for place, row in enumerate(rows.itertuples(), 1):
            look = looks(known)[row.orderer]
            ax.plot(units.scale * np.array([row.gain_low, row.gain_high]), [-place] * 2, color=look["color"])
            ax.plot(units.scale * row.gain, -place, "s" if row.role == "peeks" else "o", color=look["color"], ms=4)
        names = [shorten(label(row.orderer, row.role), 26) for row in rows.itertuples()]
        ax.set_yticks(-np.arange(1, len(rows) + 1), names, fontsize=7)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="y", color="#eeeeee")
        ax.axvline(0, color="black", linewidth=0.6)
        ax.spines.left.set_visible(False)
        ax.set(ylim=(-len(rows) - 0.7, _HILL + 0.2 if len(gains) else 0), axisbelow=True)
        ax.set_xlabel(f"{units.gained[0].upper()}{units.gained[1:]}\nover the mean order")
        ax.xaxis.set_major_locator(MaxNLocator(5))
    return figure


def _around_the_mean(orders: Any) -> Any:
    return orders.retained - orders.groupby(["learner", "split", "repeat"]).retained.transform("mean")


def matrices(wanted: list[CaseResults]) -> Figure:
    """For each case, one run of the worst order, of Random, and of the orderer that leads."""
    names = {name for case in wanted for order in case.rows("matrices").order if len(order) <= _NAMED for name in order}
    long = max(map(width, task_labels(names)), default=0) > _BESIDE
    stacked = long or len(wanted) == 1  # so that a lone case can be read on a phone
    tall = (1.9 if wanted[0].verdicts.runs else 2.7) if stacked else 1
    heights = [(0.8 + 0.13 * min(max(case.about["tasks"], 5), _NAMED)) * tall for case in wanted]
    figure = Figure(figsize=(WIDTH if long or wanted[1:] else 0.45 * WIDTH, sum(heights)), layout="constrained")
    for part, case in zip(
        figure.subfigures(len(wanted), squeeze=False, height_ratios=heights).flat, wanted, strict=True
    ):
        runs = _extreme_runs(case) if case.verdicts.runs else _typical_runs(case)
        shown = list(runs.index)
        units = Units.of(case)
        objective = Objective.from_provenance(case.about)
        divisors = np.array([[[objective.divisor(task)] for task in order] for order in runs.order])
        scores = np.array([np.stack(runs.matrix[name])[1:].T for name in shown]) / divisors
        part.suptitle(shorten(case.title, int(12.5 * figure.get_figwidth())), x=0.01, ha="left", fontsize=9)
        axes = part.subplots(*((len(shown), 1) if stacked else (1, len(shown))), squeeze=False).ravel()
        for ax, name, matrix, divisor in zip(axes, shown, scores, divisors, strict=True):
            _matrix(ax, units, runs.loc[name], matrix, divisor[:, 0], (np.nanmin(scores), np.nanmax(scores)))
        if case.about["tasks"] > _NUMBERED:
            ticks = FuncFormatter(lambda score, _, shown=units.shown: f"{shown(score) + 0:g}")
            part.colorbar(axes[0].images[0], ax=axes, label=units.heading, format=ticks)
    return figure


def _typical_runs(case: CaseResults) -> Any:
    """Those of the split and repeat where the leading one is ahead of Random by its median."""
    runs = case.rows("matrices").set_index(["split", "repeat"]).sort_index()
    lead = next(iter(case.ranked.orderer), RANDOM)
    gains = (runs[runs.orderer == lead].retained - runs[runs.orderer == RANDOM].retained).sort_values(kind="stable")
    runs = runs.loc[[gains.index[len(gains) // 2]]].set_index("orderer")
    return runs.loc[[name for name in (BEST_AND_WORST[1], RANDOM, *case.ranked.orderer[:1]) if name in runs.index]]


def _extreme_runs(case: CaseResults) -> Any:
    """Return the worst of all the few runs, and the winner or else the best."""
    runs = case.rows("landscape").reset_index(drop=True)
    worst = runs.retained.idxmin()
    best = runs.retained.idxmax()
    names = {worst: "worst run", best: "best run"}
    if winner := case.about.get("winner"):
        other = best if winner["orderer"] in case.verdicts.reversed else worst
        won = (runs.order.map(tuple) == tuple(winner["order"])).idxmax()  # the first seed's runs come first
        names = {other: names[other], won: winner["orderer"]}
    return runs.loc[list(names)].rename(index=names).drop_duplicates("retained", keep="last")


def _matrix(ax: Axes, units: Units, run: Any, scores: Floats, scales: Floats, limits: tuple[float, float]) -> None:
    """Draw a row for each task, as they were learned. Scores from before a task was learned are pale.

    `scores` are divided by the tasks' `scales`. They give the colours, while the numbers are the user's own.
    """
    count, learned = len(scores), np.tri(len(scores), dtype=bool).T
    extent = (0.5, count + 0.5, count - 0.5, -0.5)
    image = ax.imshow(scores, colormaps["cividis"], aspect="auto", interpolation="nearest", extent=extent)
    image.set(clim=limits, alpha=np.where(learned, 1, 0.25))
    if count <= _NUMBERED:
        for (task, step), score in np.ndenumerate(scores):
            scale = scales.item(task)
            places = max(0, units.places - 2 - round(math.log10(abs(scale))))
            text = "" if np.isnan(score) else f"{units.shown(score * scale):.{places}f}"
            dark = learned[task, step] and score < limits[0] + 0.55 * (limits[1] - limits[0])
            ax.text(step + 1, task, text, ha="center", va="center", fontsize=6, color="white" if dark else "black")
    names = task_labels(run["order"]) if count <= _NAMED else []
    ax.set_yticks(range(len(names)), names, fontsize=6.5)
    ax.xaxis.set_major_locator(MaxNLocator(_NUMBERED, integer=True))
    ax.tick_params(length=0, labelsize=6.5, pad=2)
    ax.spines[:].set_visible(False)
    ax.set_xlabel("Tasks learned", fontsize=7, labelpad=1)
    ax.set_title(f"{shorten(run.name, 24)}: {units.phrase(run.retained)}", fontsize=7.5, pad=3)
