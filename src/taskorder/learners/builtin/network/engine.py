"""The network's state, and what each method does around a task's training.

Every draw is keyed by the seed and the task's name, so the state depends on the tasks learned and their order alone.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats, Ints, linear_margins, with_bias
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import Task, kept_with_rows
from taskorder.learners.base.finetuning import HeadedEngine
from taskorder.learners.builtin.network.descent import Penalty, Rows, Singles, adam, fisher, hidden_units, sgd
from taskorder.learners.builtin.network.settings import RATES, Settings

BODY = None  # the hidden layer's name. A head's is text.
FISHER_ROWS = 1_000  # at most, for EWC's Fisher information, which is exact over the labels
LARGE, HUGE = 20, 1e4  # weights, which start below 1
STACK = 2**20  # weights that are trained at once


class Net(NamedTuple):
    layers: Mapping[str | None, Singles]
    """A head that is not here is still as it was drawn."""
    penalties: Mapping[str | None, Penalty]
    stored: Mapping[str, Task]
    """The rows to replay, by their task's name."""


class NetworkEngine(HeadedEngine):
    model: Net

    def __init__(self, problem: Problem, key: Key, settings: Settings) -> None:
        super().__init__(problem)
        self.key, self.settings = key, settings
        body = _drawn(stream(*key, "body"), settings.hidden, problem.features)
        self.model, self.stack_size = Net({BODY: body}, {}, {}), max(1, STACK // body.size)

    def trained(self, models: Sequence[Net], rows: Task) -> list[Net]:
        """Networks that replay the same tasks see the same mini-batches."""
        stacks, found = defaultdict(list), {}
        for i, net in enumerate(models):
            stacks[tuple(sorted(net.stored.keys() - {rows.name}))].append(i)
        for replayed, members in stacks.items():
            nets, rng = [models[i] for i in members], stream(*self.key, "batches", rows.name)
            tasks, picks = [rows, *(nets[0].stored[name] for name in replayed)], self._picks(rng, len(rows))
            kept = rows[picks.ravel()[: min(len(rows), self.settings.memory)]]  # no row twice, if it is seen at all
            if replayed:
                picks = np.hstack([picks, len(rows) + self._picks(rng, sum(map(len, tasks[1:])))])
            for i, net in zip(members, self._descend(nets, tasks, picks), strict=True):
                found[i] = self._guarded(net, rows, kept)
        return [found[i] for i in range(len(models))]

    def learn_jointly(self, tasks: Ints) -> None:
        """With as many updates as the tasks get one after another."""
        rows = sorted((self.tasks[task] for task in tasks.tolist()), key=lambda task: task.name)
        picks = self._picks(stream(*self.key, "jointly"), sum(map(len, rows)), times=len(rows))
        (self.model,) = self._descend([self.model], rows, picks)
        for task in tasks.tolist():
            self._count(task)

    def outputs(self, model: Net, rows: Task) -> Floats:
        head, units = self._layer(model, self.head(rows)), _inputs(rows) @ model.layers[BODY].T
        return linear_margins(head, np.maximum(units, 0, out=units)).astype(float)

    def _picks(self, rng: np.random.Generator, rows: int, times: int = 1) -> Ints:
        """The rows of each mini-batch: one shuffled pass after another."""
        count = times * self.settings.steps * self.settings.batch
        passes = rng.permuted(np.tile(np.arange(rows), (-(-count // rows), 1)), axis=1)
        return passes.ravel()[:count].reshape(-1, self.settings.batch)

    def _descend(self, nets: Sequence[Net], tasks: Sequence[Task], picks: Ints) -> list[Net]:
        """Train the body, and the heads of these tasks as one layer."""
        heads = list(dict.fromkeys(map(self.head, tasks)))

        def stacked(part: Callable[[Net, str | None], Singles]) -> list[Singles]:
            return [
                np.array([np.vstack([part(net, name) for name in names]) for net in nets]) for names in ([BODY], heads)
            ]

        layers, penalties = stacked(self._layer), []
        if any(net.penalties for net in nets):
            stiffness = stacked(lambda net, name: self._penalty(net, name).stiffness)
            penalties = list(map(Penalty, stiffness, stacked(lambda net, name: self._penalty(net, name).anchor)))
        X, targets, counted = self._table(tasks, heads)
        batches = (Rows(X[some], targets[:, some], None if counted is None else counted[:, some]) for some in picks)
        optimize = adam if self.settings.optimizer == "adam" else sgd
        with np.errstate(all="ignore"):
            optimize(layers, batches, self.loss == "logistic", penalties, self.settings.rate)
            diverged = _diverged(layers, X[picks[-1]])
        if diverged:
            lower = min(self.settings.rate / 10, RATES[self.settings.optimizer])
            raise TaskOrderError(
                f"The network diverged on task '{tasks[0].name}' at the rate {self.settings.rate:g}. "
                f"Lower it, as in network[rate={lower:g}], or scale the data."
            )
        names = [BODY, *heads]
        return [
            net._replace(layers=net.layers | dict(zip(names, [body, *np.split(head, len(heads))], strict=True)))
            for net, body, head in zip(nets, *layers, strict=True)
        ]

    def _table(self, tasks: Sequence[Task], heads: list[str]) -> Rows:
        X = np.concatenate(list(map(_inputs, tasks)))
        targets = np.hstack(list(map(self.targets, tasks)), dtype=np.float32)
        if len(heads) == 1:
            return Rows(X, targets)
        owners = np.repeat([heads.index(self.head(task)) for task in tasks], list(map(len, tasks)))
        counted = np.arange(len(heads)).repeat(self.width)[:, None] == owners
        return Rows(X, np.tile(targets, (len(heads), 1)) * counted, counted)

    def _guarded(self, net: Net, rows: Task, kept: Task) -> Net:
        """The method's step after a task."""
        method, strength, names = self.settings.method, self.settings.strength, (BODY, self.head(rows))
        if method == "finetune":
            return net
        if method == "replay":
            return net._replace(stored={**net.stored, rows.name: kept})
        layers = [net.layers[name] for name in names]
        if method == "l2":
            penalties = [Penalty(np.full_like(layer, strength), layer) for layer in layers]
        else:
            X = _inputs(rows)[:: -(-len(rows) // FISHER_ROWS)]
            parts = zip(names, fisher(layers[0], layers[1], X, self.loss == "logistic"), layers, strict=True)
            penalties = [_joined(self._penalty(net, name), Penalty(strength * F, layer)) for name, F, layer in parts]
        return net._replace(penalties={**net.penalties, **dict(zip(names, penalties, strict=True))})

    def _layer(self, net: Net, name: str | None) -> Singles:
        return net.layers[name] if name in net.layers else self._new_head(str(name))

    def _new_head(self, name: str) -> Singles:
        return _drawn(stream(*self.key, "head", name), self.width, self.settings.hidden)

    def _penalty(self, net: Net, name: str | None) -> Penalty:
        return net.penalties.get(name) or Penalty(*[np.zeros_like(self._layer(net, name))] * 2)

    def _widened(self) -> Net:
        layers, penalties = dict(self.model.layers), dict(self.model.penalties)
        for name in layers.keys() - {BODY}:
            new = self._new_head(str(name))[len(layers[name]) :]
            layers[name] = np.vstack([layers[name], new])
            if name in penalties:
                penalties[name] = Penalty(*(np.vstack([part, 0 * new]) for part in penalties[name]))
        return self.model._replace(layers=layers, penalties=penalties)


def _diverged(layers: Sequence[Singles], X: Singles) -> bool:
    """Whether a network's weights are huge, or are large and have put every unit out of action on these rows."""
    sizes = np.maximum(*(np.abs(layer).max(axis=(1, 2)) for layer in layers))
    if (sizes < LARGE).all():
        return False
    active = hidden_units(layers[0], X)[:, :-1].any(axis=(1, 2))
    return not (sizes < np.where(active, HUGE, LARGE)).all()


def _drawn(rng: np.random.Generator, outputs: int, inputs: int) -> Singles:
    """Uniform within 1 / sqrt(inputs) of 0, as in PyTorch's linear layers."""
    return (rng.uniform(-1, 1, (outputs, inputs + 1)) / np.sqrt(max(1, inputs))).astype(np.float32)


def _joined(one: Penalty, other: Penalty) -> Penalty:
    """Two quadratic penalties add up to one, but for a constant."""
    stiffness = one.stiffness + other.stiffness
    share = np.divide(other.stiffness, stiffness, out=np.ones_like(stiffness), where=stiffness > 0)
    return Penalty(stiffness, one.anchor + share * (other.anchor - one.anchor))


@kept_with_rows
def _inputs(rows: Task) -> Singles:
    with np.errstate(over="ignore"):  # the network then diverges, and says so
        return with_bias(rows.X).astype(np.float32)
