"""One of a user's commands: filled in, run with no shell, and read. A job imports this, so it stays light."""

import csv
import math
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from taskorder.pipeline.runtime.processes import no_survivors

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
Values = Mapping[str, str | list[str]]


class Failed(Exception):
    """What the command did wrong, as in "ended with status 1"."""


class Unusable(Failed):
    """A fault that every other job would meet too, so that none is started. `fix` says what to change."""

    def __init__(self, fault: str, fix: str) -> None:
        super().__init__(fault)
        self.fix = fix


def placeholders(words: Sequence[str]) -> set[str]:
    return {name for word in words for name in PLACEHOLDER.findall(word)}


def filled(words: Sequence[str], values: Values) -> list[str]:
    """A value stays within its argument, and is not read again. A list gives an argument for each item.

    >>> filled(["--task={task}", "{tasks}"], {"task": "a {tasks}", "tasks": ["b c", "d"]})
    ['--task=a {tasks}', 'b c', 'd']
    """
    arguments = []
    for word in words:
        if (whole := PLACEHOLDER.fullmatch(word)) and isinstance(items := values[whole[1]], list):
            arguments += items
        else:
            arguments.append(PLACEHOLDER.sub(lambda found: str(values[found[1]]), word))
    return arguments


def run(arguments: list[str], folder: str, log: Path, timeout: float | None, keep_output: bool = False) -> str:
    """Run a command, and add all that it prints to the log. With `keep_output`, return its standard output too."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab", buffering=0) as talk, tempfile.TemporaryFile() as output:
        talk.write(os.fsencode(f"$ {shlex.join(arguments)}\n"))
        try:
            with no_survivors():
                stdout = output if keep_output else talk
                process = subprocess.Popen(arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=talk)
                status = process.wait(timeout)
        except OSError as error:
            raise Failed(f"could not start '{arguments[0]}' ({error.strerror})") from None
        except subprocess.TimeoutExpired:
            raise Failed(f"was stopped at the timeout of {timeout:g} s") from None
        finally:
            output.seek(0)
            printed = output.read()
            talk.write(printed)
    if status:
        raise Failed(f"ended with status {status}" if status > 0 else f"was killed by signal {-status}")
    return printed.decode(errors="replace")


def last_number(printed: str) -> float:
    return _finite(next((line for line in reversed(printed.splitlines()) if line.strip()), ""), "as its last line")


def numbers_by_task(printed: str, tasks: Sequence[str]) -> list[float]:
    """From the last line `task,score` of each. A name may be quoted, as CSV has it.

    >>> numbers_by_task('loading\\na,b, 0.5\\n"c,d",1', ["c,d", "a,b"])
    [1.0, 0.5]
    """
    found = {}
    for name, _, score in (line.rpartition(",") for line in printed.splitlines()):
        found[name.strip()] = found[",".join(next(csv.reader([name[:10_000]]), []))] = score
    return [_finite(found.get(task, ""), f"in a line '{task},score'") for task in tasks]


def _finite(text: str, where: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise Failed(f"printed no number {where}") from None
    if not math.isfinite(number):
        raise Failed(f"printed {text.strip()} {where}")
    return number


def last_lines(log: Path, count: int = 8) -> list[str]:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8_000))
        lines = file.read().decode(errors="replace").splitlines()
    return [line[:300] for line in lines if line.strip()][-count:]
