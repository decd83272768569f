"""The one place that puts verdicts into words, for `order`, `compare` and the report. It decides nothing."""

import math
from collections.abc import Mapping, Sequence

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.orders import Top
from taskorder.analysis.savings import FRACTIONS
from taskorder.analysis.standings import LINES, ORDER_FREE
from taskorder.analysis.verdicts import Answer, Reason, Verdicts
from taskorder.core.metrics import metric_named
from taskorder.core.strategies import ORDERED, Strategy
from taskorder.data.deal import JOIN
from taskorder.orderers.search.searches import MIN_AGREEMENT
from taskorder.report.tables import bracketed
from taskorder.report.units import Units

SHOWN, LONG = 10, 60  # of an order's tasks, and of a name's letters


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def decision(found: Verdicts, handover: str = "") -> list[str]:
    """What to do, what that is worth, and how sure it is."""
    return [*_no_order_needed(found, handover), *_on_order(found)]


def _no_order_needed(found: Verdicts, handover: str) -> list[str]:
    if found.best_score is None or found.beats_line != Answer.NO or not found.line:
        return []
    units = units_of(found)
    first = "If your score is accuracy, a model" if units.metric.is_users else "A model"
    better = (
        f"{first} that has no order does better: {ORDER_FREE[found.line]} on the features ({found.line}) retains "
        f"{units.with_article} of {units.phrase(found.scores[found.line])}, and {found.learner} "
        f"{units.phrase(found.best_score)} {_at_its_best(found)}."
    )
    return [" ".join(filter(None, [better, handover, f"If you keep to {found.learner}:"]))]


def handed_over(found: Verdicts, model: str, score: float) -> str:
    """Say that the advice gives a model with no order, whose test score this is."""
    return (
        f"So in Python, advice.model is {model}, which has learned all rows. It was chosen among such models on "
        f"validation rows, and retains {units_of(found).phrase(score)} on other rows."
    )


def _at_its_best(found: Verdicts) -> str:
    return "under its best strategy" if len(found.strategy_scores) > 1 else "in its best order"


def _on_order(found: Verdicts) -> list[str]:
    if found.reason == Reason.UNTESTED:
        return ["What this order is worth could not be tested."]
    if found.reason == Reason.CHANCE:
        return _at_chance(found)
    if found.runs:
        return _from_few_runs(found)
    lines = _clear(found) if found.order == Answer.YES else _not_clear(found)
    if found.protocol != "transfer" or found.sharing == Answer.YES or found.reason == Reason.FEW_SPLITS:
        return lines
    if found.reason == Reason.GAIN:
        yet = "" if found.sharing == Answer.NO else "Yet sharing does not clearly help. "
        lines.append(
            f"{yet}A good order only lets {found.learner} reach its own level sooner, and each task fitted alone is "
            "about as good as that."
        )
    return ["Fit each task alone, since sharing does not help. If you do share:"] * (found.sharing == Answer.NO) + lines


def _short(name: str) -> str:
    """A task of many classes has all their names in its own."""
    first, *others = name.split(JOIN)
    return f"{first} and {len(others)} more" if len(name) > LONG and others[1:] else name


def order_text(order: Sequence[str]) -> str:
    more = f", and {len(order) - SHOWN:,} more" if order[SHOWN:] else ""
    return f"{' > '.join(map(_short, order[:SHOWN]))}{more}"


def the_order(order: Sequence[str], whose: str = "The order") -> str:
    return f"{whose}: {order_text(order)}."


def comes_first(names: Sequence[str], protocol: str) -> list[str]:
    counted = " Curves and counts of tasks begin after that." * (protocol == "transfer")
    return (
        [f"Every order, also a random one, starts with {listing(list(map(_short, names)))}.{counted}"] if names else []
    )


def first_few(names: Sequence[object], most: int) -> str:
    return ", ".join([*map(str, names[:most]), *["..."] * bool(names[most:])])


def sorted_groups(names: Sequence[str]) -> str:
    some = first_few(list(map(_short, names)), 2)
    return (
        f"This is about the classes in their sorted groups ({some}), and "
        "not about other groups of them. To move classes too, choose the orderer rehearsal[classes=true]."
    )


