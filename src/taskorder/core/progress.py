"""Progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

EVERY = 30  # seconds between lines, where no bar can be drawn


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


@contextmanager
def counting(description: str, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """It gives what to call with each amount that is done. A job's log gets a line now and then."""
    with progress(shown=shown) as bar:
        task, said = bar.add_task(description, total=total), time.monotonic()

        def advance(amount: int) -> None:
            nonlocal said
            bar.advance(task, amount)
            if shown and bar.disable and time.monotonic() - said > EVERY:
                print(f"{description}: {bar.tasks[0].completed:,} of {total:,}.", file=sys.stderr, flush=True)
                said = time.monotonic()

        yield advance
