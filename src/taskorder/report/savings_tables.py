"""The benchmark's tables."""

import math
from typing import Any

import pandas as pd

from taskorder.ella.cell import Cell
from taskorder.report.tables import Bold, Table, number, ranged
from taskorder.results import Results

_CAPTIONS = {
    "average": "Average % less tasks required than Random, over all performance levels",
    "final": "Final % less tasks required than Random, at the highest performance level",
}


def savings_table(results: Results, measure: str) -> Table:
    """The paper's Table 1 ("average") or Table 2 ("final")."""
    provenance, rows = results.provenance, results.summary.set_index(["dataset", "orderer"])
    titles, ran = provenance["titles"], provenance["datasets"]
    orderers = [name for name in provenance["config"]["orderers"] if name not in ("random", "oracle")]
    levels = results.levels if measure == "average" else results.levels[results.levels.fraction > 0.94]
    missed = set(levels[levels.missed][["dataset", "orderer"]].itertuples(index=False, name=None))

    def cell(dataset: str, orderer: str) -> str:
        if dataset not in ran:
            return "not available"
        row = rows.loc[dataset, orderer]
        if row.note:
            return "no figure"
        text = number(row[measure]) + "†" * ((dataset, orderer) in missed)
        text += f" (±{number(row[f'{measure}_sd'])})" if number(row[f"{measure}_sd"]) != "-" else ""
        best = rows.loc[dataset].loc[orderers, measure].max()
        return Bold(text) if orderer != "oracle" and row[measure] == best and not ran[dataset]["caution"] else text

    groups = [[[orderer, *(cell(dataset, orderer) for dataset in titles)] for orderer in orderers]]
    if "oracle" in provenance["config"]["orderers"]:
        groups.append([["oracle (peeks)", *(cell(dataset, "oracle") for dataset in titles)]])
    notes = [f"{titles[name]}: {note}" for name, note in rows.note.groupby("dataset").first().items() if note]
    notes += [f"{titles[name]}: {about['caution']}" for name, about in ran.items() if about["caution"]]
    if missed:
        notes.append("† Some level is never maintained. It counts as one step more than the curve has.")
    margins = provenance["margins"][measure]
    if margins["mean"] is not None:
        percent = {name: f"{value:+.1f}%" for name, value in margins["datasets"].items()}
        average = [f"Average: {margins['mean']:+.1f}%", *[""] * len(titles)]
        groups.append([["Diff.", *(percent.get(name, "") for name in titles)], average])
        notes.append(
            "Diff.: the better of qr and minimal_loss over the better of infomax and diversity, where the latter "
            f"is clearly above 0. Average: its mean over the {len(percent)} of {len(titles)} data sets that have one."
        )
    caption = f"{_CAPTIONS[measure]} (standard deviation over splits). {run_counts(results)}."
    return Table(caption, ["Orderer", *titles.values()], groups, notes)


def run_counts(results: Results) -> str:
    repeats = results.summary.groupby("dataset", sort=False).repeats.first()
    fewer = [f"{results.provenance['titles'][name]}: {n:,}" for name, n in repeats.items() if n != repeats.max()]
    return f"Splits: {results.summary.splits.max()}; repeats of each: {repeats.max():,}" + (
        f" ({'; '.join(fewer)})" if fewer else ""
    )


def interval_table(results: Results, dataset: str) -> Table:
    """One data set's estimates with their intervals."""
    about, rows = results.provenance["datasets"][dataset], results.summary[results.summary.dataset == dataset]
    columns = {
        "Average": "average",
        "Final": "final",
        "Share of pool": "share",
        f"Mean {about['metric']} gained": "difference",
    }
    if rows.backward_transfer.notna().any():
        columns["Backward transfer"] = "backward_transfer"

    specs = {key: _spec(rows[key]) if key in ("difference", "backward_transfer") else ".0f" for key in columns.values()}

    def line(row: Any) -> list[str]:
        cells = [ranged(row[key], row[f"{key}_low"], row[f"{key}_high"], spec) for key, spec in specs.items()]
        return [row.orderer, "peeks" if row.orderer == "oracle" else row.verdict, *cells]

    ranked = rows[rows.orderer != "oracle"].sort_values(["average", "difference"], ascending=False)
    notes = [*about["notes"]]
    if rows.splits_left_out.max() and not rows.note.iloc[0]:
        notes.append(
            f"Random does not rise in {rows.splits_left_out.max()} of the splits and {rows.resamples_left_out.max()} "
            "of the resamples. They are left out of the standard deviation and the interval."
        )
    caption = (
        f"{results.provenance['titles'][dataset]}: {about['tasks']} tasks, a pool of {about['pool']}; "
        f"{Cell(**about['cell'])} ({'tuned' if about['tuned'] else 'given'}). With 95% intervals."
    )
    groups = [[line(row) for _, row in part.iterrows()] for part in (ranked, rows[rows.orderer == "oracle"])]
    return Table(caption, ["Orderer", "Against Random", *columns], groups, notes, left=2)


def _spec(column: pd.Series) -> str:
    """The same decimals down a column: enough for three digits of its largest value."""
    largest = column.abs().max()
    return f"+.{max(0, 2 - math.floor(math.log10(largest))) if largest > 1e-12 else 0}f"


def picks_table(results: Results) -> Table:
    early = results.picks.sort_values("place", kind="stable").groupby(["dataset", "orderer"]).task
    names = early.agg(lambda tasks: ", ".join(tasks[:4]))
    datasets = results.provenance["datasets"]
    orderers = [name for name in results.provenance["config"]["orderers"] if not name.startswith("random")]
    rows = [[orderer, *(names[dataset, orderer] for dataset in datasets)] for orderer in orderers]
    header = ["Orderer", *(results.provenance["titles"][dataset] for dataset in datasets)]
    return Table("The four tasks with the earliest mean place.", header, [rows], left=len(header))