ALL_GROUPS = (
    "This is about all groups of the classes, and not only the sorted ones, since each split deals them anew. "
    "To ask about certain groups, list them as classes_per_task."
)


def trust(agreement: float | None) -> str:
    """`agreement` is the correlation of the stand-ins' scores with the real ones, if that could be worked out."""
    if agreement is None or math.isnan(agreement):
        return "The stand-ins were not trusted, since the real scores were too few or too alike to check them on."
    figures = f"their scores and the real ones have a correlation of {agreement:.2f}"
    if agreement >= MIN_AGREEMENT:
        return f"The stand-ins were trusted: {figures}."
    return f"The stand-ins were not trusted: {figures}, and trust takes {MIN_AGREEMENT}."


def details(found: Verdicts, top: Top | None = None, step: str = "task") -> dict[str, str]:
    """The further questions that the verdicts answer. `step` is what the learning curve counts."""
    answers = {
        "Does sharing help?": _sharing(found),
        "How much is retained?": _retained(found),
        "What do models with no order retain?": _order_free(found),
        "How do the other orderers do?": _others(found),
        "How many tasks are enough?": _enough(found, step),
        "How firm is the top of the list?": _firmness(top) if top else "",
    }
    return {question: answer for question, answer in answers.items() if answer}


def units_of(found: Verdicts) -> Units:
    return Units(metric_named(found.metric), found.score or found.best_score or found.winner_score or 0)


def _at_chance(found: Verdicts) -> list[str]:
    units = units_of(found)
    assert units.metric.chance  # or there would be no such verdict
    chance = units.metric.chance.value
    others = [LINES.get(name, name) for name in found.above_chance]
    first = "Do not rely on this model."
    if found.protocol == "transfer":
        first = f"Use {others[0]} instead." if others else "Nothing can be learned from these features."
    return [
        f"{first} {found.learner} is not clearly better than {chance}, so there is no verdict on order.",
        f"Its {units.name} is {units.phrase(found.score or 0)}, against {units.phrase(found.chance or 0)}.",
    ]


def _effect(found: Verdicts) -> str:
    """Of the orderer that the figures are of."""
    units, gain = units_of(found), found.gain or 0
    early = " early on" if found.protocol == "transfer" else ""
    return f"{'gains' if gain >= 0 else 'loses'} {units.size_of(gain)}{early} against a random order"


def _interval(found: Verdicts) -> str:
    if found.gain_low is None or found.gain_high is None:
        return ""
    sign, units = 1 if (found.gain or 0) >= 0 else -1, units_of(found)
    low, high = sorted((sign * found.gain_low, sign * found.gain_high))
    return f" (95% interval {units.interval(low, high)})"


def _clear(found: Verdicts) -> list[str]:
    name = found.orderer
    if found.reason == Reason.GAIN:
        first = f"Order matters: learn the tasks in {name}'s order."
    elif name in found.reversed:
        first = f"Order matters: avoid the worst order, which {name} finds, or use it as a stress test."
    else:
        first = f"Order matters: avoid {name}'s order. No orderer is confirmed to be better than a random order."
    worth = f"It {_effect(found)}{_interval(found)}."
    if found.saving is not None and found.saving_low is not None and found.saving_high is not None:
        ends = bracketed(found.saving_low, found.saving_high, ".0f")
        worth = f"On average it needs {found.saving:.0f}% fewer tasks (95% interval {ends}). {worth}"
    lasting = units_of(found).size_of(found.gain_on_other_rows or 0)
    return [
        first,
        worth,
        f"That is clear over {found.splits} splits. On rows that the orderer did not see, it is {lasting}.",
    ]


def is_fair_choice(found: Verdicts) -> bool:
    """Return whether an orderer that is not confirmed still leads early on, without needing more tasks."""
    return found.order == Answer.UNCLEAR and (found.gain_low or 0) > 0 and (found.saving or 0) >= 0


