"""What `order` and `compare` share: reading the data, and talking to the terminal."""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from taskorder.advice.request import Listener
from taskorder.core.errors import TaskOrderError
from taskorder.core.names import split_list
from taskorder.core.progress import progress
from taskorder.core.tasks import TaskSet
from taskorder.data.catalog import CATALOG
from taskorder.data.encoders.models import anywhere
from taskorder.data.named import load as shipped
from taskorder.data.tables.read import unprojected
from taskorder.store.spreadsheet import csv_text

DIGITS = 4  # of a score: the others are noise


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_named(source: str) -> bool:
    return source in CATALOG and not Path(source).exists()


def name_of(source: str) -> str:
    """The data set's, in results."""
    if is_named(source):
        return source
    name = Path(source).resolve().name
    return f"{name} (yours)" if name in CATALOG else name


def reading_options(source: str, reading: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, as the readers take them."""
    given = {key: value for key, value in reading.items() if value is not None}
    if is_named(source) and (strangers := [key for key in given if key not in CATALOG[source].options]):
        raise TaskOrderError(f"'{source}' is a shipped data set, and takes no --{strangers[0]}.")
    if "encoder" in given:
        given["encoder"] = anywhere(given["encoder"])
    return given | {key: split_list(given[key]) for key in ("features", "exclude", "categorical") if key in given}


def read(source: str, reading: dict[str, Any]) -> TaskSet:
    return (shipped.unprojected if is_named(source) else unprojected)(source, **reading_options(source, reading))


def order_csv(order: list[str], scores: list[float]) -> str:
    scores = [score if score.is_integer() else float(f"{score:.{DIGITS}g}") for score in scores]
    return csv_text(pd.DataFrame({"rank": range(1, len(order) + 1), "task": order, "score": scores}))


class Terminal(Listener):
    """The order goes to standard output as soon as it is known. Notes wait, since the decision comes before them."""

    def __init__(self, dry_run: bool = False) -> None:
        super().__init__()
        self.dry_run = dry_run

    def planned(self, cost: str) -> None:
        if self.dry_run and not cost:
            raise TaskOrderError("--dry-run needs a --trainer or a --budget here. Leave it out.")
        if cost:
            say(cost)
        if self.dry_run:
            sys.exit()

    def ordered(self, order: list[str], scores: list[float]) -> None:
        try:
            sys.stdout.buffer.write(order_csv(order, scores).encode())
            sys.stdout.flush()
        except BrokenPipeError:  # as after `| head`, whose user still wants the answers
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    @contextmanager
    def job(self, description: str, steps: int) -> Iterator[Callable[[], object]]:
        with progress() as bar:
            yield functools.partial(bar.advance, bar.add_task(description, total=steps))
