"""How the work on a request tells its caller what is going on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from taskorder.core.progress import Meter

T = TypeVar("T")


class PlannedTrainings(NamedTuple):
    """The cost of a learner that is trained within a limit."""

    learner: str
    most: int
    budget: int | None
    """None if the tasks have too few rows for tuning and checks, so that there is only a search."""

    def __str__(self) -> str:
        cost = f"This takes at most {self.most:,} trainings of {self.learner}"
        return f"{cost}, which is not tuned." if self.budget is None else f"{cost}. The budget is {self.budget:,}."


class Listener:
    """Hears how the work goes. This one keeps the notes and tells of slow work.

    The commands' `Terminal` shows more.
    """

    def __init__(self, draws_bars: bool = False) -> None:
        self.notes: list[str] = []
        self._meter = Meter(draws_bars)

    def note(self, note: str) -> None:
        """Keep something that was inferred or chosen, for the end of the answer."""
        self.notes.append(note)

    def planned(self, *costs: PlannedTrainings) -> None:
        """Hear that the work is about to begin. There is a cost for each learner whose trainings have a limit."""

    def ordered(self, order: list[str], scores: list[float]) -> None:
        """Hear the order as soon as it is known. What it is worth takes longer."""

    @contextmanager
    def job(self, description: str, steps: int) -> Iterator[Callable[[], object]]:
        """Follow a piece of work. Yield what to call after each of its steps."""
        with self._meter.counting(description, steps) as advance:
            yield lambda: advance(1)

    def track(self, description: str, items: Iterable[T], steps: int) -> Iterator[T]:
        """Yield the items, each as a step of one job."""
        with self.job(description, steps) as advance:
            for item in items:
                yield item
                advance()
