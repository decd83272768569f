"""The answers that follow the decision, and the notes on how an order was found. It decides nothing."""

import math
from collections.abc import Mapping, Sequence

from taskorder.analysis.orders import Top
from taskorder.analysis.savings import FRACTIONS
from taskorder.analysis.standings import LINES
from taskorder.analysis.verdicts import Answer, Reason, Verdicts
from taskorder.core.strategies import ORDERED, Strategy
from taskorder.orderers.search.searches import MIN_AGREEMENT
from taskorder.report.phrases import (
    at_its_best,
    capitalised,
    counted,
    first_few,
    gain_over_random,
    listing,
    opening_order_name,
    order_name,
    short_name,
    units_of,
)

ALL_GROUPS = (
    "Each split groups the classes into other tasks, so this answer holds for such groups in general. "
    "To ask about particular groups, list them in classes_per_task."
)


def details(found: Verdicts, top: Top | None = None, step: str = "task") -> dict[str, str]:
    """Return the further questions, each with its answer or "". `step` is what the learning curve counts."""
    return {
        "How sure is that?": _spread_of_few_runs(found) if found.runs else _evidence(found),
        "Does sharing help?": _sharing(found),
        "How much is retained?": _retained(found),
        "What do models with no order retain?": _order_free(found),
        "How do the other orderers do?": _others(found),
        "How many tasks are enough?": _enough(found, step),
        "How firm is the top of the list?": _firmness(top) if top else "",
    }


def handed_over(found: Verdicts, model: str, score: float) -> str:
    """Say that the advice gives a model with no order, whose test score this is."""
    return (
        f"In Python, advice.model is {model}, trained on all rows. It was chosen on validation rows, and had "
        f"{units_of(found).with_article} of {units_of(found).phrase(score)} on separate test rows."
    )


def comes_first(names: Sequence[str], protocol: str) -> str:
    if not names:
        return ""
    text = f"Every order starts with {listing(list(map(short_name, names)))}, including the random orders."
    if protocol == "transfer":
        text += " Learning curves and counts of tasks begin after that."
    return text


def sorted_groups(names: Sequence[str]) -> str:
    some = first_few(list(map(short_name, names)), 2)
    return (
        f"The classes were grouped in sorted order ({some}), and this answer holds only for those groups. "
        "To search over other groups too, choose the orderer rehearsal[classes=true]."
    )


def trust(agreement: float | None) -> str:
    """Say whether the search followed its proxy models, whose scores have the correlation `agreement` with the real."""
    if agreement is None or math.isnan(agreement):
        return "The search ignored its proxy models, because the real scores were too few or too alike to check them."
    figure = f"their scores have a correlation of {agreement:.2f} with the real scores"
    if agreement >= MIN_AGREEMENT:
        return f"The search followed its proxy models, because {figure}."
    return f"The search ignored its proxy models, because {figure}, and {MIN_AGREEMENT} is needed."


def _evidence(found: Verdicts) -> str:
    """Say what a verdict from many splits rests on."""
    units = units_of(found)
    if found.order == Answer.YES:
        change = "gain" if found.reason == Reason.GAIN else "loss"
        lasting = units.size_of(found.gain_on_other_rows or 0)
        text = (
            f"The {change} is clear over {found.splits} splits. On rows that the orderer did not see, it is {lasting}."
        )
        if found.saving is None:  # so the decision has given the gain
            return text
        return f"{opening_order_name(found)} {gain_over_random(found)}. {text}"
    if found.order == Answer.NO or found.bound is None or found.reason in (Reason.FEW_SPLITS, Reason.UNCHECKED):
        return ""
    bound = units.at_most(found.bound)
    if found.reason == Reason.ALIKE:
        return f"The runs cannot rule out that order is worth up to {bound}."
    spread = units.size_of(found.spread or 0)
    return f"Random orders have a standard deviation of {spread}. We estimate that no order gains over {bound}."


def _spread_of_few_runs(found: Verdicts) -> str:
    units = units_of(found)
    orders = f"The standard deviation between orders is {units.size_of(found.spread or 0)}"
    if found.reason == Reason.ONE_SEED:
        return f"{orders}, but the seed alone may cause as much." if found.spread else f"{orders}."
    if found.reason not in (Reason.SPREAD, Reason.ROWS, Reason.NOISE):
        return ""
    return (
        f"{orders}. Between seeds it is {units.size_of(found.seed_spread or 0)}, and lucky test rows can cause up to "
        f"{units.size_of(found.rows_spread or 0)}."
    )


