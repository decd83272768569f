"""Waiting for files that another node has written. On a shared file system they can appear a minute late."""

import time
from collections.abc import Callable

SECONDS_BETWEEN_LOOKS = 0.5


def wait_until(condition: Callable[[], object], seconds: float) -> None:
    """Return once the condition holds, or after so many seconds. The caller then meets what is still missing."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(SECONDS_BETWEEN_LOOKS)
