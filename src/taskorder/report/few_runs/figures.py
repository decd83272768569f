"""The figures of few runs: every run as a dot, and what learning one task does to another."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from taskorder.orderers import RANDOM
from taskorder.report.cases import CaseResults
from taskorder.report.style import GREY, PALETTE, shorten, task_labels, width
from taskorder.report.tables import decimals, number
from taskorder.report.units import Units

_NAMED = 24  # the most orders that are all named
_LETTERS = 46
MAX_TASKS_NUMBERED = 12
INCHES_FOR_A_LETTER = 0.06


def orders(wanted: list[CaseResults]) -> Figure:
    """A row for each order, from the best. All learners have the same axis."""
    heights = [0.75 + 0.19 * min(case.verdicts.orders or 1, _NAMED) for case in wanted]
    figure = Figure(figsize=(4.9, sum(heights)), layout="constrained")
    for part, case in zip(
        figure.subfigures(len(wanted), squeeze=False, height_ratios=heights).flat, wanted, strict=True
    ):
        ax, units, runs = part.subplots(), Units.of(case), case.rows("landscape")
        picked = case.rows("matrices").query("orderer != @RANDOM", local_dict={"RANDOM": RANDOM})
        whose = picked.groupby(picked.order.map(tuple)).orderer.unique().to_dict()
        by_order = sorted(runs.groupby(runs.order.map(tuple)).retained, key=lambda pair: -pair[1].mean())
        labels, every = {}, case.results.landscape.retained.map(units.shown)
        for place, (order, scores) in enumerate(by_order):
            colour = PALETTE[0] if order in whose else GREY
            ax.plot(scores.map(units.shown), [place] * len(scores), "o-", color=colour, alpha=0.8, linewidth=0.6)
            if order in whose or len(by_order) <= _NAMED or (not whose and place in (0, len(by_order) - 1)):
                names = order if len(order) <= 6 else (*order[:2], "…", *order[-3:])
                labels[place] = " > ".join(shorten(name, _LETTERS // min(5, len(names))) for name in names)
            if order in whose:
                text, end = shorten(", ".join(whose[order]), 30), units.shown(scores.mean())
                side = "left" if 2 * end < every.min() + every.max() else "right"
                ax.annotate(text, (end, place), (0, 3), textcoords="offset points", color=colour, size=6, ha=side)
        ax.update_datalim([(every.min(), 0), (every.max(), 0)])
        ax.set_yticks(list(labels), list(labels.values()), fontsize=6.5)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="y", color="#eeeeee")
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.margins(x=0.15)
        edge = max(0.7, len(by_order) / 25)
        ax.set(ylim=(len(by_order) - 1 + edge, -edge), xlabel=f"Retained {units.heading}", axisbelow=True)
        part.suptitle(shorten(case.title, 60), x=0.01, ha="left", fontsize=9)
    return figure


def harm(case: CaseResults) -> Figure:
    """Draw a row for each task that is scored, and a column for each that is learned."""
    tasks = list(case.about["labels"])
    learned = [task for task in tasks if task in case.about["winner"]["order"]]
    changes = np.full((len(tasks), len(learned)), np.nan)
    for effect in case.about["effects"]:
        changes[tasks.index(effect["on"]), learned.index(effect["learned"])] = effect["change"]
    largest = np.nanmax(np.abs(changes)) or 1

    labels = task_labels(tasks)
    margin = 0.6 + INCHES_FOR_A_LETTER * max(map(width, labels))
    is_numbered = len(tasks) <= MAX_TASKS_NUMBERED
    cell = (0.55, 0.32) if is_numbered else (0.2, 0.16)
    size = (margin + max(2, cell[0] * len(learned)), 0.6 * margin + max(1, cell[1] * len(tasks)))
    figure = Figure(figsize=size, layout="constrained")
    ax = figure.subplots()
    colours = colormaps["RdBu"].with_extremes(bad="#cccccc")
    image = ax.imshow(changes, colours, aspect="auto", interpolation="nearest", vmin=-largest, vmax=largest)
    ax.set_xticks(range(len(learned)), task_labels(learned), rotation=30, ha="left", rotation_mode="anchor")
    ax.set_yticks(range(len(tasks)), labels)
    ax.set(xlabel="While this task was learned", ylabel="This task changed")
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.tick_params(length=0, labelsize=7)
    ax.spines[:].set_visible(False)
    if not is_numbered:
        figure.colorbar(image)
        return figure
    for (row, column), change in np.ndenumerate(changes):
        if np.isfinite(change):
            colour = "white" if abs(change) > 0.6 * largest else "black"
            text = number(change, f"+.{decimals(largest, 2)}f")
            ax.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
    return figure
