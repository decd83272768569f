"""Which strategies a trainer's commands allow, and what to add for the others."""

from collections.abc import Sequence

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.strategies import ALL, MERGING, ORDERED, Strategy
from taskorder.pipeline.trainer.spec import Spec

_WITH_ROWS = "give a FILE, and add `--rows {rows}` to 'train'"


def lacking_for(strategy: Strategy, spec: Spec) -> str:
    """Return what the user must do before a strategy can run, or "" if it can."""
    if strategy in MERGING:
        return "" if spec.merge else "add a line such as `merge: python merge.py --out {out} {models}`"
    if strategy == Strategy.SEQUENCE or spec.takes("train", "rows"):
        return ""
    if strategy == Strategy.REVIEWED:
        return _WITH_ROWS
    name = "tasks" if strategy == Strategy.MIXED else "earlier"
    return "" if spec.takes("train", name) else f"add `--{name} {{{name}}}` to 'train', or {_WITH_ROWS}"


def chosen_strategies(names: Sequence[str], spec: Spec) -> list[Strategy]:
    """Return the strategies to run, or refuse one that is named. Without `replay`, `sequence` is always among them."""
    chosen = {strategy for strategy in Strategy if ALL in names and not lacking_for(strategy, spec)}
    for name in names:
        if name == ALL:
            continue
        if name not in list(Strategy):
            raise unknown("strategy", name, [*Strategy, ALL])
        if lacking := lacking_for(Strategy(name), spec):
            raise TaskOrderError(f"The trainer's commands do not allow the strategy '{name}'. For that, {lacking}.")
        chosen.add(Strategy(name))
    if chosen.isdisjoint(ORDERED):
        chosen.add(Strategy.SEQUENCE)
    return [strategy for strategy in Strategy if strategy in chosen]


def untried(names: Sequence[str], spec: Spec) -> dict[str, str]:
    """Return the strategies that the answer says were not tried, each with what to do for it.

    Those are the ones that `all` had to leave out. If none is named, it is `mixed`, which usually wins.
    """
    if names:
        lacking = {strategy.value: lacking_for(strategy, spec) for strategy in Strategy if ALL in names}
        return {name: fix for name, fix in lacking.items() if fix}
    fix = "write `strategies: all` in the trainer"
    if lacking_for(Strategy.MIXED, spec):
        fix += ", and let 'train' take {tasks} or a FILE's {rows}"
    return {Strategy.MIXED.value: fix}
