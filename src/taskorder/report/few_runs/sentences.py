"""What few runs rest on, and whether they rank the learners alike in every order."""

import math
import os
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from taskorder.analysis.verdicts import Verdicts
from taskorder.core.strategies import Strategy
from taskorder.report.cases import cases
from taskorder.report.details import trust
from taskorder.report.phrases import counted, first_few, listing
from taskorder.report.units import Units
from taskorder.store.results import Results

MAX_DIVERGED_SHOWN = 5
FEW_RANDOM_ORDERS = 5
ELSEWHERE = "To train it again, give the same command with another result folder."
IN_THE_REPORT = "The report has the shell lines that train it again."


def is_of_a_trainer(account: Mapping[str, Any]) -> bool:
    """Return whether a learner's entry in the provenance has what a trainer's page opens with."""
    return "labels" in account


def basis(found: Verdicts, about: Mapping[str, Any]) -> str:
    """Say what the verdict rests on. `about` is the learner's entry in the provenance."""
    runs = f"{counted(found.runs or 0, 'run')} of {counted(found.orders or 0, 'order')}"
    if "winner" not in about:
        return " ".join([f"The answer rests on {runs}.", *_one_test_set(found, about)])
    among = about["winner"]["among"]
    if len(found.strategy_scores) > 1:
        runs += f" and on {counted(len(found.strategy_scores) - 1, 'model')} from other strategies,"
    words = [
        f"The answer rests on {runs} under {counted(about['seeds'], 'seed')}.",
        f"That took {about['trainings']:,} trainings, of a budget of {about['budget']:,}.",
    ]
    if among > 1:
        best = "worst" if about["winner"]["orderer"] in found.reversed else "best"
        words.append(f"The order is the {best} of {among:,} on the validation set.")
    if not about.get("adapts", True):
        words.append("All trainers got the same random orders.")
    for name in about["searches"]:
        if name in about["agreement"]:
            whose = f"For {name}: " if len(about["searches"]) > 1 else ""
            words.append(whose + trust(about["agreement"][name]))
    words += _one_test_set(found, about)
    if found.gain is not None and about["drawn"] < min(FEW_RANDOM_ORDERS, about["possible_orders"] or math.inf):
        words.append(f"The gain is rough, since it is measured against only {counted(about['drawn'], 'random order')}.")
    if found.gain is None and found.orderer:
        words.append("The best of a few runs is partly lucky, so its gain is measured only under a second seed.")
    if about["seeds"] == 1 or (found.gain is None and found.orderer and not about["diverged"]):
        words.append(_how_to_confirm(about))
    return " ".join(words)


def _one_test_set(found: Verdicts, about: Mapping[str, Any]) -> list[str]:
    """Say how the luck of the rows was bounded, where there were no other rows to measure it on."""
    if found.test_rows is None:
        return []
    if "winner" in about:
        return [
            f"The validation scores cannot show the luck of the test rows, so each task is taken to have only "
            f"{found.test_rows} test rows. Check that the two splits have different rows."
        ]
    if about.get("test_rows"):
        return [f"The luck of the rows is that of {found.test_rows:,} test rows for each task."]
    return [f"Each task is taken to have only {found.test_rows} test rows. If yours have more, give --test-rows."]


def _how_to_confirm(about: Mapping[str, Any]) -> str:
    if about.get("takes_no_seed"):
        return "For a second seed, pass {seed} to your train command."
    if about["most_seeds"] == 1:
        return "For a second seed, set repeats to 2 or more."
    budget = about["budget_to_confirm"]
    if about.get("settings", 1) > 1:  # tuning takes up to half of what is added
        budget += min(budget, about["settings"] * about["tasks"])
    if about["seeds"] > 1:
        return f"To measure that gain, give --budget {budget}."
    what = "the winner" if len(about.get("strategies", ())) > 1 else "the order"
    return f"To confirm {what} under a second seed, give --budget {budget}."


def divergence(about: Mapping[str, Any]) -> list[str]:
    """Name the runs whose scores were not finite."""
    runs = about.get("diverged", [])
    if not runs:
        return []
    starts = []
    for run in runs:
        whose = [f"seed {run['seed']}", *run["orderers"]]
        starts.append(f"{' > '.join(run['after'])} ({', '.join(whose)})")
    lines = [
        f"{counted(len(runs), 'run')} diverged, and the figures leave {'them' if runs[1:] else 'it'} out. "
        f"A score was not finite after: {first_few(list(dict.fromkeys(starts)), MAX_DIVERGED_SHOWN)}."
    ]
    if any(run["order"] == about["winner"]["order"] for run in runs):
        lines.append("The winning order is among them. Its first run ended well, but do not rely on it to train again.")
    return lines


