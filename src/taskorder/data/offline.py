"""The switch that forbids all use of the network."""

import os

OFFLINE = "TASKORDER_OFFLINE forbids the download."


def is_offline() -> bool:
    return os.environ.get("TASKORDER_OFFLINE", "") not in ("", "0")
