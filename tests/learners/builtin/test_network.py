"""The network against PyTorch, which works out every gradient for itself."""

import numpy as np
import pytest

import taskorder as to
from taskorder.core.problem import Problem
from taskorder.learners.builtin.network import descent
from taskorder.learners.builtin.network.engine import BODY, NetworkEngine
from taskorder.learners.registry import load
from tests.support import ROOT, classified, toy

torch = pytest.importorskip("torch", reason="needs PyTorch: pip install torch")
functional = torch.nn.functional


def tensor(array, **options):
    return torch.tensor(np.array(array), dtype=torch.float64, **options)


def forward(body, head, X):
    units = functional.linear(tensor(X), body[:, :-1], body[:, -1]).relu()
    return functional.linear(units, head[:, :-1], head[:, -1])


def row_losses(outputs, y, classifies):
    if classifies:
        return functional.cross_entropy(outputs, tensor(y).long(), reduction="none")
    return (outputs[:, 0] - tensor(y)) ** 2 / 2


def fisher(body, head, X, classifies):
    """Row by row and label by label. A regression's noise is standard normal."""
    total = [torch.zeros_like(body), torch.zeros_like(head)]
    for row in X:
        outputs = forward(body, head, row[None])[0]
        terms = (
            zip(outputs.softmax(0).detach(), outputs.log_softmax(0), strict=True) if classifies else [(1, outputs[0])]
        )
        for weight, term in terms:
            for part, slope in zip(total, torch.autograd.grad(term, [body, head], retain_graph=True), strict=True):
                part += weight * slope**2 / len(X)
    return total


@pytest.mark.parametrize("outputs", [1, 2, 4])
def test_gradients_and_fisher_of_a_stack(outputs):
    rng, classifies = np.random.default_rng(outputs), outputs > 1
    bodies, heads, X = rng.normal(size=(3, 6, 5)), rng.normal(size=(3, outputs, 7)), rng.normal(size=(9, 4))
    y = rng.integers(outputs, size=9) if classifies else rng.normal(size=9)
    rows = descent.Rows(np.column_stack([X, np.ones(9)]), np.eye(outputs)[:, y] if classifies else y[None])
    ours = descent.gradients(bodies, heads, rows, classifies)
    for i in range(3):
        layers = tensor(bodies[i], requires_grad=True), tensor(heads[i], requires_grad=True)
        theirs = torch.autograd.grad(row_losses(forward(*layers, X), y, classifies).mean(), layers)
        found = [part[i] for part in ours] + descent.fisher(bodies[i], heads[i], rows.X, classifies)
        for one, other in zip(found, [*theirs, *fisher(*layers, X, classifies)], strict=True):
            np.testing.assert_allclose(one, other, atol=1e-12)


@pytest.mark.parametrize(("loss", "heads"), [("logistic", "class"), ("logistic", "task"), ("squared", "task")])
@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize("method", ["finetune", "l2,strength=0.5", "ewc,strength=3", "replay,memory=5"])
def test_three_tasks_in_turn(monkeypatch, method, optimizer, loss, heads):
    """PyTorch gets the same first weights and mini-batches, and each earlier task's penalty as its paper has it."""
    classifies, calls, descend = loss == "logistic", [], NetworkEngine._descend
    tasks = (classified(tasks=3, rows=18) if classifies else toy(tasks=3, rows=18)).tasks
    monkeypatch.setattr(NetworkEngine, "_descend", lambda *given: calls.append(given[2:]) or descend(*given))
    learner = load(f"network[hidden=6,steps=8,batch=7,optimizer={optimizer},method={method}]")
    engine, cell = (
        learner.engine(learner.default, Problem(loss, 4, 3 if classifies else 2, heads), (0,)),
        learner.default,
    )
    engine.receive(np.arange(3), engine.batch(tasks))
    names = [BODY, *map(engine.head, tasks)]
    layers, penalties = {name: tensor(engine._layer(engine.model, name), requires_grad=True) for name in names}, []

    for number, task in enumerate(tasks):
        engine.learn(number)
        sources, picks = calls[-1]
        assert [len(each) for each in sources] == [len(task)] + [5] * number * (cell["method"] == "replay")
        rows = [(engine.head(each), each[i : i + 1]) for each in sources for i in range(len(each))]
        trained = [layers[name] for name in {BODY, *(head for head, _ in rows)}]
        steps = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[optimizer](trained, lr=cell["rate"])
        for batch in picks:
            chosen = (rows[i] for i in batch)
            total = sum(row_losses(forward(layers[BODY], layers[h], r.X), r.y, classifies) for h, r in chosen) / len(
                batch
            )
            for weights, importance, anchor in penalties:
                total = total + cell["strength"] / 2 * (importance * (weights - anchor) ** 2).sum()
            steps.zero_grad()
            total.backward()
            steps.step()
        own = layers[BODY], layers[engine.head(task)]
        if cell["method"] == "l2":
            penalties = [(weights, 1, weights.detach().clone()) for weights in own]
        if cell["method"] == "ewc":
            penalties += [
                (w, F, w.detach().clone()) for w, F in zip(own, fisher(*own, task.X, classifies), strict=True)
            ]
        for name, weights in engine.model.layers.items():
            np.testing.assert_allclose(weights, layers[name].detach(), atol=2e-5)


def test_the_example_learner_passes_the_check_and_gets_an_order():
    name, tasks = f"{ROOT}/examples/torch_learner.py[steps=5]", to.load_dataset("split_digits")
    to.check_learner(name)
    model = to.make_learner(name, loss="logistic", classes=10, random_state=0)
    assert (
        sorted(to.order_tasks(tasks, "rehearsal[budget=30]", model, protocol="retention", heads="task")) == tasks.names
    )
