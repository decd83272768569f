"""What `judge` gives: words from a fixed list, and numbers. docs/reference/results.md lists them for users."""

import json
import math
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Self


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNCLEAR = "unclear"


class Reason(StrEnum):
    """Why the answer on order is what it is."""

    GAIN = "gain"
    LOSS = "loss"
    """The only clear effect is of an order that does worse than a random one."""
    SPREAD = "spread"
    """Among few runs, orders differ by more than the luck of seeds and of rows explains."""
    ROWS = "rows"
    """Among few runs, orders differ by more than seeds do, but the luck of the test rows may be the cause."""
    BOUNDED = "bounded"
    ALIKE = "alike"
    NOISE = "noise"
    UNCHECKED = "unchecked"
    """There is a lead, but it was not tried on other rows."""
    CHANCE = "chance"
    FEW_SPLITS = "few_splits"
    ONE_SEED = "one_seed"
    """No order was run twice."""
    ONE_ORDER = "one_order"
    UNTESTED = "untested"


@dataclass(frozen=True, kw_only=True)
class Verdicts:
    """For one learner on one data set. Scores and gains are in the units of `metric`, and None if not measured."""

    dataset: str
    learner: str
    sharing: Answer = Answer.UNCLEAR
    order: Answer = Answer.UNCLEAR
    reason: Reason = Reason.UNTESTED
    protocol: str
    metric: str
    splits: int = 0

    orderer: str | None = None
    """The one that the figures on order are of."""
    gain: float | None = None
    gain_low: float | None = None
    gain_high: float | None = None
    gain_on_other_rows: float | None = None
    bound: float | None = None
    """Unless order matters: it is worth less than this."""
    spread: float | None = None
    """The standard deviation between random orders."""
    seed_spread: float | None = None
    """That between seeds, where few runs can tell. `spread` is then the order's part alone."""
    rows_spread: float | None = None
    """The standard deviation that the luck of the test rows can cause, where there are few runs."""
    test_rows: int | None = None
    """The number of them for each task, if `rows_spread` is a bound that rests on it."""
    winner_score: float | None = None
    """Within a budget, the test score of the run that won."""
    others_low: float | None = None
    others_high: float | None = None
    """The lowest and the highest test score of the other runs."""
    runs: int | None = None
    """How many, where the verdict rests on few runs of one split."""
    orders: int | None = None
    better: dict[str, float] = field(default_factory=dict)
    """The gain of each orderer that is clearly above Random."""
    worse: dict[str, float] = field(default_factory=dict)
    reversed: list[str] = field(default_factory=list)
    """The orderers that look for the worst order."""
    saving: float | None = None
    saving_low: float | None = None
    saving_high: float | None = None
    enough: float | None = None
    enough_at_random: float | None = None
    steps: int | None = None

    score: float | None = None
    """After a random order."""
    chance: float | None = None
    above_chance: list[str] = field(default_factory=list)
    """The learners and lines that clearly are."""
    scores: dict[str, float] = field(default_factory=dict)
    """Of the reference lines and the other learners."""
    shared_by: str | None = None
    """The model that the figures on sharing are of: the learner if it gains, or else the best."""
    sharing_gain: float | None = None
    sharing_low: float | None = None
    sharing_high: float | None = None
    line: str | None = None
    """The simplest of the reference lines that do about as well as the best."""
    beats_line: Answer = Answer.UNCLEAR
    best_score: float | None = None
    """Under retention, what the learner retains in its best order. That is what is set against the line."""
    better_learner: str | None = None

    strategy: str | None = None
    """Within a budget, that of the model which is best on the validation rows."""
    strategy_scores: dict[str, float] = field(default_factory=dict)
    """The test score of each strategy's best model, from the best on the validation rows."""
    strategy_is_better: Answer = Answer.UNCLEAR
    """Whether the winner clearly beats the best order, or, if it is that order, the runner-up."""
    strategy_lead: float | None = None
    strategy_seeds: int = 0
    """The further seeds under which the lead is measured. If there are none, it is that of the first."""
    start_score: float | None = None
    """That of a trainer's `start`, before any training."""

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Self:
        answers = entry.keys() & {"sharing", "order", "beats_line", "strategy_is_better"}
        words: dict[str, Any] = {key: Answer(entry[key]) for key in answers}
        words["reason"] = Reason(entry["reason"])
        return cls(**entry | words)

    def to_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self), allow_nan=False))


def figure(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None
