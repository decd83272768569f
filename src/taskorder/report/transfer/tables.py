"""The benchmark's tables."""

from typing import Any

from taskorder.analysis.standings import LINES
from taskorder.analysis.summary import margins
from taskorder.core.names import parse
from taskorder.core.params import params_text
from taskorder.orderers import RANDOM
from taskorder.report.cases import CaseResults, cases, competing, label, learners_of, roles, run_counts
from taskorder.report.names import ORDERERS, is_users, learner_title, orderer_title
from taskorder.report.sentences import labels_saved, shortfall
from taskorder.report.tables import Bold, Table, number
from taskorder.report.transfer.standing import (
    CHECK,
    HOW_TO_READ,
    RULE,
    SAVING,
    Standing,
    check_text,
    marked,
    saving_text,
    standing,
)
from taskorder.report.units import Units
from taskorder.store.results import Results

MAX_EARLY_TASKS = 4
MAX_LEVEL_HEADINGS = 5
"""With more orderers than this side by side, their names are turned on end."""

_CAPTIONS = {
    "average": "Tasks saved against Random in percent, on average over all levels of the score.",
    "final": "Tasks saved against Random in percent, at the highest level of the score.",
}
_MISSED = "†"
_BOLD = (
    "Bold marks the orderer that saves most on average, among those confirmed to be better than Random. "
    "An interval above 0 is not enough to confirm an orderer, because lucky rows can also save tasks."
)

Group = list[list[str]]


def savings_table(results: Results, measure: str) -> Table:
    """Return the paper's Table 1 ("average") or Table 2 ("final"), with a part for each learner."""
    learners = learners_of(results)
    datasets = list(results.provenance["datasets"])
    is_of_the_paper = results.provenance["config"]["preset"].partition("_")[0] == "paper"
    groups: list[Group] = []
    notes = [f"Brackets hold 95% intervals. {_BOLD} {run_counts(results)}."]
    for case in cases(results):
        caveats = (shortfall(case), case.random.note, case.about["caution"])
        notes += [f"{case.title}: {caveat}" for caveat in caveats if caveat]
    for learner in learners:
        own = [CaseResults(results, dataset, learner) for dataset in datasets]
        parts = [_savings(own, measure, "ranked", "control"), _savings(own, measure, "peeks")]
        if is_of_the_paper:
            rows, note = _margins(own, measure)
            parts.append(rows)
            notes += note
        name = learner_title(learner) if len(learners) > 1 else ""
        groups += [[[name, *row] for row in rows] for rows in parts if rows]
    if any(cell.endswith(_MISSED) for rows in groups for row in rows for cell in row[2:]):
        notes.append(f"{_MISSED} Some level is never maintained. It counts as one step more than the curve has.")
    header = ["Learner", "Orderer", *(results.provenance["titles"][dataset] for dataset in datasets)]
    return Table(_CAPTIONS[measure], header, groups, notes, left=2)


def _savings(own: list[CaseResults], measure: str, *wanted_roles: str) -> Group:
    """Return one learner's rows for the orderers of these roles."""
    ran = {name for case in own if case.ran for name in case.rows("summary").orderer}
    return [
        [label(orderer_title(name), role), *(_saving(case, name, measure) for case in own)]
        for name, role in roles(own[0].results).items()
        if role in wanted_roles and name in ran
    ]


def _saving(case: CaseResults, orderer: str, measure: str) -> str:
    if not case.ran:
        return "skipped"
    row = case.row_of(orderer)
    if row.note:
        return "no figure"
    levels = case.rows("levels")
    missed = levels[levels.orderer == orderer].missed
    is_missed = missed.any() if measure == "average" else missed.iloc[-1]
    return marked(case, orderer, saving_text(row, measure) + (_MISSED if is_missed else ""))


def _margins(own: list[CaseResults], measure: str) -> tuple[Group, list[str]]:
    """Return the paper's row "Diff." and its note, if the learner has any."""
    summary = own[0].results.summary
    sound = [case.dataset for case in own if case.ran and not case.about["caution"]]
    found = margins(summary[summary.dataset.isin(sound) & (summary.learner == own[0].learner)], measure)
    if found["mean"] is None:
        return [], []
    percent = {name: number(value, "+.0f") for name, value in found["datasets"].items()}
    note = (
        "Diff. is 100 (a - b) / b, where a is the larger saving of QR and Minimal-loss, and b is that of InfoMax and "
        f"Diversity. It is blank unless b is clearly above 0. Its average is {number(found['mean'], '+.0f')}."
    )
    return [["Diff.", *(percent.get(case.dataset, "") for case in own)]], [note]


