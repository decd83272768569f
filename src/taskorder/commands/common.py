"""What `order` and `compare` share: reading the data, and talking to the terminal."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from taskorder.advice.request import Listener
from taskorder.data import load as shipped
from taskorder.data.catalog import CATALOG, SHIPPED_OPTIONS
from taskorder.data.tables.read import unprojected
from taskorder.errors import TaskOrderError
from taskorder.names import split_list
from taskorder.tasks import TaskSet


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_named(source: str) -> bool:
    return source in CATALOG and not Path(source).exists()


def read(source: str, reading: dict[str, Any]) -> TaskSet:
    given = {key: value for key, value in reading.items() if value is not None}
    if is_named(source):
        if strangers := [key for key in given if key not in SHIPPED_OPTIONS]:
            raise TaskOrderError(f"'{source}' is a shipped data set, and takes no --{strangers[0]}.")
        return shipped.unprojected(source, **given)
    given |= {key: split_list(given[key]) for key in ("features", "exclude", "categorical") if key in given}
    tasks = unprojected(source, **given)
    say("\n".join(tasks.notes))
    return tasks


def progress() -> Progress:
    """Drawn on standard error, if that is a terminal."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)


class Terminal(Listener):
    """Each note is said at once, and not kept."""

    def say(self, note: str) -> None:
        say(note)

    @contextmanager
    def job(self, description: str, steps: int) -> Iterator[Callable[[], object]]:
        with progress() as bar:
            yield functools.partial(bar.advance, bar.add_task(description, total=steps))
