"""Progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

PATIENCE = 10
"""After so many seconds of silence, a line says how far the work has come, where no bar is drawn."""


def progress(counted: bool = True, shown: bool = True) -> Progress:
    """A bar, which is drawn only in a terminal."""
    columns = [TextColumn("{task.description}", markup=False), BarColumn(), *[MofNCompleteColumn()] * counted]
    console = Console(stderr=True)
    return Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not (shown and console.is_terminal),
        redirect_stdout=False,
    )


class Meter:
    """Shows how far some pieces of work have come: by a bar in a terminal if it `draws`, and otherwise by lines."""

    def __init__(self, draws: bool) -> None:
        self.draws = draws
        self._said_at = time.monotonic()

    @contextmanager
    def counting(self, description: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield what to call with each amount that is done."""
        with progress(shown=self.draws) as bar:
            task = bar.add_task(description, total=total)

            def advance(amount: int) -> None:
                bar.advance(task, amount)
                if bar.disable and time.monotonic() - self._said_at > PATIENCE:
                    print(f"{description}: {bar.tasks[0].completed:,} of {total:,}.", file=sys.stderr, flush=True)
                    self._said_at = time.monotonic()

            yield advance
