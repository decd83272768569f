"""The files that a user's learner or orderer reads, so that an edit to one runs its jobs again.

A job notes each such file with its hash, the first time that it is read. Whatever differs from those notes
goes into the hash of the series. So a first run's shards keep their names, and undoing an edit finds them again.
"""

import ast
import json
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from taskorder.files import sha256, write_text
from taskorder.fingerprint import PACKAGE, digest, is_installed, syntax_hash
from taskorder.pipeline.jobs import require_unchanged
from taskorder.plugins import Plugin

_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share", sysconfig.get_path("stdlib"))
_OPENING = ("open", "sqlite3.connect")
_LISTING = ("os.listdir", "os.scandir")


class Reads:
    """The notes of one learner with one orderer. With no folder there are none."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def noted(self) -> dict[str, str]:
        notes = Path(self.folder).glob("[!.]*.json") if self.folder else []
        return dict(json.loads(note.read_bytes()) for note in notes)

    def changes(self) -> str:
        """A hash of those files that are no longer as noted. Empty if there are none."""
        changed = {path: now for path, then in self.noted().items() if (now := _state(Path(path))) != then}
        return digest(changed) if changed else ""

    @contextmanager
    def watching(self, plugins: Iterable[Plugin]) -> Iterator[None]:
        watcher = _Watcher({file for plugin in plugins for file in plugin.files})
        sys.addaudithook(watcher.hear)
        try:
            yield
        finally:
            watcher.listening = False
        for path, state in watcher.found().items():
            require_unchanged(_state(path) == state)
            name = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
            if not (note := Path(self.folder, f"{digest(name)}.json")).exists():
                write_text(note, json.dumps([name, state]))


class _Watcher:
    """`hashed` are the files that are in the plug-ins' own hashes."""

    def __init__(self, hashed: set[Path]) -> None:
        self.hashed, self.listening = hashed, True
        self.read: dict[Path, str] = {}
        self.written: set[Path] = set()

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not (self.listening and event in (*_OPENING, *_LISTING)) or isinstance(arguments[0], int):
            return
        self.listening = False  # hashing opens files too
        try:
            path = Path(os.path.abspath(os.fsdecode(arguments[0] or ".")))  # noqa: PTH100 - a link may be pointed elsewhere
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.written.add(path)
            elif path not in self.read and not _is_library(path) and self._is_users(sys._getframe(1)):
                self.read[path] = _state(path)
        finally:
            self.listening = True

    def found(self) -> dict[Path, str]:
        """With the modules that were imported, and the files that the code names: compiled code opens them unheard."""
        files = (vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__"))
        modules = {Path(file).absolute() for file in files if isinstance(file, str) and Path(file).is_absolute()}
        modules = {path for path in modules if not _is_library(path) and not path.is_relative_to(PACKAGE)}
        modules.discard(Path(sys.argv[0]).absolute())
        named = {file for module in modules if module.suffix == ".py" for file in _named_in(module)}
        states = {path: _state(path) for path in modules | named} | self.read
        return {path: state for path, state in states.items() if path not in self.written | self.hashed}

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


def _is_library(path: Path) -> bool:
    return is_installed(path) or "__pycache__" in path.parts or any(map(path.is_relative_to, _SYSTEM))


def _named_in(module: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            for path in (Path.cwd() / node.value, module.parent / node.value):
                if os.path.isfile(path) and not _is_library(path):  # noqa: PTH113 - it never raises, whatever the text
                    yield path


def _state(path: Path) -> str:
    """Of a folder, the names in it. Empty for what cannot be read."""
    with suppress(OSError):
        if path.is_dir():
            return digest(sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__"))
        if path.is_file():
            return syntax_hash(path) if path.suffix == ".py" else sha256(path)
    return ""