def order_title(about: Mapping[str, Any]) -> str:
    """Return what the answer calls a study's best order."""
    title = "The best order" if len(about.get("strategies", ())) > 1 else "The order"
    return f"{title} with replay" if about["winner"].get("strategy") == Strategy.REPLAY else title


def unvaried(about: Mapping[str, Any]) -> list[str]:
    """Say if the search has tried only one first task."""
    if not about.get("unvaried"):
        return []
    place = "goes on with" if about.get("first") else "starts with"
    return [
        f"Every order that the search tried {place} '{about['unvaried']}'. A larger budget tries other tasks there."
    ]


def checkpoints(about: Mapping[str, Any], folder: Path) -> list[str]:
    """Give the overall winner's, and the best order's if that is another. There are none without a trainer."""
    if "checkpoint" not in about.get("winner", {}):
        return []
    best_order = about["winner"]
    overall = about.get("strategies", [best_order])[0]

    def line(title: str, whose: str, entry: Mapping[str, Any]) -> str:
        path = entry["checkpoint"]
        if path and (folder / path).exists():
            return f"{title}: {os.path.normpath(folder / path)}"
        again = IN_THE_REPORT if "repeat" in entry else ELSEWHERE
        return f"The checkpoint of {whose} is gone. {again}"

    if overall.get("strategy") == best_order.get("strategy"):
        return [line("Checkpoint", "this order", overall | best_order)]
    return [
        line("Checkpoint", f"the {overall['name']} model", overall),
        line("The best order's checkpoint", "the best order", best_order),
    ]


def at_their_best(results: Results) -> str:
    """Set the learners' winners side by side. It is empty unless all have one, and some is not a plain order."""
    every = cases(results)
    scores = {case.learner: case.verdicts.strategy_scores for case in every}
    if not all(scores.values()) or all(list(each) == [Strategy.SEQUENCE] for each in scores.values()):
        return ""
    units = Units.of(every[0])
    winners = {learner: next(iter(each.items())) for learner, each in scores.items()}
    ranked = sorted(winners, key=lambda learner: -winners[learner][1])
    parts = [f"{learner} {units.phrase(winners[learner][1])} ({winners[learner][0]})" for learner in ranked]
    text = f"Under their best strategies, the learners have this {units.name} on the test set: {listing(parts)}."
    replaying = [case.learner for case in every if case.about["winner"]["strategy"] == Strategy.REPLAY]
    if 0 < len(replaying) < len(every):
        text += f" The orders had replay only for {listing(replaying)}."
    return text


def ranking(results: Results) -> str:
    """Learners are compared order by order, on the orders that all of them ran."""
    runs = results.landscape.assign(order=results.landscape.order.map(tuple))
    by_order = runs.groupby(["order", "learner"]).retained
    means, lows, highs = (each.unstack().dropna() for each in (by_order.mean(), by_order.min(), by_order.max()))
    ranked = (means.mean() if len(means) else runs.groupby("learner").retained.mean()).sort_values(ascending=False)
    over = "Over the orders that all of them ran," if len(means) else "On average"
    words = [f"{over} the learners rank, from the best: {', '.join(ranked.index)}."]
    if len(means) < 2:
        return f"{words[0]} To tell whether that changes with the order, run them all in the same orders."
    columns = {learner: means[learner].to_numpy() for learner in ranked.index}
    rounding = 1e-12 * means.abs().max(axis=1).to_numpy()
    leads = {(low, high): columns[low] - columns[high] for high, low in combinations(ranked.index, 2)}
    swaps = {pair: lead for pair, lead in leads.items() if (lead > rounding).any()}
    if not swaps:
        return f"{words[0]} That ranking holds in each of the {len(means):,} orders."
    words.append("That ranking changes with the order.")
    units, repeated = Units.of(cases(results)[0]), by_order.size().unstack().loc[means.index] > 1
    for (low, high), lead in list(swaps.items())[:3]:
        told = repeated[low] & repeated[high]
        firm = ((lows[low] > highs[high]) & told).sum()
        words.append(
            f"{low} is above {high} in {(lead > 0).sum():,} of the {len(means):,} orders, by up to "
            f"{units.size_of(lead.max())}" + (f", and in {firm:,} under every seed." if told.any() else ".")
        )
    if not repeated.to_numpy().any():
        words.append("No order was run twice, so the seed may be the cause.")
    return " ".join(words + [f"In all, {len(swaps)} pairs change places."] * (len(swaps) > 3))
