"""`judge` on evidence that is made up so that the right verdict is known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from taskorder.analysis.evidence import Evidence
from taskorder.analysis.judge import judge
from taskorder.analysis.verdicts import Reason, Verdicts
from taskorder.core.arrays import early_mean
from taskorder.core.metrics import ACCURACY, RMSE
from taskorder.report.decision import decision, is_fair_choice
from taskorder.report.details import details

WAVE = np.sin(np.arange(10) * 0.2 * np.pi) * np.sqrt(1.8)  # a mean of 0, and a standard deviation of 1


def retention(seen=0.0, other=0.0, noise=0.001, spread=0.0005, own_lead=0.15, level=0.8, **more):
    """One orderer's gains over a random order that retains `level`, where chance is a half."""
    matrices = np.broadcast_to(level + own_lead * np.eye(4, 3, -1), (10, 1, 4, 3))
    made = Evidence(
        dataset="d",
        learner="mine",
        protocol="retention",
        metric=ACCURACY,
        curves={"random": np.full((10, 1), level), "a": (level + seen + noise * WAVE)[:, None]},
        other_rows={"random": np.full(10, level), "a": level + other + noise * WAVE},
        served={"mine": np.full((10, 3), 0.9), "chance": np.full((10, 3), 0.5)},
        random_orders=np.tile(level + spread * np.array([-1, 0, 1]), (10, 1)),
        matrices=matrices,
    )
    return replace(made, **more)


def transfer(alone=10, pooled=12, partly=9.5, mine=9, lead=0.0, chance=20, **more):
    """These are RMSEs. The orderer leads by `lead` at every step."""
    ends = {"single_task": alone, "pooled": pooled, "partly_pooled": partly, "mine": mine, "other": 9, "chance": chance}
    random = -mine - np.array([2, 1, 0]) + WAVE[:, None]
    made = Evidence(
        dataset="d",
        learner="mine",
        protocol="transfer",
        metric=RMSE,
        curves={"random": random, "a": random + lead + 0.01 * WAVE[:, None]},
        other_rows={"random": WAVE, "a": 1.01 * WAVE + lead},
        served={name: np.tile(WAVE - score, (10, 1)) for name, score in ends.items()},
        scores={name: -score for name, score in ends.items() if name != "chance"},
    )
    return replace(made, **more)


ORDERS = [
    (retention(0.05, 0.04), "yes", "gain"),
    (retention(-0.05, -0.04, reversed=["a"]), "yes", "loss"),
    (retention(0.05, 0.0), "unclear", "noise"),
    (retention(0.05, -0.05), "unclear", "noise"),
    (retention(0.05, np.nan), "unclear", "unchecked"),
    (retention(0.05, 0.01, own_lead=0), "no", "alike"),
    (retention(0.05, 0.05, noise=0.05, own_lead=0), "yes", "gain"),
    (retention(0.02, 0.02, noise=0.05, own_lead=0), "unclear", "alike"),
    (retention(own_lead=0, spread=0.05), "unclear", "alike"),
    (retention(0.05, 0.01, own_lead=0, uneven=True), "yes", "gain"),
    (retention(0.002, 0.002), "no", "bounded"),
    (retention(spread=0.011), "unclear", "noise"),
    (retention(random_orders=None), "unclear", "noise"),
    (retention(noise=0.05), "unclear", "noise"),
    (retention(0.002, 0.002, level=0.5), "unclear", "chance"),
    (transfer(lead=1, chance=9), "unclear", "chance"),
    (transfer(lead=1), "yes", "gain"),
    (transfer(lead=1, partly=10, mine=10), "yes", "gain"),
    (transfer(pooled=9), "no", "alike"),
]


@pytest.mark.parametrize(("evidence", "answer", "reason"), ORDERS)
def test_the_answer_on_order_is_stored_whole_and_has_words(evidence, answer, reason):
    found = judge(evidence)
    assert (found.order, found.reason) == (answer, reason)
    assert Verdicts.from_json(json.loads(json.dumps(found.to_json()))) == found
    assert not {"None", "nan"} & set(" ".join([*decision(found), *details(found).values()]).split())
    assert answer != "no" or found.bound is not None


def test_the_bound_covers_the_orderers_and_the_spread_of_random_orders():
    assert judge(retention(spread=0.011)).bound == pytest.approx(0.022)
    assert judge(retention(0.003, 0.003)).bound == pytest.approx(
        0.003 + stats.t.ppf(0.975, 9) * 0.001 / 10**0.5, rel=0.03
    )


@pytest.mark.parametrize("seed", range(5))
def test_several_orderers_pass_as_in_statsmodels_holm(seed):
    rng = np.random.default_rng(seed)
    gains = {str(i): 0.02 + 0.025 * rng.normal(size=10) for i in range(8)} | {"random": np.zeros(10)}
    found = judge(retention(curves={name: 0.8 + own[:, None] for name, own in gains.items()}, other_rows=gains))
    passed = multipletests([stats.ttest_1samp(gains[str(i)], 0).pvalue for i in range(8)], method="holm")[0]
    assert set(found.better) == {str(i) for i in np.flatnonzero(passed)}


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (transfer(), ("yes", "mine", "partly_pooled", "yes", None)),
        (transfer(pooled=9, partly=8.99, mine=9.5), ("yes", "mine", "pooled", "no", "other")),
        (transfer(partly=9, mine=11), ("yes", "partly_pooled", "partly_pooled", "no", "other")),
        (transfer(partly=9.99, mine=11), ("no", "partly_pooled", "single_task", "no", "other")),
        (transfer(partly=10, mine=9.7, timed=True), ("unclear", "mine", "single_task", "yes", "other")),
        (transfer(timed=True), ("yes", "mine", "partly_pooled", "yes", None)),
    ],
)
def test_sharing(evidence, expected):
    found = judge(evidence)
    assert (found.sharing, found.shared_by, found.line, found.beats_line, found.better_learner) == expected


def test_few_splits_get_no_verdict():
    whole = transfer(lead=1)
    few = {
        key: {name: own[:9] for name, own in getattr(whole, key).items()} for key in ("curves", "other_rows", "served")
    }
    found = judge(replace(whole, **few))
    assert (found.sharing, found.order, found.reason) == ("unclear", "unclear", Reason.FEW_SPLITS)
    assert found.gain == pytest.approx(1, abs=0.01)


def with_curves(**gains):
    """Random rises from -11 to -9 over 20 steps. Each orderer has these gains over it, also on other rows."""
    random = np.linspace(-11, -9, 20) + WAVE[:, None]
    curves = {name: random + gain + 0.001 * WAVE[:, None] for name, gain in gains.items()}
    other_rows = {name: early_mean(curve) for name, curve in (curves | {"random": random}).items()}
    return transfer(curves=curves | {"random": random}, other_rows=other_rows)


def test_an_early_lead_that_saves_no_tasks_is_not_called_better():
    steps = np.arange(20)
    evidence = with_curves(sprinter=np.where(steps < 2, 1.5, -0.2))
    assert judge(evidence).gain_low > 0 > evidence.savings["sprinter"][2]
    assert (judge(evidence).better, judge(evidence).worse, judge(evidence).order) == ({}, {}, "unclear")
    assert not is_fair_choice(judge(evidence))


def test_the_answer_speaks_of_the_confirmed_orderer_that_saves_most():
    steps = np.arange(20)
    found = judge(with_curves(sprinter=np.where(steps < 1, 2.0, 0.1), steady=0.4))
    assert found.better["sprinter"] > found.better["steady"]
    assert found.orderer == "steady"
