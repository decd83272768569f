"""Draws a result folder's figures: each as a whole, and a case at a time."""

import functools
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure

from taskorder.report.cases import CaseResults, cases
from taskorder.report.few_runs.figures import orders
from taskorder.report.files import save_figure, save_pages
from taskorder.report.page import Panel, panel
from taskorder.report.retention.figures import landscape, matrices
from taskorder.report.style import nothing_to_draw
from taskorder.report.transfer.curves import curves
from taskorder.report.transfer.figures import figure1, spread
from taskorder.report.transfer.heat_maps import grid, pairs, picks
from taskorder.store.results import Results

Draw = Callable[[list[CaseResults]], Figure]

MAX_LEARNERS_DRAWN = 12
_HEAT_MAPS = {"pairs": pairs, "picks": picks, "grid": grid}
"""The page shows these whole. Of any other figure it shows a case at a time, so that a phone can stack them."""
_OTHERS = {"figure1": figure1, "curves": curves, "spread": spread, "landscape": landscape, "matrices": matrices}
_NEEDS = {"figure1": "levels", "grid": "grid"}
"""A case with no rows in this frame gets no panel."""
_AGAINST_RANDOM = ("figure1", "grid", "landscape")
"""Nor does one in these, if only Random ran."""


def draw_whole(results: Results, name: str, folder: Path) -> list[Panel]:
    """Save a figure with all its cases. Return it for the page, if the page shows it whole."""
    wanted = _wanted(results, name)
    figure = _function(results, name)(wanted) if wanted else nothing_to_draw()
    save_figure(figure, folder / name)
    return [panel(figure, wanted[0].title)] if wanted and name in _HEAT_MAPS else []


def draw_by_case(results: Results, name: str, folder: Path) -> list[Panel]:
    """Draw each case by itself, and return the panels for the page.

    Under transfer they are as wide as a column, and are also saved as the pages of NAME_column.pdf.
    """
    wanted = _wanted(results, name)
    draw = functools.partial(_HEAT_MAPS[name], narrow=True) if name in _HEAT_MAPS else _function(results, name)
    pages = [[case] for case in wanted]
    if name == "pairs":
        pages = [list(own) for _, own in groupby(wanted, lambda case: case.dataset)]
    figures = list(map(draw, pages))
    if results.provenance["config"]["protocol"] == "transfer":
        save_pages(figures or [nothing_to_draw()], folder / f"{name}_column.pdf")
    if name in _HEAT_MAPS:
        return []
    return [panel(figure, case.title) for figure, case in zip(figures, wanted, strict=True)]


def _function(results: Results, name: str) -> Draw:
    if name == "landscape" and "few_runs" in results.provenance:
        return orders
    return _HEAT_MAPS[name] if name in _HEAT_MAPS else _OTHERS[name]


def drawn_cases(results: Results) -> list[CaseResults]:
    """Return all cases, or of very many learners with few runs only those that retain most."""
    every = cases(results)
    if "few_runs" not in results.provenance or len(every) <= MAX_LEARNERS_DRAWN:
        return every
    best = results.landscape.groupby("learner").retained.mean().nlargest(MAX_LEARNERS_DRAWN).index
    return [case for case in every if case.learner in best]


def _wanted(results: Results, name: str) -> list[CaseResults]:
    wanted = [case for case in drawn_cases(results) if len(case.rows(_NEEDS.get(name, "summary")))]
    if name in _AGAINST_RANDOM:
        return [case for case in wanted if len(case.rows("summary")) > 1 or _has_landscape(case)]
    return wanted


def _has_landscape(case: CaseResults) -> bool:
    return "landscape" in case.results.provenance["frames"] and not case.rows("landscape").empty
