"""Every run as a dot."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from taskorder.orderers import RANDOM
from taskorder.report.cases import CaseResults
from taskorder.report.style import GREY, PALETTE, shorten
from taskorder.report.units import Units

_NAMED = 24  # the most orders that are all named
_LETTERS = 46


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
