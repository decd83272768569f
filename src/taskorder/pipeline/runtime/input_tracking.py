"""Which files a user's code reads while it runs, as far as Python lets that be known."""

import ast
import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.core.fingerprint import PACKAGE, digest, is_installed
from taskorder.core.plugins import Plugin
from taskorder.pipeline.plan.inputs import state_of
from taskorder.pipeline.runtime.locks import OUTPUT_LOCK

_SYSTEM = ("/etc", "/proc", "/sys", "/usr/lib", "/usr/share", sysconfig.get_path("stdlib"))
_READING = ("open", "sqlite3.connect", "os.listdir", "os.scandir")
_WRITING = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2}  # how many of the arguments are paths
_MAKING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND


@contextmanager
def tracking(folder: str, plugins: Iterable[Plugin]) -> Iterator[None]:
    """Note in the folder what these plug-ins read meanwhile."""
    tracker = _Tracker({file for plugin in plugins for file in plugin.files})
    sys.addaudithook(tracker.hear)
    try:
        yield
    finally:
        tracker.listening = False
    for path in tracker.written:  # another job may have taken it for an input
        Path(folder, f"{digest(_portable(path))}.json").unlink(missing_ok=True)
    for path, state in tracker.found().items():
        if state_of(path) != state:
            raise TaskOrderError(f"{path} changed while a job read it. Run the workflow again.")
        if not (note := Path(folder, f"{digest(_portable(path))}.json")).exists():
            write_text(note, json.dumps([_portable(path), state]))


class _Tracker:
    """`hashed` are the files that are in the plug-ins' own hashes."""

    def __init__(self, hashed: set[Path]) -> None:
        self.hashed, self.listening = hashed, True
        self.read: dict[Path, str] = {}
        self.written: set[Path] = set()
        self.writable: set[Path] = set()
        """Opened to read and to write, as a memory map or a database is."""

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.listening and (event in _READING or event in _WRITING) and not isinstance(arguments[0], int):
            self.listening = False  # hashing opens files too
            try:
                if self._is_users(sys._getframe(1)):
                    self._record(event, arguments)
            finally:
                self.listening = True

    def _record(self, event: str, arguments: tuple[Any, ...]) -> None:
        path, flags = _absolute(arguments[0]), arguments[2] if event == "open" else 0
        if event in _WRITING or flags & _MAKING:
            if not (event == "os.mkdir" and path.exists()):
                self.written.update(map(_absolute, arguments[: _WRITING.get(event, 1)]))
        elif event == "open" and arguments[1] is None and not path.exists():
            pass  # os.open may count from a folder that is not known here
        elif path not in self.read and not _is_library(path):
            self.read[path] = state_of(path)
            if flags & os.O_RDWR or event == "sqlite3.connect":
                self.writable.add(path)

    def found(self) -> dict[Path, str]:
        """With the modules that were imported, and the files that the code names, but without its own output."""
        files = (vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__"))
        modules = {Path(file) for file in files if isinstance(file, str) and Path(file).is_absolute()}
        modules = {path for path in modules if not _is_library(path) and not path.is_relative_to(PACKAGE)}
        modules.discard(_absolute(sys.argv[0]))
        named = {file for module in modules if module.suffix == ".py" for file in _named_in(module)}
        own = self.written | {path for path in self.writable if state_of(path) != self.read[path]}
        touched = own | {folder for path in own for folder in path.parents}
        states = {path: state_of(path) for path in modules | named} | self.read
        return {
            path: state
            for path, state in states.items()
            if path not in self.hashed and path not in touched and own.isdisjoint(path.parents)
        }

    def _is_users(self, frame: FrameType | None) -> bool:
        """Whether the user's code asked, perhaps through a library, and not an import or this package."""
        while frame:
            file = Path(frame.f_code.co_filename)
            if str(frame.f_globals.get("__name__")).lstrip("_").startswith(("importlib", "frozen_", "zipimport")):
                return False
            if file.is_relative_to(PACKAGE):
                return False
            if file.resolve() in self.hashed or not (_is_library(file) or file.name.startswith("<frozen")):
                return True
            frame = frame.f_back
        return True


def _portable(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _absolute(name: Any) -> Path:
    """Links are not resolved, since one may be pointed elsewhere later."""
    return Path(os.path.abspath(os.fsdecode(name or ".")))  # noqa: PTH100


def _is_library(path: Path) -> bool:
    is_system = path.parent == Path("/dev") or any(map(path.is_relative_to, _SYSTEM))
    return is_system or is_installed(path) or "__pycache__" in path.parts


def _named_in(module: Path) -> Iterator[Path]:
    """Compiled code opens files unheard, and so does a test of whether one is there. Their names give them away."""
    for name in _texts(ast.parse(module.read_bytes())):
        looks_like_one = re.fullmatch(r"[\w./-]*\w\.[a-z]\w{0,7}", name)
        for path in (_absolute(name), _absolute(module.parent / name)):
            is_result = any(os.path.isfile(folder / OUTPUT_LOCK) for folder in path.parents)  # noqa: PTH113 - it never raises
            if (looks_like_one or os.path.isfile(path)) and not is_result and not _is_library(path):  # noqa: PTH113
                yield path


def _texts(node: ast.AST) -> Iterator[str]:
    """Each text in the code, and those of one expression joined as a path, as in folder / "data" / "a.csv"."""
    if isinstance(node, ast.If) and "__main__" in ast.unparse(node.test):
        return
    if isinstance(node, ast.Constant | ast.BinOp | ast.Call):
        parts = [part for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str)]
        text = "/".join(str(part.value) for part in sorted(parts, key=lambda part: (part.lineno, part.col_offset)))
        if text and text.isprintable():
            yield text
    for child in ast.iter_child_nodes(node):
        yield from _texts(child)
