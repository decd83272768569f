"""`taskorder order`."""

import sys

import pandas as pd

from taskorder.advice.advise import advice_on
from taskorder.advice.request import Request
from taskorder.commands.common import say
from taskorder.store.spreadsheet import csv_text

DIGITS = 4  # of a score: the others are noise


def order(request: Request, learner: str, orderer: str | None, goal: str | None, reduce: bool) -> None:
    """The answers come last, so that a long list does not push them off the screen."""
    advice = advice_on(request, learner, orderer, goal, reduce)
    scores = [score if score.is_integer() else float(f"{score:.{DIGITS}g}") for score in advice.scores]
    table = pd.DataFrame({"rank": range(1, len(scores) + 1), "task": advice.order, "score": scores})
    try:
        sys.stdout.buffer.write(csv_text(table).encode())
        sys.stdout.flush()
    finally:
        say(f"\n{advice}")
