"""The one printer of the commands. Results go to standard output, and messages to standard error."""

import os
import shutil
import sys

import pandas as pd

from taskorder.advice.listener import Listener, PlannedTrainings
from taskorder.core.errors import TaskOrderError
from taskorder.report.outcome import Outcome
from taskorder.report.sections import as_text
from taskorder.store.spreadsheet import csv_text

SCORE_DIGITS = 4
"""The others are noise."""


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def order_csv(order: list[str], scores: list[float]) -> str:
    rounded = [score if score.is_integer() else float(f"{score:.{SCORE_DIGITS}g}") for score in scores]
    return csv_text(pd.DataFrame({"rank": range(1, len(order) + 1), "task": order, "score": rounded}))


class Terminal(Listener):
    """Shows the work as it goes, and then its outcome. Notes wait, since the decision comes before them."""

    def __init__(self, dry_run: bool = False) -> None:
        super().__init__(draws_bars=True)
        self.dry_run = dry_run
        self._has_printed_order = False

    def planned(self, *costs: PlannedTrainings) -> None:
        """Say the costs. A dry run ends here."""
        if self.dry_run and not costs:
            raise TaskOrderError("--dry-run needs a --trainer or a --budget here. Leave it out.")
        for cost in costs:
            say(cost)
        if self.dry_run:
            sys.exit()

    def ordered(self, order: list[str], scores: list[float]) -> None:
        """Print the order as CSV. From then on, standard output holds nothing else."""
        self._has_printed_order = True
        try:
            sys.stdout.buffer.write(order_csv(order, scores).encode())
            sys.stdout.flush()
        except BrokenPipeError:  # as after `| head`, whose user still wants the answers
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def show(self, outcome: Outcome) -> None:
        """Print the answer, its notes, and the paths of its files. Only a terminal gets its lines wrapped."""
        stream = sys.stderr if self._has_printed_order else sys.stdout
        width = shutil.get_terminal_size().columns if stream.isatty() else None
        say("")  # which sets the decision apart from the order and from lines of progress
        print(as_text(outcome.answers, width), file=stream, flush=True)
        if outcome.notes:
            say("\n" + as_text([outcome.remarks], width))
        if outcome.files:
            print("", *outcome.files, sep="\n", file=stream, flush=True)