def orderers_table(case: CaseResults) -> Table:
    """Return one case's orderers, from the one that saves most, each with both measures and its standing."""
    about = case.about
    units = Units.of(case)
    steps = case.rows("bands").step.max()

    def line(row: Any) -> list[str]:
        is_random = row.orderer == RANDOM
        backward = (row.backward_transfer, row.backward_transfer_low, row.backward_transfer_high)
        return [
            marked(case, row.orderer, label(orderer_title(row.orderer), row.role)),
            "" if is_random else standing(case, row.orderer).value,
            "" if is_random else saving_text(row),
            "" if is_random else check_text(case, row),
            "never" if row.enough > steps else number(row.enough),
            units.ranged(*backward),
        ]

    rows = case.rows("summary").sort_values(["average", "difference"], ascending=False)
    parts = (rows[rows.role != "peeks"], rows[rows.role == "peeks"])
    groups = [[line(row) for _, row in part.iterrows()] for part in parts if len(part)]
    header = ["Orderer", "Against Random", SAVING, f"{CHECK}, {units.heading}", "Tasks needed", "Backward transfer"]
    notes = [
        f"{about['tasks']} tasks, of which a pool of {about['pool']} is learned. "
        f"{learner_title(case.learner)} is {'tuned to' if about['tuned'] else 'given'} {params_text(about['cell'])}.",
        *about["notes"],
    ]
    if rows.splits_left_out.max() and not rows.note.iloc[0]:
        notes.append(
            f"Random does not rise in {rows.splits_left_out.max()} of the splits and {rows.resamples_left_out.max()} "
            "of the resamples. They are left out of the intervals."
        )
    return Table(f"The orderers on {case.title}.", header, groups, notes, left=2)


def how_to_read_orderers(results: Results) -> list[str]:
    """Return the notes that all tables of `orderers_table` share."""
    columns = (
        "Tasks saved is an average over all levels of the score. "
        "Tasks needed is for one level, at which 95% of Random's improvement is reached and kept."
    )
    if results.provenance["config"]["backward_transfer"]:
        columns += " Backward transfer is the change in a task's test score since it was learned. Below 0, it forgets."
    return [HOW_TO_READ, RULE, _BOLD, columns]


def learners_table(results: Results) -> Table:
    """Return where each learner ends under a random order, beside the reference lines."""
    groups = []
    for dataset, about in results.provenance["datasets"].items():
        own = [CaseResults(results, dataset, learner) for learner in about["learners"]]
        units = Units.of(own[0])
        rows = [[name, units.text(own[0].random[line]), "", ""] for line, name in LINES.items()]
        for case in own:
            score = units.text(case.random.last_performance)
            over_first = "" if case is own[0] else _gain(case.against(own[0].learner), units)
            rows.append([learner_title(case.learner), score, _gain(case.over_best_line, units), over_first])
        title = f"{results.provenance['titles'][dataset]} ({units.heading})"
        groups.append([[title if row is rows[0] else "", *row] for row in rows])
    header = ["Data set", "Model", "Score", "Gain over the best simple fit", "Gain over the first learner"]
    notes = ["A gain is above 0 where the learner does better. Brackets hold its paired 95% interval over splits."]
    notes += [f"{case.title}: {labels_saved(case)}" for case in cases(results) if "control" in case.about]
    notes += [
        f"{learner_title(name)} is fitted once on the whole pool. It does not count as a simple fit."
        for name in results.provenance["lines"]
    ]
    return Table("The score at the last step of a random order.", header, groups, notes, left=2)


def _gain(row: Any, units: Units) -> str:
    return units.ranged(row.difference, row.low, row.high)


def pairs_table(results: Results) -> Table:
    """Return learners by orderers, with a group of rows for each data set."""
    names = competing(results)
    groups: dict[str, Group] = {}
    for case in cases(results):
        rows = groups.setdefault(case.dataset, [])
        title = "" if rows else results.provenance["titles"][case.dataset]
        rows.append([title, learner_title(case.learner), *(pair_text(case, name) for name in names)])
    notes = [
        "Each learner is set against its own curve. Bold: confirmed to be better or worse than Random. A dash: "
        "Random's curve does not rise. Blank: the orderer needs more than the learner offers. "
        f"{run_counts(results)}.",
        *(f"{case.title}: {case.about['caution']}" for case in cases(results) if case.about["caution"]),
    ]
    header = ["Data set", "Learner", *map(orderer_title, names)]
    upright = len(names) > MAX_LEVEL_HEADINGS
    return Table(_CAPTIONS["average"], header, list(groups.values()), notes, left=2, upright=upright)


def pair_text(case: CaseResults, orderer: str) -> str:
    """Return an orderer's average saving, in bold if the verdicts call it better or worse."""
    if orderer not in set(case.rows("summary").orderer):
        return ""
    text = number(case.row_of(orderer).average, ".0f")
    return Bold(text) if standing(case, orderer) in (Standing.BETTER, Standing.WORSE) else text


def picks_table(results: Results) -> Table:
    early = results.picks.sort_values("place", kind="stable").groupby(["learner", "orderer", "dataset"]).task
    names = early.agg(lambda tasks: ", ".join(tasks[:MAX_EARLY_TASKS])).to_dict()
    datasets = results.provenance["datasets"]
    learners = learners_of(results)
    orderers = [name for name, role in roles(results).items() if role in ("ranked", "peeks")]
    groups = []
    for learner in learners:
        rows = []
        for orderer in orderers:
            tasks = [names.get((learner, orderer, dataset), "") for dataset in datasets]
            if any(tasks):
                rows.append([learner_title(learner) if len(learners) > 1 else "", orderer_title(orderer), *tasks])
        groups.append(rows)
    header = ["Learner", "Orderer", *(results.provenance["titles"][dataset] for dataset in datasets)]
    return Table("The tasks with the earliest mean place.", header, groups, left=len(header))


def glossary_table(results: Results) -> Table:
    names = dict.fromkeys(parse(name)[0] for name in roles(results) if not is_users(name))
    rows = [[ORDERERS[name].title, name, ORDERERS[name].picks] for name in names]
    return Table("The built-in orderers of this run.", ["Orderer", "In a config", "It learns next"], [rows], left=3)
