"""What a user asks for, through `advise` or a command. It holds only values, and loads no library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

AUTO = "auto"


class EllaOptions(NamedTuple):
    """ELLA's hyperparameters as the user typed them. One that is None is tuned."""

    k: int | None = None
    ridge: str | None = None
    mu: str | None = None
    lam: str | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def are_all_given(self) -> bool:
        return None not in self


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `advise`, `order` and `compare`. None, or an empty sequence, stands for the default."""

    learners: Sequence[str | type] = ()
    orderers: Sequence[str | Callable[..., Any]] = ()
    goal: str | None = None
    """The one task for whose sake the others are ordered."""
    protocol: str = "transfer"
    heads: str = "shared"
    scale: bool | None = None
    reduce: bool = True
    """Whether many features may be projected on a few, for speed."""
    seed: int = 0
    budget: int | None = None
    ella: EllaOptions = field(default_factory=EllaOptions)

    # The rest is for commands alone.
    source: str | None = None
    """The FILE: a path, or the name of a shipped data set."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The arguments of `read_tasks` that were given."""
    trainers: Sequence[str] = ()
    strategies: Sequence[str] = ()
    changes: str | None = None
    splits: int | None = None
    repeats: int | None = None
    out: Path | None = None
    cores: int | None = None
    profile: str | None = None
    dry_run: bool = False


def default_protocol(has_budget: bool) -> str:
    """Return the protocol of a request that names none. A trainer always has a budget."""
    return "retention" if has_budget else "transfer"