def _not_clear(found: Verdicts) -> list[str]:
    units, name, leads = units_of(found), found.orderer, (found.gain_low or 0) > 0
    seen = f"{name} {_effect(found)}{_interval(found)}" if name else "No orderer was set against a random order"
    bound = "" if found.bound is None else units.at_most(found.bound)
    if found.reason == Reason.FEW_SPLITS:
        return [f"Run {FEWEST_FOR_A_VERDICT} splits or more for a verdict: {found.splits} cannot tell.", f"{seen}."]
    if found.reason == Reason.UNCHECKED:
        return [
            "The runs cannot tell whether order matters, since they were not checked on other rows.",
            f"{seen}, but lucky rows can do that too. If the runs are from a baseline, run without it for a verdict.",
        ]
    if found.reason == Reason.ALIKE:
        lucky = leads and (found.gain_on_other_rows or 0) < (found.gain or 0) / 2
        seen += ", but by picking tasks whose rows happen to be lucky." if lucky else "."
        if found.order == Answer.NO:
            worth = f"Apart from the luck of the rows, order is worth less than {bound}."
            return ["Any order will do: the tasks look alike.", worth, seen]
        first = "The tasks look alike, and no order is clearly better than a random one."
        return [first, seen, *[f"The runs cannot rule out that order is worth up to {bound}."] * bool(bound)]
    if found.reason == Reason.BOUNDED:
        return [
            "Any order will do.",
            f"Order is worth less than {bound}, by a 95% interval over {found.splits} splits.",
        ]
    choice = "No order is confirmed to beat a random one."
    if is_fair_choice(found):
        choice = f"{name}'s order is a fair choice, but is not confirmed."
        seen += ", but that is slight, or the other measures do not confirm it"
    elif leads:
        seen += ", but it needs more tasks to reach the higher scores"
    lines = [f"The runs cannot tell whether order matters. {choice}", f"{seen}."]
    if bound:
        spread = units.size_of(found.spread or 0)
        lines.append(f"Random orders have a standard deviation of {spread}, so order may be worth up to {bound}.")
    return lines


def _from_few_runs(found: Verdicts) -> list[str]:
    if found.reason == Reason.ONE_ORDER:
        return ["Only one order was run, so there is no verdict on order.", *_worth_of_winner(found)]
    units = units_of(found)
    cannot = "The runs cannot tell whether order matters"
    spread = units.size_of(found.spread or 0)
    parts = (
        f"What is retained has a standard deviation of {spread} between orders. The seed causes one of "
        f"{units.size_of(found.seed_spread or 0)}, and the luck of the test rows up to "
        f"{units.size_of(found.rows_spread or 0)}."
    )
    lines = {
        Reason.SPREAD: ["Order matters: orders differ by more than the luck of seeds and test rows explains.", parts],
        Reason.ROWS: [f"{cannot}: orders differ under every seed, but lucky test rows may be the cause.", parts],
        Reason.NOISE: [f"{cannot}, beside the noise of the seed.", parts],
        Reason.ONE_SEED: [
            f"{cannot}, since no order was run under two seeds.",
            f"The orders have a standard deviation of {spread}, but the seed may cause as much.",
        ],
        Reason.BOUNDED: ["Any order will do.", f"Order is worth less than {units.at_most(found.bound or 0)}."],
    }[found.reason]
    return [*lines, *_worth_of_winner(found)]


def _worth_of_winner(found: Verdicts) -> list[str]:
    """Give the winning run's test score, and its order's gain if further seeds have measured that."""
    if found.winner_score is None:
        return []
    units = units_of(found)
    has_strategies = len(found.strategy_scores) > 1
    run = "the best order's run" if has_strategies else "the winning run"
    others = "the other runs of orders" if has_strategies else "the other runs"
    scores = f"On the test rows, {run} has {units.with_article} of {units.phrase(found.winner_score)}"
    if found.others_low is not None and found.others_high is not None:
        ends = dict.fromkeys(map(units.phrase, sorted((found.others_low, found.others_high), key=units.shown)))
        scores += f", and {others} have {' to '.join(ends)}"
    if found.gain is None:
        return [f"{scores}."]
    return [
        f"{scores}.",
        f"Trained again under other seeds, {found.orderer}'s order {_effect(found)}{_interval(found)}.",
    ]


