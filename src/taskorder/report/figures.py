"""The benchmark's figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from taskorder.ella.cell import power
from taskorder.report.style import blank, legend, looks, panels, shorten
from taskorder.results import Results

_SQUEEZE = 25  # below 0, Figure 1's axis turns logarithmic at about this many points


def _panels(results: Results, frame: pd.DataFrame, **layout: Any) -> tuple[Figure, list[tuple[Axes, Any, str]]]:
    """A panel for each data set that ran, with its rows of the frame."""
    names = list(results.provenance["datasets"])
    figure, axes = panels([results.provenance["titles"][name] for name in names], **layout)
    return figure, [(ax, frame[frame.dataset == name], name) for ax, name in zip(axes, names, strict=True)]


def _lines(results: Results, rows: pd.DataFrame) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    for name, look in looks(results.provenance["config"]["orderers"]).items():
        yield name, rows[rows.orderer == name], look | {"gid": "oracle (peeks)" if name == "oracle" else name}


def _metric(results: Results, dataset: str) -> str:
    return results.provenance["datasets"][dataset]["metric"]


def figure1(results: Results) -> Figure:
    figure, parts = _panels(results, results.levels, height=2.6)
    for ax, rows, dataset in parts:
        if rows.empty:
            note = results.summary[results.summary.dataset == dataset].note.iloc[0]
            blank(ax, note.partition(",")[0] + ".")
            continue
        for name, line, look in _lines(results, rows):
            ax.plot(line.level, line.saving, markevery=3, **look)
            if name != "oracle":
                ax.fill_between(line.level, line.low, line.high, color=look["color"], alpha=0.09, linewidth=0)
        ax.set_yscale("function", functions=(_squeeze, _unsqueeze))
        ax.set_yticks([-3000, -1000, -300, -100, -50, -20, 0, 25, 50, 75, 100])
        ax.set(ylim=(min(-25, 1.15 * rows.saving.min()), 100), xlabel=f"Level ({_metric(results, dataset)})")
        narrow = np.ptp(rows.level) < 0.01 * rows.level.abs().max()  # its labels are long
        ax.xaxis.set_major_locator(MaxNLocator(2 if narrow else 4))
        ax.ticklabel_format(axis="x", useOffset=False)
        ax.set_axisbelow(True)
        ax.grid(axis="y", color="#eeeeee")
        if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_ylabel("% less tasks required")
    legend(figure)
    return figure


def _squeeze(y: Any) -> Any:
    return np.maximum(y, 0) - _SQUEEZE * np.log1p(np.maximum(-y, 0) / _SQUEEZE)


def _unsqueeze(y: Any) -> Any:
    return np.maximum(y, 0) - _SQUEEZE * np.expm1(np.clip(-y, 0, 1000) / _SQUEEZE)


def curves(results: Results) -> Figure:
    figure, parts = _panels(results, results.bands, height=2.6)
    for ax, rows, dataset in parts:
        for name, line, look in _lines(results, rows):
            marks = np.unique(np.geomspace(1, len(line), 6).astype(int)) - 1
            ax.plot(line.step, line.performance, markevery=marks.tolist(), **look)
            if name != "oracle":
                ax.fill_between(line.step, line.low, line.high, color=look["color"], alpha=0.09, linewidth=0)
        alone = results.summary[results.summary.dataset == dataset].single_task.iloc[0]
        ax.axhline(alone, color="#555555", linestyle=(0, (6, 3)), linewidth=0.8, gid="each task alone")
        ticks = [t for t in (1, 2, 5, 10, 20, 50, 100, 300, 1000, 10_000) if t <= rows.step.max()]
        ax.set(xscale="log", xlabel="Tasks learned", ylabel=_metric(results, dataset))
        ax.set_xticks(ticks, [str(tick) for tick in ticks])
        ax.set_xticks([], minor=True)
    legend(figure)
    return figure


def spread(results: Results) -> Figure:
    figure, parts = _panels(results, results.spread, height=2.1)
    for ax, rows, dataset in parts:
        ax.hist(rows.deviation.round(12), bins=20, color="#cccccc")
        summary, top = results.summary[results.summary.dataset == dataset], ax.get_ylim()[1]
        for i, (name, row, look) in enumerate(_lines(results, summary)):
            if name != "random":
                height = top * (1 - i / len(summary))
                ax.plot(row.difference, [height], look["marker"] or "*", color=look["color"], gid=look["gid"], ms=5)
        ax.axvline(0, color="black", linewidth=0.6)
        ax.set(xlabel=f"Mean {_metric(results, dataset)}, from Random's", ylabel="Random orders")
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    legend(figure)
    return figure


def picks(results: Results) -> Figure:
    orderers = results.provenance["config"]["orderers"]
    figure, parts = _panels(results, results.picks, columns=1, height=0.75 + 0.13 * len(orderers))
    for ax, rows, _ in parts:
        table = rows.pivot(index="orderer", columns="task", values="place").loc[orderers]
        lead = "lookahead" if "lookahead" in orderers else orderers[-1]
        table = table[table.loc[lead].sort_values().index]
        image = ax.imshow(table, aspect="auto", cmap="cividis_r", vmin=0, vmax=1, interpolation="nearest")
        ax.set_yticks(range(len(table)), [shorten(name, 30) for name in table.index], fontsize=7)
        named = table.columns if table.shape[1] <= 50 else []
        ax.set_xticks(range(len(named)), [shorten(name, 12) for name in named], rotation=90, fontsize=6)
        ax.set_xlabel(f"Tasks, sorted by their place under {shorten(lead, 40)}")
    _colour_bar(figure, image, "Mean place in the order: 0 is first, 1 is last")
    return figure


def grid(results: Results) -> Figure:
    orderers = [name for name in results.provenance["config"]["orderers"] if name != "random"] or ["random"]
    figure, parts = _panels(results, results.grid, columns=1, height=1.0 + 0.14 * len(orderers))
    for ax, rows, dataset in parts:
        if rows.empty:
            blank(ax, "Not tuned: its cell was given.")
            continue
        table = rows.pivot(index="orderer", columns=["mu", "lam", "ridge", "k"], values="average")
        table, cells = (table.loc[orderers].sort_index(axis=1), table.columns.sort_values().to_frame(index=False))
        colours = colormaps["RdBu"].with_extremes(bad="#bbbbbb")
        image = ax.imshow(table, aspect="auto", cmap=colours, vmin=-100, vmax=100, interpolation="nearest")
        ax.set_yticks(range(len(table)), [shorten(name, 30) for name in table.index], fontsize=7)
        ridges = cells.groupby(["mu", "lam", "ridge"]).indices
        ax.set_xticks([at.mean() for at in ridges.values()], [power(key[2]) for key in ridges], fontsize=7)
        ax.set_xlabel(f"Ridge. Within each block, k runs from {cells.k.min()} to {cells.k.max()}")
        for at in ridges.values():
            ax.axvline(at[0] - 0.5, color="white", linewidth=1)
        pairs, top = cells.groupby(["mu", "lam"]).indices, ax.secondary_xaxis("top")
        labels = [f"mu = {power(mu)}, lambda = {power(lam)}" for mu, lam in pairs]
        top.set_xticks([at.mean() for at in pairs.values()], labels, fontsize=7)
        top.tick_params(length=0)
        for at in pairs.values():
            ax.axvline(at[0] - 0.5, color="black", linewidth=1)
        chosen = (cells == pd.Series(results.provenance["datasets"][dataset]["cell"])[cells.columns]).all(axis=1)
        ax.plot(chosen.argmax(), -0.025, "k^", ms=5, transform=ax.get_xaxis_transform(), clip_on=False)
    _colour_bar(figure, image, "Average % less tasks required (grey: no figure)", extend="min")
    return figure


def _colour_bar(figure: Figure, image: Any, label: str, **options: Any) -> None:
    share = 0.25 / figure.get_figheight()
    figure.colorbar(
        image, ax=figure.axes, location="bottom", label=label, fraction=share, pad=share, aspect=30, **options
    )