def _sharing(found: Verdicts) -> str:
    if not found.scores or found.protocol != "transfer":
        return ""
    units = units_of(found)
    learner = found.learner
    lines = listing([f"{units.phrase(found.scores[name])} for {title}" for name, title in LINES.items()])
    scores = (
        f"After a random order, {learner} has {units.with_article} of {units.phrase(found.score or 0)}, "
        f"against {lines}."
    )
    if found.reason == Reason.CHANCE:
        return scores
    verdict = {
        Answer.YES: "Sharing between tasks helps.",
        Answer.UNCLEAR: "The runs cannot tell whether sharing between tasks helps.",
        Answer.NO: "Sharing does not help: the tasks have little in common, or each has enough rows of its own.",
    }[found.sharing]
    if found.sharing == Answer.YES and found.shared_by != learner:
        verdict = f"Sharing between tasks helps, but not clearly with {learner}."
    sentences = [verdict, scores]
    if found.reason != Reason.FEW_SPLITS:
        line = capitalised(LINES[found.line or ""])
        against = {
            Answer.YES: f"So {learner} beats all three.",
            Answer.UNCLEAR: f"{line} does about as well as {learner}.",
            Answer.NO: f"{line} does better than {learner}.",
        }
        sentences.append(against[found.beats_line])
    if found.better_learner:
        score = units.phrase(found.scores[found.better_learner])
        sentences.append(f"{found.better_learner} would do better than {learner}, with {score}.")
    return " ".join(sentences)


def _retained(found: Verdicts) -> str:
    if found.protocol != "retention" or found.score is None or found.reason == Reason.CHANCE:
        return ""
    units = units_of(found)
    when = "After a random order"
    if found.runs and not found.orderer:
        when = "On average over the runs"
    elif found.runs and found.gain is not None:
        when = "Under the other seeds and after a random order"
    best_ordered = next((name for name in found.strategy_scores if name in ORDERED), None)
    if best_ordered == Strategy.REPLAY:
        when += " with replay"
    text = f"{when}, {found.learner} retains {units.with_article} of {units.phrase(found.score)}."
    if found.gain is not None and (found.order == Answer.YES or found.runs):
        text += f" After {order_name(found)}, it retains {units.phrase(found.score + found.gain)}."
    return text


def _order_free(found: Verdicts) -> str:
    if found.best_score is None:
        return ""
    units = units_of(found)
    lines = listing([f"{name} {units.phrase(score)}" for name, score in found.scores.items()])
    scores = "accuracies" if units.metric.is_users else "scores"
    text = f"Models that need no order have these {scores} on the same test rows: {lines}."
    if found.beats_line == Answer.YES:
        text += f" {capitalised(at_its_best(found))}, {found.learner} beats them all."
    return text


def _others(found: Verdicts) -> str:
    def named(gains: Mapping[str, float]) -> list[str]:
        units = units_of(found)
        return [f"{name} by {units.size_of(gain)}" for name, gain in gains.items() if name != found.orderer]

    groups = {
        "Other orderers that clearly beat a random order": named(found.better),
        "Orderers that clearly lose to a random order": named(found.worse),
    }
    return " ".join(f"{title}: {listing(names)}." for title, names in groups.items() if names)


def _enough(found: Verdicts, noun: str) -> str:
    """Say how many tasks reach the top level."""
    if found.enough is None or found.enough_at_random is None or found.steps is None or found.sharing == Answer.NO:
        return ""
    ours = math.ceil(found.enough)
    at_random = math.ceil(found.enough_at_random)
    if ours >= found.steps:
        return f"The score is still improving after {found.steps:,} {noun}s, which is the most that were tested."
    enough = f"About {counted(ours, noun)} {'is' if ours == 1 else 'are'} enough"
    if ours == at_random:
        enough += ", even in a random order."
    else:
        enough += f" in {order_name(found)}, and {at_random:,} in a random order."
    tested = f"The test learns {found.steps:,} {noun}s"
    return f"{enough} {tested}, and enough means {FRACTIONS[-1]:.0%} of the improvement that they give."


def _firmness(top: Top) -> str:
    firm = [f"'{short_name(name)}'" for name in top.firm]
    place = "first" if top.size == 1 else f"among the first {top.size}"
    stay = f"{listing(firm or ['no task'])} {'stay' if len(firm) > 1 else 'stays'} {place} when the rows are resampled"
    if len(firm) >= top.size:
        return f"The start of the order is firm: {stay}."
    verdict = "partly firm: only" if firm else "not firm:"
    text = f"The start of the order is {verdict} {stay}. In all, {top.reached} tasks come {place} at least once"
    if top.reached > 2 * top.size + 1:
        return f"{text}, so many orders would do equally well."
    return f"{text}."
