"""What `order` and `compare` share: the data, the grid and the progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from taskorder.data.catalog import CATALOG
from taskorder.data.load import load_dataset
from taskorder.data.read import read_tasks
from taskorder.ella.cell import Cell
from taskorder.errors import TaskOrderError
from taskorder.limits import check_size
from taskorder.names import split_list
from taskorder.pipeline.config import defaults, number
from taskorder.tasks import TaskSet

QUICK_BASIS = 800  # unless k is given, tuning keeps (features + 1) * k below this


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_named(source: str) -> bool:
    return source in CATALOG and not Path(source).exists()


def read(source: str, reading: dict[str, Any]) -> TaskSet:
    given = {key: value for key, value in reading.items() if value is not None}
    if is_named(source):
        if given:
            raise TaskOrderError(f"'{source}' is a shipped data set, and takes no --{next(iter(given))}.")
        return load_dataset(source)
    given |= {key: split_list(given[key]) for key in ("features", "exclude", "categorical") if key in given}
    tasks = read_tasks(source, **given)
    say("\n".join(tasks.notes))
    return tasks


def grid(tasks: TaskSet, k: int | None, **penalties: str | None) -> dict[str, Any]:
    """The default grid, with each value that the user gave in the place of its axis.

    k stays within half of a task's weights: a basis that spans them all learns nothing from any order.
    """
    try:
        given = {name: number(text) for name, text in penalties.items() if text is not None}
    except ValueError:
        raise TaskOrderError("--ridge, --mu and --lam take numbers, such as 0.01 or e^-5.") from None
    Cell(**{"k": 1 if k is None else k, "ridge": 1, "mu": 1, "lam": 1} | given)  # type: ignore[arg-type]
    check_size(len(tasks), len(tasks.features), k or 1)
    full, d = defaults()["grid"], len(tasks.features) + 1
    pairs = {(given.get("mu", pair["mu"]), given.get("lam", pair["lam"])) for pair in full["penalties"]}
    return {
        "k": [k] if k else [each for each in full["k"] if each == 1 or each <= min(d / 2, QUICK_BASIS / d)],
        "ridge": [given["ridge"]] if "ridge" in given else full["ridge"],
        "penalties": [{"mu": mu, "lam": lam} for mu, lam in sorted(pairs)],
    }


@contextmanager
def progress() -> Iterator[Progress]:
    """Drawn on standard error, if that is a terminal."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        yield bar
