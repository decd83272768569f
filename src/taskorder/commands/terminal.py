"""The one printer of the commands. Results go to standard output, and messages to standard error."""

import os
import sys

import pandas as pd

from taskorder.advice.listener import Listener, PlannedTrainings
from taskorder.core.errors import TaskOrderError
from taskorder.report.outcome import Outcome, as_text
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
        """Print the answer, and then its notes."""
        print(as_text(outcome.paragraphs), file=sys.stderr if self._has_printed_order else sys.stdout, flush=True)
        if outcome.notes:
            say("\n" + "\n".join(outcome.notes))
