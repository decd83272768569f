"""The tables of docs/findings.md, from the result folders of the paper presets."""

from pathlib import Path

from taskorder.analysis.claims import NEW, OLD, PUBLISHED, Samples, Test, overall, sampled, tests
from taskorder.ella.cell import Cell
from taskorder.report.savings_tables import interval_table, run_counts, savings_table
from taskorder.report.tables import Table, number, ranged
from taskorder.results import Results, load_results

_FOUR = [*NEW, *OLD]
_QRS = ["qr[classes=2]", "qr[classes=5]", "qr[standardize=false]"]
_CLAIMS = {
    "random": "All four orderers beat Random everywhere",
    "older": "QR and Minimal-loss both beat InfoMax and Diversity everywhere",
    "winner": "The winner of the two is the published one",
    "margin": "The margin over the older orderers is reached",
}


def write_findings(results: Path, output: Path) -> None:
    paper, variants, penalties, rounds, demo = (
        load_results(results / f"paper{study}") for study in ("", "_variants", "_penalties", "_rounds", "_demo_cell")
    )
    main, qrs = sampled(paper.curves, [*_FOUR, "minimal_loss_pool"]), sampled(variants.curves, _FOUR + _QRS)["average"]
    readings = {
        "Our reading": (paper, main["average"]),
        "The top level alone (Table 2)": (paper, main["final"]),
        "As a share of the pool": (paper, main["share"]),
        "Minimal-loss over all tasks": (paper, _standing_for(main["average"], "minimal_loss_pool", "minimal_loss")),
        **{name: (variants, _standing_for(qrs, name, "qr")) for name in _QRS},
        "Land Mine alone, at k = 2": (demo, sampled(demo.curves, _FOUR)["average"]),
        "The paper's mu and lambda": (penalties, sampled(penalties.curves, _FOUR)["average"]),
        f"{rounds.provenance['config']['rounds']} rounds": (rounds, sampled(rounds.curves, _FOUR)["average"]),
    }
    judged = {
        name: list(tests(samples, source.summary.splits.min(), "final" if samples is main["final"] else "average"))
        for name, (source, samples) in readings.items()
    }
    first, second = list(judged.values())[:2]
    tables = {
        "cells": _cells(paper, penalties),
        "table1": _beside_published(paper, "average"),
        "table2": _beside_published(paper, "final"),
        "claims": _claims(paper, first, [test for test in second if test.claim == "margin"]),
        "comparisons": _comparisons(paper, first),
        "readings": _readings(readings, judged),
        "reading_savings": _reading_savings(paper, readings),
        "practice": _practice(paper),
        "lookahead": _lookahead(paper, variants, demo),
        "demo_cell": interval_table(demo, "land_mine"),
        "variants": savings_table(variants, "average"),
    }
    for name, table in tables.items():
        table.save(output / name)


def _standing_for(samples: Samples, variant: str, name: str) -> Samples:
    return {dataset: {**values, name: values[variant]} for dataset, values in samples.items()}


def _titles(results: Results) -> dict[str, str]:
    return {name: results.provenance["titles"][name] for name in results.provenance["datasets"]}


def _cells(paper: Results, penalties: Results) -> Table:
    random, rows = paper.summary[paper.summary.orderer == "random"].set_index("dataset"), []
    for name, title in _titles(paper).items():
        chosen, theirs = (Cell(**each.provenance["datasets"][name]["cell"]) for each in (paper, penalties))
        scores = [
            number(random.loc[name, key], ".4g") for key in ("first_performance", "last_performance", "single_task")
        ]
        rows.append([f"{title} ({random.metric[name]})", str(chosen), str(theirs).partition(", mu")[0], *scores])
    header = [
        "Data set",
        "Chosen cell",
        "At the paper's mu and lambda",
        "Random, first step",
        "Last step",
        "Each task alone",
    ]
    return Table(f"The cells that tuning chose. Master seed: {paper.provenance['seed']}.", header, [rows], left=3)


def _beside_published(paper: Results, measure: str) -> Table:
    table, datasets = savings_table(paper, measure), paper.provenance["titles"]
    published = PUBLISHED[measure]
    table.groups.append([[f"{name}, as published", *(number(published[d][name]) for d in datasets)] for name in _FOUR])
    return table


def _tally(found: list[Test]) -> str:
    verdicts = [test.verdict for test in found]
    counts = f" ({verdicts.count('supported')} for, {verdicts.count('contradicted')} against, of {len(found)})"
    return overall(verdicts) + counts * (len(found) > 1)


