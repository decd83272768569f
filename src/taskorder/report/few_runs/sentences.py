"""What few runs rest on, and whether they rank the learners alike in every order."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from taskorder.analysis.verdicts import Verdicts
from taskorder.core.names import joined, parse
from taskorder.report.cases import cases
from taskorder.report.units import Units
from taskorder.report.verdicts import counted, listing, trust
from taskorder.store.results import Results


def basis(found: Verdicts, about: Mapping[str, Any]) -> str:
    """`about` is the learner's entry in the provenance."""
    runs = f"{counted(found.runs or 0, 'run')} of {counted(found.orders or 0, 'order')}"
    if "winner" not in about:
        return f"This rests on {runs}."
    seeds, among = about["seeds"], about["winner"]["among"]
    words = [
        f"This rests on {runs} under {counted(seeds, 'seed')}, which took {about['trainings']:,} task trainings of a "
        f"budget of {about['budget']:,}."
    ]
    if among > 1:
        best = "worst" if about["winner"]["orderer"] in found.reversed else "best"
        words.append(f"The order is the {best} of {among:,} on the validation scores.")
    for name in (searches := about["searches"]):
        words += [f"For {name}:"] * (len(searches) > 1)
        words.append(trust(about["agreement"][name]) if name in about["agreement"] else "The search had no stand-ins.")
    if searches and (found.orders or 0) > 2:
        words.append("Orders that a search chose count in the spread, so it is not that of random orders.")
    if found.score is None:
        words.append("No random order was run, so the gain over one is not known.")
    elif about.get("drawn") == 1 and found.gain is not None:
        words.append("Only one order was drawn at random, so the gain is rough, and is 0 if that order won.")
    if about.get("swapped"):
        words.append("Under the second seed, training and test rows change places. For more runs, use compare.")
    elif seeds == 1:
        words.append(
            "For a second seed, pass {seed} to your train command." if about.get("takes_no_seed") else _more(about)
        )
    return " ".join(words)


def _more(about: Mapping[str, Any]) -> str:
    """The searches stay as they were. Tuning would take half of what is added."""
    if not (searches := about["searches"]):
        return f"For a second seed, give a budget of {2 * max(about['trainings'], 3 * about['tasks']):,}."
    added = (4 + len(searches)) * about["tasks"] * (2 if about.get("settings", 1) > 1 else 1)
    names = []
    for name, budget in searches.items():
        base, parameters = parse(name)
        names.append(joined(base, {**parameters, "budget": budget}))
    return f"For a second seed, give a budget of {about['trainings'] + added:,}, and name {listing(names)}."


def checkpoint(about: Mapping[str, Any], folder: Path) -> str:
    """Empty unless a trainer's commands were run."""
    if "checkpoint" not in about.get("winner", {}):
        return ""
    if (path := about["winner"]["checkpoint"]) and (folder / path).exists():
        return f"Checkpoint: {folder / path}"
    return (
        "The checkpoint of this order is gone. To train it again, save the order as order.csv, and give "
        f'--orderer "given[file=order.csv]" --budget {len(about["winner"]["order"])} with another --out.'
    )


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
    leads = {(low, high): means[low] - means[high] for high, low in combinations(ranked.index, 2)}
    swaps = {pair: lead for pair, lead in leads.items() if (lead > 1e-12 * means.abs().max(axis=1)).any()}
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
