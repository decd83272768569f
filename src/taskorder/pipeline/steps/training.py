"""Run one job of a trainer. The output marks it done."""

import signal
import sys
import threading
from pathlib import Path
from typing import Any

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.pipeline.runtime.processes import when_parent_ends
from taskorder.pipeline.runtime.waiting import wait_until
from taskorder.pipeline.trainer.job import Job
from taskorder.pipeline.trainer.machine import job_environment
from taskorder.pipeline.trainer.round_file import ROUND_FILE


def main(output: Path, job: dict[str, Any], inputs: list[Path]) -> None:
    """`job` has what the machine gives the commands, and the seconds to wait for files."""
    heeded = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) != signal.SIG_IGN]
    usual_handlers = {number: signal.signal(number, _stop) for number in heeded}
    main_thread = threading.get_ident()
    when_parent_ends(lambda: signal.pthread_kill(main_thread, signal.SIGTERM))
    try:
        wait_until(output.with_name(ROUND_FILE).exists, job["latency"])
        with job_environment(job["variables"], job["gpu_slots"], locks=output.parent.parent) as environment:
            Job(output.absolute(), environment, job["latency"]).run()
    except (TaskOrderError, OSError) as error:
        write_text(output.with_suffix(".fault"), str(error))  # the main process says it, wherever this job ran
        sys.exit(str(error))
    finally:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)


def _stop(number: int, _: object) -> None:
    """Leave by an exception, so that the user's processes are ended and a half-written checkpoint is removed."""
    for each in (number, signal.SIGTERM):  # a second signal must not interrupt that
        signal.signal(each, lambda *_: None)
    sys.exit(128 + number)