def _claims(paper: Results, found: list[Test], final_margin: list[Test]) -> Table:
    rows = [[_CLAIMS[claim], _tally([t for t in found if t.claim == claim]), ""] for claim in ("random", "older")]
    for test in (test for test in found if test.claim == "winner"):
        claim = f"On {_titles(paper)[test.dataset]}, {test.comparison.replace(' - ', ' beats ')}"
        rows.append([claim, test.verdict, ranged(test.difference, test.low, test.high)])
    for table, test in enumerate([found[-1], *final_margin], 1):
        claim = f"The margin of Table {table}, {test.comparison.split()[-1]} as published, is reached"
        rows.append([claim, test.verdict, ranged(test.difference, test.low, test.high)])
    return Table("The paper's claims, under our reading.", ["Claim", "Verdict", "Difference in points"], [rows], left=2)


def _comparisons(paper: Results, found: list[Test]) -> Table:
    cells = {
        (t.comparison, t.dataset): ranged(t.difference, t.low, t.high) for t in found if t.claim in ("random", "older")
    }
    rows = [
        [name, *(cells.get((name, d), "no figure") for d in _titles(paper))]
        for name in dict.fromkeys(c for c, _ in cells)
    ]
    caption = "The comparisons behind the first two claims: differences in average saving, with corrected intervals."
    return Table(caption, ["Comparison", *_titles(paper).values()], [rows])


def _readings(readings: dict[str, tuple[Results, Samples]], judged: dict[str, list[Test]]) -> Table:
    rows = [
        [name, f"{source.summary.splits.min()} x {source.summary.repeats.min():,}"]
        + [_tally([test for test in judged[name] if test.claim == claim]) for claim in _CLAIMS]
        for name, (source, _) in readings.items()
    ]
    return Table("The verdicts when one decision changes.", ["Reading", "Runs", *_CLAIMS.values()], [rows], left=6)


def _reading_savings(paper: Results, readings: dict[str, tuple[Results, Samples]]) -> Table:
    def cell(samples: Samples, dataset: str) -> str:
        return " / ".join(number(samples[dataset][o][0], ".0f") for o in _FOUR) if dataset in samples else "no figure"

    rows = [[name, *(cell(samples, d) for d in _titles(paper))] for name, (_, samples) in readings.items()]
    return Table(f"The savings under each reading: {' / '.join(_FOUR)}.", ["Reading", *_titles(paper).values()], [rows])


def _practice(paper: Results) -> Table:
    summary, final = paper.summary.set_index(["orderer", "dataset"]), paper.timing[paper.timing.purpose == "final"]
    timing = final.set_index(["orderer", "dataset"])

    def cell(key: tuple[str, str]) -> str:
        row, time = summary.loc[key], timing.loc[key]
        return (
            f"{ranged(row.average, row.average_low, row.average_high, '.0f')}, {1000 * time.seconds / time.runs:.0f} ms"
        )

    rows = [[name, *(cell((name, d)) for d in _titles(paper))] for name in paper.provenance["config"]["orderers"]]
    sweep = paper.timing[paper.timing.purpose == "tuning"]
    note = (
        f"These {final.runs.sum():,} runs took {final.seconds.sum() / 3600:.2f} CPU hours in {final.jobs.sum()} jobs, and "
        f"starting the jobs took {100 * final.start_up.sum() / final.seconds.sum():.1f}% more. "
        f"The sweep's {sweep.runs.sum():,} runs took {sweep.seconds.sum() / 3600:.2f} CPU hours."
    )
    caption = f"Average saving with its 95% interval, and CPU time for one whole run. {run_counts(paper)}."
    return Table(caption, ["Orderer", *_titles(paper).values()], [rows], [note])


def _lookahead(paper: Results, variants: Results, demo: Results) -> Table:
    columns = [(title, name, paper, variants) for name, title in _titles(paper).items()]
    columns.append(("Land Mine at k = 2", "land_mine", demo, demo))

    def above(rival: str, dataset: str, source: Results) -> str:
        row = source.comparisons.set_index(["dataset", "orderer", "rival"]).loc[dataset, "lookahead", rival]
        return ranged(row.difference, row.low, row.high)

    def share(dataset: str, source: Results) -> str:
        rows = source.summary.set_index(["dataset", "orderer"]).loc[dataset]
        return f"{rows.average['lookahead'] / rows.average['oracle']:.0%} ({rows.repeats.min()} repeats)"

    rivals = [name for name in paper.provenance["config"]["orderers"] if not name.startswith(("random", "lookahead"))]
    rows = [[f"Points above {r}", *(above(r, name, source) for _, name, source, _ in columns)] for r in rivals]
    last = ["Share of oracle's saving", *(share(name, source) for _, name, _, source in columns)]
    header = ["", *(title for title, *_ in columns)]
    return Table("lookahead's average saving, with paired 95% intervals.", header, [rows, [last]])
