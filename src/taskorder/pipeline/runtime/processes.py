"""Making sure that no process outlives the work that started it. A stray one would hold on to a GPU's memory."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

import psutil

from taskorder.core.errors import PARENT

GRACE_SECONDS = 3
POLL_SECONDS = 0.1
_PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def no_survivors() -> Iterator[Callable[[], None]]:
    """End every process that was started within the block, at any depth, once the block is left.

    The function that it yields ends them earlier. They stay in this process group, so that whatever kills the
    whole run kills them too.
    """
    spared = psutil.Process().children(recursive=True)
    _adopt_orphans(True)
    try:
        yield lambda: end_descendants(spared)
    finally:
        end_descendants(spared)
        _adopt_orphans(False)


def end_descendants(spared: Collection[psutil.Process] = ()) -> None:
    """Ask this process's descendants to end, and kill those that do not. The last pass is for any that they forked."""
    for end in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
        processes = [process for process in psutil.Process().children(recursive=True) if process not in spared]
        if not processes:
            return
        for process in processes:
            with suppress(psutil.Error):
                end(process)
        psutil.wait_procs(processes, timeout=GRACE_SECONDS)


def when_parent_ends(action: Callable[[], object]) -> None:
    """Call `action` from another thread once the process in TASKORDER_PARENT has ended, if one is named there."""
    parent = os.environ.pop(PARENT, "")

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(int(parent))
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        action()

    if parent:
        threading.Thread(target=watch, daemon=True).start()


def _adopt_orphans(adopt: bool) -> None:
    """Have Linux make this process the parent of any descendant whose own parent ends, such as a daemon."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(adopt), 0, 0, 0)
