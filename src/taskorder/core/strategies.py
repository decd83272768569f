"""The ways to train one model on several tasks, and how many old rows each of them needs."""

from enum import StrEnum


class Strategy(StrEnum):
    """docs/reference/strategies.md explains each. A tie goes to the one that is listed first."""

    SEQUENCE = "sequence"
    REPLAY = "replay"
    MIXED = "mixed"
    MERGED = "merged"
    AVERAGED = "averaged"
    REVIEWED = "reviewed"


class OldRows(StrEnum):
    """How many rows of the earlier tasks must still be at hand when the last task is learned."""

    ALL = "all"
    FEW = "few"
    NONE = "none"


ALL = "all"
"""Asks for every strategy that a trainer's commands allow."""
ORDERED = (Strategy.SEQUENCE, Strategy.REPLAY)
"""Those that learn the tasks one after another."""
FINISHING = (Strategy.AVERAGED, Strategy.REVIEWED)
"""Those that go on from the end of an order."""
MERGING = (Strategy.MERGED, Strategy.AVERAGED)
"""Those whose last job runs the merge command."""
