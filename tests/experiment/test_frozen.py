"""Orders, curves and predictions that release 0.1.0 gave, at fixed cells."""

import json
import math
from functools import partial

import numpy as np
import pytest

import taskorder as to
from tests.frozen import every_method
from tests.support import ROOT, real, runs, toy

ORDERERS = [
    *("random", "random_control", "largest_first", "given[order=t3|t1|t8]", "oracle"),
    *("infomax", "diversity", "diversity_pp", "diversity[reverse=true]", "minimal_loss", "minimal_loss_pool"),
    *("qr", "qr[classes=5,standardize=false]", "lookahead", "lookahead[sample=3]", "periphery_to_core", "max_path"),
    *(f"curriculum[scorer={scorer}]" for scorer in ("mahalanobis", "density", "noise", "entropy", "teacher")),
    *("curriculum[scorer=self_taught]", "curriculum[pacing=linear,reverse=true,weighting=linear]"),
]
SCENARIOS = {
    "default": {},
    "rounds": {"rounds": 2},
    "batches": {"rounds": 2, "batch": 4},
    "targeted": {"targeted": True},
    "none held out": {"held_out": 0, "backward_transfer": True},
    "scaled": {"scale": True, "backward_transfer": True},
}
REAL = {
    "land_mine": {"k": 2, "ridge": math.exp(-5), "mu": math.exp(-12), "lam": math.exp(-10)},
    "london_schools": {"k": 2, "ridge": math.exp(-1), "mu": math.exp(-12), "lam": math.exp(-10)},
    "computer_survey": {"k": 2, "ridge": math.e, "mu": math.exp(-5), "lam": math.exp(-5)},
}


def simulated(tasks, orderers, **options):
    answers = {}
    for name in orderers:
        (run,) = runs(tasks, name, repeats=1, **options)
        answers[name] = [*run.order, *run.curve, run.zero_codes, run.backward_transfer or 0]
    return answers


def on_toys(loss, scenario):
    targeted = ["targeted_infomax", "lookahead[targeted=false]"] if scenario == "targeted" else []
    return simulated(toy(loss), ORDERERS + targeted, **SCENARIOS[scenario])


def on_real(name):
    return simulated(real(name), ["random", "infomax", "diversity", "qr", "minimal_loss", "lookahead"], cell=REAL[name])


def whole_view(loss, scenario):
    every_method.SEEN.clear()
    (run,) = runs(toy(loss), every_method.scores, repeats=1, **SCENARIOS[scenario])
    return {"order": run.order, "seen": np.ravel(every_method.SEEN)}


def from_python(loss):
    tasks, model = toy(loss), to.ELLA(k=2, loss=loss, random_state=3)

    def order(some, orderer, **options):
        return [int(name[1:]) for name in to.order_tasks(some, orderer, model, **options)]

    answers = {name: order(tasks, name) for name in ORDERERS if name != "oracle"}
    answers["for a target"] = order(tasks, "targeted_infomax", target="t4")
    for task in (*tasks.tasks[:4], tasks[1]):
        model.partial_fit(task.X, task.y, task=task.name)
    model.transfer(tasks[4].X, tasks[4].y, task="new")
    for name in ("lookahead", "minimal_loss_pool", "diversity_pp", "qr"):
        answers[f"{name}, after learning"] = order(to.TaskSet(tasks.tasks[5:], loss), name)
    predict = model.predict if loss == "squared" else model.predict_proba
    predictions = [predict(tasks[0].X[:3], task=name) for name in ("t1", "new")]
    return answers | {"predictions": np.ravel(predictions), "basis": model.basis_.ravel()}


CASES = {name: partial(on_real, name) for name in REAL}
for loss in ("squared", "logistic"):
    CASES |= {f"{loss}, {name}": partial(on_toys, loss, name) for name in SCENARIOS}
    CASES |= {f"view, {loss}, {name}": partial(whole_view, loss, name) for name in ("batches", "targeted")}
    CASES[f"python, {loss}"] = partial(from_python, loss)


@pytest.mark.parametrize("case", CASES)
def test_the_answers_are_those_of_the_first_release(case):
    expected, answers = json.loads((ROOT / "tests/frozen/answers.json").read_text())[case], CASES[case]()
    assert list(answers) == list(expected)
    for name, values in answers.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-6, atol=1e-8, err_msg=name)
