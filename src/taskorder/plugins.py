"""From a name to its code, for orderers and learners alike: built in, installed, or in the user's own file."""

import ast
import functools
import importlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from taskorder.errors import TaskOrderError, describe, unknown
from taskorder.files import sha256
from taskorder.fingerprint import PACKAGE, digest, files_hash, module_files
from taskorder.names import canonical, parse, typed


@dataclass(frozen=True)
class Family:
    """Orderers, or learners. `attribute` is the name under which a file defines one, unless another is given."""

    noun: str
    attribute: str

    @property
    def package(self) -> str:
        """It holds the built-in ones, and is also the group of the entry points."""
        return f"taskorder.{self.noun}s"

    @functools.cached_property
    def built_in(self) -> dict[str, Path]:
        """Every file or folder of the package that defines `attribute`."""
        folder, defines = PACKAGE / f"{self.noun}s", re.compile(rf"^(def|class) {self.attribute}\(", re.M)
        files = {f.stem: f for f in folder.glob("*.py")} | {f.parent.name: f for f in folder.glob("*/__init__.py")}
        del files["contract"]
        return {name: file for name, file in sorted(files.items()) if defines.search(file.read_text(encoding="utf-8"))}

    def descriptions(self) -> dict[str, str]:
        """A line for each that can be named with no further setting."""
        docs = {name: ast.get_docstring(ast.parse(file.read_bytes())) or "" for name, file in self.built_in.items()}
        lines = {name: doc.partition("\n")[0] for name, doc in docs.items()}
        return lines | {e.name: f"From {e.value}." for e in entry_points(group=self.package) if e.name not in lines}

    def find(self, name: str, custom: Mapping[str, str] | None = None) -> "Plugin":
        """`custom` gives names to the user's own."""
        base, custom = parse(name)[0], custom or {}
        if base in self.built_in:
            if base in custom:
                raise TaskOrderError(f"'{base}' is the name of a built-in {self.noun}. Give yours another.")
            source = f"{self.package}.{base}"
        elif base in custom or re.search(r"\.py(:[\w.]+)?$|^[\w.]+:[\w.]+$", base):
            source = custom.get(base, base)
        elif found := entry_points(group=self.package, name=base):
            source = found[base].value
        else:
            example = f"or your own, as in mine.py:{self.attribute}"
            raise unknown(self.noun, base, [*self.descriptions(), *custom, example])
        if not re.search(r":[\w.]+$", source):
            source += f":{self.attribute}"
        return Plugin(self.noun, canonical(name), source)


ORDERERS, LEARNERS = Family("orderer", "scores"), Family("learner", "Learner")


@dataclass(frozen=True)
class Plugin:
    """`name` may carry parameters. `source` is `module:attribute` or `file.py:attribute`."""

    noun: str
    name: str
    source: str

    @property
    def where(self) -> str:
        return self.source.rpartition(":")[0]

    @property
    def attribute(self) -> str:
        return self.source.rpartition(":")[2]

    @property
    def in_file(self) -> bool:
        return self.where.endswith(".py")

    @functools.cached_property
    def file(self) -> Path:
        try:
            spec = None if self.in_file else importlib.util.find_spec(self.where)
        except ImportError:
            spec = None
        path = Path(spec.origin if spec and spec.origin else self.where)
        if not path.is_file():
            raise TaskOrderError(f"The {self.noun}'s code '{self.where}' is not there. Check the path, or install it.")
        return path.resolve()

    @property
    def is_built_in(self) -> bool:
        return self.where.startswith(f"taskorder.{self.noun}s.") and not self.in_file

    @functools.cached_property
    def code(self) -> set[Path]:
        """Its file, and what that imports from beside it or from this package."""
        return module_files(self.file, None if self.in_file else self.where)

    @functools.cached_property
    def named_files(self) -> list[Path]:
        """Those that its parameters name."""
        return [Path(value).absolute() for value in parse(self.name)[1].values() if os.path.isfile(value)]  # noqa: PTH113

    @property
    def files(self) -> set[Path]:
        return {*self.code, *self.named_files}

    @functools.cached_property
    def hash(self) -> str:
        return digest(self.attribute, files_hash(self.code), list(map(sha256, self.named_files)))

    @functools.cached_property
    def definition(self) -> Callable[..., Any]:
        path = self.file
        try:
            found: Any = _run(path, self.where) if self.in_file else importlib.import_module(self.where)
        except Exception as error:
            raise TaskOrderError(f"{self.noun.title()} '{self.name}' cannot be loaded: {describe(error)}") from error
        for part in self.attribute.split("."):
            found = getattr(found, part, None)
        if not callable(found):
            raise TaskOrderError(
                f"{self.where} has no function or class '{self.attribute}'. Name one as {self.where}:NAME."
            )
        return found

    def parameters(self, defaults: Mapping[str, Any], takes_any: bool = False) -> dict[str, Any]:
        """Those in the name, each of its default's type."""
        base, texts = parse(self.name)
        for key in texts:
            if key not in defaults and not takes_any:
                raise unknown(f"parameter of {base},", key, defaults)
        return {key: typed(key, text, defaults.get(key)) for key, text in texts.items()}


def signature(definition: Callable[..., Any], method: str = "__init__") -> tuple[dict[str, Any], bool]:
    """The parameters after the first of a function, or of a class's method, with their defaults; and whether it
    takes any others. A method that takes `**kwargs` is taken to pass them on to its parent's.
    """
    functions = [definition]
    if inspect.isclass(definition):
        functions = [getattr(base, method) for base in definition.__mro__[:-1] if method in vars(base)]
    defaults: dict[str, Any] = {}
    takes_any = False
    for depth, function in enumerate(functions):
        declared = list(inspect.signature(function).parameters.values())
        named = [p for p in declared[1:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        defaults |= {p.name: p.default for p in named if p.name not in defaults}
        passes_on = any(p.kind == p.VAR_KEYWORD for p in declared)
        takes_any = takes_any or (passes_on and depth == 0)
        if not passes_on:
            break
    return defaults, takes_any


def _run(path: Path, where: str) -> Any:
    """A user's file as a module, and never from stale bytecode."""
    if str(path.parent) not in sys.path:  # for the files beside it
        sys.path.append(str(path.parent))
    module = sys.modules[f"_plugin_{path.stem}"] = type(sys)(f"_plugin_{path.stem}")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), where, "exec"), vars(module))
    return module