def _sharing(found: Verdicts) -> str:
    if not found.scores or found.protocol != "transfer":
        return ""
    units, learner, line = units_of(found), found.learner, LINES[found.line or ""]
    first = {
        Answer.YES: "Sharing helps."
        if found.shared_by == learner
        else f"Sharing helps, but not clearly with {learner}.",
        Answer.UNCLEAR: "The runs cannot tell whether sharing helps.",
        Answer.NO: "Sharing does not help: the tasks share little, or each has enough rows of its own.",
    }[found.sharing]
    lines = listing([f"{units.phrase(found.scores[name])} for {title}" for name, title in LINES.items()])
    score = units.phrase(found.score or 0)
    words = [
        first,
        f"After a random order {learner} has {units.with_article} of {score}, against {lines}.",
    ]
    if found.reason == Reason.CHANCE:
        return words[1]
    if found.reason != Reason.FEW_SPLITS:
        against = {
            Answer.YES: "It beats all three.",
            Answer.UNCLEAR: f"So it does not clearly beat a simple fit here: {line} does about as well.",
            Answer.NO: f"So it does not beat a simple fit here: {line} does better.",
        }
        words.append(against[found.beats_line])
    if rival := found.better_learner:
        words.append(f"{rival} would do better than {learner}, with {units.phrase(found.scores[rival])}.")
    return " ".join(words)


def _retained(found: Verdicts) -> str:
    if found.protocol != "retention" or found.score is None or found.reason == Reason.CHANCE:
        return ""
    units = units_of(found)
    retained = f"{units.with_article} of {units.phrase(found.score)}"
    usual = "After all tasks in a random order"
    if found.runs and not found.orderer:
        usual = "On average over the runs"
    elif found.runs and found.gain is not None:
        usual = "Under the other seeds, after all tasks in a random order"
    if next((name for name in found.strategy_scores if name in ORDERED), None) == Strategy.REPLAY:
        usual += " with replay"
    words = f"{usual}, {found.learner} retains {retained}"
    if found.gain is not None and (found.order == Answer.YES or found.runs):
        words += f", and in {found.orderer}'s order {units.phrase(found.score + found.gain)}"
    return f"{words}."


def _order_free(found: Verdicts) -> str:
    if found.best_score is None:
        return ""
    units = units_of(found)
    lines = listing([f"{name} {units.phrase(score)}" for name, score in found.scores.items()])
    against = f" {_at_its_best(found).capitalize()}, {found.learner} beats them all." * (found.beats_line == Answer.YES)
    what = "as accuracies on the same test rows" if units.metric.is_users else "on the same test rows"
    return f"Models that are the same after any order retain, {what}: {lines}.{against}"


def _others(found: Verdicts) -> str:
    def named(gains: Mapping[str, float]) -> str:
        sizes = [f"{name} by {units_of(found).size_of(gain)}" for name, gain in gains.items() if name != found.orderer]
        return listing(sizes) if sizes else ""

    groups = {"Clearly better than a random order too": found.better, "Clearly worse": found.worse}
    return " ".join(f"{title}: {names}." for title, gains in groups.items() if (names := named(gains)))


def _enough(found: Verdicts, noun: str) -> str:
    """The counts are those of the top level."""
    if found.enough is None or found.enough_at_random is None or found.steps is None or found.sharing == Answer.NO:
        return ""
    ours, usual, steps = math.ceil(found.enough), math.ceil(found.enough_at_random), found.steps
    if ours >= steps:
        return f"No fewer are enough: the score still improves at {steps:,} {noun}s, the most that were tested."
    are = "is" if ours == 1 else "are"
    first = f"About {counted(ours, noun)} in {found.orderer}'s order {are} enough, against {usual:,} at random,"
    if ours == usual:
        first = f"About {counted(usual, noun)} {are} enough, even at random,"
    return f"{first} to get {FRACTIONS[-1]:.0%} of the gain from one {noun} to {steps:,}, the most that were tested."


def _firmness(top: Top) -> str:
    firm = [f"'{_short(name)}'" for name in top.firm]
    place = "first" if top.size == 1 else f"among the first {top.size}"
    stay = f"{listing(firm or ['no task'])} {'stay' if firm[1:] else 'stays'} {place} on most other samples of the rows"
    if len(firm) >= top.size:
        return f"The top of the list is firm: {stay}."
    many = ", so many would do equally well" if top.reached > 2 * top.size + 1 else ""
    verdict = "partly firm: only" if firm else "not firm:"
    return f"The top of the list is {verdict} {stay}. In all, {top.reached} tasks get there{many}."
