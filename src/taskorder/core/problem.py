"""What a learner is told of its tasks before it sees a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from taskorder.core.errors import unknown
from taskorder.core.tasks import LOSSES, Loss

HEADS = ("shared", "task", "class")
PROTOCOLS = ("transfer", "retention")


@dataclass(frozen=True)
class Problem:
    loss: Loss
    features: int = 0
    classes: int = 2
    """Labels run from 0 to one less than this. A regression leaves it at 2."""
    heads: str = "shared"
    protocol: str = "transfer"
    own: Mapping[str, tuple[int, ...]] = field(default_factory=dict, hash=False)
    """With a head for each task: the classes that each task's labels stand for, if tasks differ in that."""
    first: tuple[str, ...] = ()
    """The tasks that every order starts with."""

    def __post_init__(self) -> None:
        for name, value, valid in (
            ("loss", self.loss, LOSSES),
            ("kind of heads", self.heads, HEADS),
            ("protocol", self.protocol, PROTOCOLS),
        ):
            if value not in valid:
                raise unknown(name, value, valid)

    @property
    def many(self) -> bool:
        """With more than two classes, a row has a margin for each class, and not a single one."""
        return self.classes > 2

    @property
    def labels(self) -> tuple[int, ...] | None:
        """All of them, where there are more than two."""
        return tuple(range(self.classes)) if self.many else None

    @property
    def all_classes(self) -> int:
        """How many there are over all heads."""
        return 1 + max(map(max, self.own.values())) if self.own else self.classes

    def pinned(self, names: Sequence[str]) -> tuple[int, ...]:
        """The places among these names of the tasks that come first, in their order."""
        return tuple(names.index(name) for name in self.first if name in names)

    @property
    def retention(self) -> bool:
        return self.protocol == "retention"
