"""What opens a trainer's page, for a reader who knows the model and the tasks, and has never heard of us."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from taskorder.analysis.strategies import Scores, strategies_of
from taskorder.core.objective import Objective
from taskorder.core.strategies import Strategy
from taskorder.report.cases import CaseResults
from taskorder.report.few_runs.figures import harm
from taskorder.report.few_runs.strategies import ADVICE
from taskorder.report.few_runs.tables import goal_note
from taskorder.report.page import Panel, panel
from taskorder.report.phrases import counted, listing
from taskorder.report.tables import NO_VALUE, Bold, Table
from taskorder.report.units import Units

BASE_MODEL = "base model"
RANDOM_ORDER = "random order"
_VERBS = {"train": "training", "merge": "merging", "score": "scoring"}


class Opening(NamedTuple):
    """The parts of the page that concern one trainer. Those of which nothing is known are empty."""

    subject: str
    tasks: Table
    harm: list[Panel]
    harm_units: str
    with_replay: bool
    time_spent: str
    times: Table | None
    repeat: list[str]


def opening_of(case: CaseResults) -> Opening:
    about = case.about
    return Opening(
        subject=_subject(about),
        tasks=tasks_table(case),
        harm=[panel(harm(case), "Which task harms which")] if about["effects"] else [],
        harm_units=_harm_units(case),
        with_replay=about["winner"]["strategy"] == Strategy.REPLAY,
        time_spent=_time_spent(about),
        times=_times_table(about),
        repeat=about["strategies"][0]["repeat"],
    )


def _subject(about: Mapping[str, Any]) -> str:
    model = about.get("start", {}).get("name", "One model")
    labels = list(dict.fromkeys(about["labels"].values()))
    text = f"{model} was trained on {counted(about['tasks'], 'task')}, in several ways."
    if labels == ["score"] or labels == ["error"]:
        return text
    return f"{text} Each model is scored by {listing(labels)}."


def _harm_units(case: CaseResults) -> str:
    """Return sentences, each after a space, on how the changes differ from those of the printed scores."""
    objective = Objective.from_provenance(case.about)
    text = " Each is divided by its task's scale." if objective.scales else ""
    if objective.negated or Units.of(case).metric.lower_is_better:
        text += " Where lower is better, a fall counts as a gain."
    return text


def tasks_table(case: CaseResults) -> Table:
    """Return each task's test score, as the command gave it: before training, for the winner, and for the others."""
    about = case.about
    ranked = strategies_of(about)
    columns: dict[str, Scores] = {}
    if "scores" in about.get("start", ()):
        columns[BASE_MODEL] = about["start"]["scores"]
    columns |= {each.name: each.test for each in ranked}
    if about["random_order"]:
        columns[RANDOM_ORDER] = about["random_order"]

    def cells(texts: Mapping[str, str]) -> list[str]:
        return [Bold(text) if name == ranked[0].name else text for name, text in texts.items()]

    units = Units.of(case)
    labels = set(about["labels"].values())
    rows = []
    for task, label in about["labels"].items():
        remarks = [label] if len(labels) > 1 else []
        if task not in about["winner"]["order"]:
            remarks.append("only scored")
        own_units = Units(units.metric, max(abs(scores[task]) for scores in columns.values()))
        texts = {name: own_units.text(scores[task]) for name, scores in columns.items()}
        rows.append([f"{task} ({', '.join(remarks)})" if remarks else task, *cells(texts)])
    objective = Objective.from_provenance(about)
    means = {name: units.text(objective.value(scores)) for name, scores in columns.items()}

    measure = labels.pop() if len(labels) == 1 else units.name
    caption = f"{case.title}: each task's {measure} on its test rows."
    notes = [f"The winner is bold. It was chosen on the validation rows.{goal_note(case)}", _legend(about, columns)]
    return Table(caption, ["Task", *columns], [rows, [["Mean", *cells(means)]]], notes)


def _legend(about: Mapping[str, Any], columns: Mapping[str, Scores]) -> str:
    """Say what the columns' headings mean."""
    with_replay = ", with replay" if about["winner"]["strategy"] == Strategy.REPLAY else ""
    meanings = ADVICE | {BASE_MODEL: "before any training", RANDOM_ORDER: f"the mean of those tried{with_replay}"}
    sentences = [f"{name.capitalize()}: {meanings[name]}." for name in columns]
    if any(Strategy.REPLAY in name for name in columns):
        sentences.append("With replay, each task comes with a few rows of the earlier ones.")
    return " ".join(sentences)


def _time_spent(about: Mapping[str, Any]) -> str:
    seconds = about["seconds"]
    if not seconds:
        return ""
    parts = [f"{duration(seconds[command])} for {verb}" for command, verb in _VERBS.items() if command in seconds]
    at_least = "" if all("seconds" in each for each in about["strategies"]) else "at least "
    return (
        f"Trying all of this took {at_least}{duration(sum(seconds.values()))}: {listing(parts)}. "
        "That is the sum over all jobs, also where they ran side by side."
    )


def _times_table(about: Mapping[str, Any]) -> Table | None:
    rows = [
        [each["name"], duration(each["seconds"]) if "seconds" in each else NO_VALUE, each["old_rows"]]
        for each in about["strategies"]
    ]
    if all(row[1] == NO_VALUE for row in rows):
        return None
    return Table("", ["Way to train", "Time to make its model once", "Rows of earlier tasks that it needs"], [rows])


def duration(seconds: float) -> str:
    """Return a time in the unit that suits it.

    >>> duration(4.31), duration(200), duration(9000)
    ('4.3 s', '3.3 min', '2.5 h')
    """
    if seconds < 60:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 3600 else f"{seconds / 3600:,.1f} h"
