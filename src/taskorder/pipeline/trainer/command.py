"""One of a user's commands: filled in, and run with no shell. A job imports this, so it stays light."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.pipeline.runtime.processes import no_survivors

PLACEHOLDER = re.compile(r"(?<!\$)\{(?P<name>[A-Za-z_]\w*)(?P<joined>:,)?\}")
"""Such as {task}, or {tasks:,} for a list in one argument. A ${name} is left to Hydra or to a shell."""
Values = Mapping[str, str | list[str]]


class Failed(Exception):
    """What the command did wrong, as in "ended with status 1"."""


class Unusable(Failed):
    """A fault that every other job would meet too, so that none is started. `fix` says what to change."""

    def __init__(self, fault: str, fix: str) -> None:
        super().__init__(fault)
        self.fix = fix


def placeholders(words: Sequence[str]) -> set[str]:
    return {name for word in words for name, _ in PLACEHOLDER.findall(word)}


def filled(words: Sequence[str], values: Values) -> list[str]:
    """Return a command's arguments. A value stays within its own, and a list gives an argument for each item.

    >>> filled(["--task={task}", "{tasks}"], {"task": "a {tasks}", "tasks": ["b c", "d"]})
    ['--task=a {tasks}', 'b c', 'd']
    >>> filled(["--tasks={tasks:,}", "+name=${task}"], {"tasks": ["a", "b"]})
    ['--tasks=a,b', '+name=${task}']
    """

    def text(found: re.Match[str]) -> str:
        value = values[found["name"]]
        return value if isinstance(value, str) else with_commas(value)

    arguments = []
    for word in words:
        whole = PLACEHOLDER.fullmatch(word)
        value = values[whole["name"]] if whole and not whole["joined"] else None
        if isinstance(value, list):
            arguments += value
        else:
            arguments.append(PLACEHOLDER.sub(text, word))
    return arguments


def with_commas(items: Sequence[str]) -> str:
    """Return a list as one argument, or refuse an item that has a comma."""
    for item in items:
        if "," in item:
            raise TaskOrderError(f"'{item}' has a comma, so it cannot be in a list that commas join. Rename it.")
    return ",".join(items)


def run(
    arguments: list[str],
    folder: str,
    environment: Mapping[str, str],
    log: Path,
    timeout: float | None,
    keep_output: bool = False,
) -> str:
    """Run a command, and add all that it prints to the log. With `keep_output`, return its standard output too."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab", buffering=0) as talk, tempfile.TemporaryFile() as output:
        talk.write(os.fsencode(f"$ {shlex.join(arguments)}\n"))
        try:
            with no_survivors():
                stdout = output if keep_output else talk
                process = subprocess.Popen(
                    arguments, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=talk
                )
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


def last_lines(log: Path, count: int = 8, width: int | None = 300) -> list[str]:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8_000))
        lines = file.read().decode(errors="replace").splitlines()
    return [line[:width] for line in lines if line.strip()][-count:]
