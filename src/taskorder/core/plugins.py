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
from typing import Any, NamedTuple

from taskorder.core.errors import TaskOrderError, describe, unknown
from taskorder.core.files import sha256
from taskorder.core.fingerprint import PACKAGE, digest, files_hash, module_files
from taskorder.core.names import canonical, parse, typed


@dataclass(frozen=True)
class Family:
    """Orderers, or learners. `attribute` is the name under which a file defines one, unless another is given."""

    noun: str
    attribute: str
    files: str
    """Those of the package that may define one."""

    @property
    def package(self) -> str:
        """It holds the built-in ones, and is also the group of the entry points."""
        return f"taskorder.{self.noun}s"

    @functools.cached_property
    def built_in(self) -> dict[str, Path]:
        defines = re.compile(rf"^(def|class) {self.attribute}\(", re.M)
        files = [file for file in PACKAGE.glob(self.files) if defines.search(file.read_text(encoding="utf-8"))]
        return dict(sorted((_module_of(file).rpartition(".")[2], file) for file in files))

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
            source = _module_of(self.built_in[base])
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


ORDERERS = Family("orderer", "scores", "orderers/*/*.py")
LEARNERS = Family("learner", "Learner", "learners/builtin/*/__init__.py")


def _module_of(file: Path) -> str:
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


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
        if not (self.in_file or self.is_built_in or str(Path.cwd()) in sys.path):
            sys.path.append(str(Path.cwd()))  # or it would depend on how Python was started whether a module is found
        try:
            spec = None if self.in_file else importlib.util.find_spec(self.where)
        except ImportError:
            spec = None
        path = Path(spec.origin if spec and spec.origin else self.where)
        if not path.is_file():
            raise TaskOrderError(
                f"The {self.noun}'s code '{self.where}' does not exist. Check the path, or install it."
            )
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
        path, missing = (
            self.file,
            f"{self.where} has no function or class '{self.attribute}'. Name one as {self.where}:NAME.",
        )
        if self.in_file and not _may_define(path, self.attribute.partition(".")[0]):
            script = " If it is a training script, describe it in a file for --trainer." * (self.noun == "learner")
            raise TaskOrderError(missing + script)
        try:
            found: Any = _run(path, self.where) if self.in_file else importlib.import_module(self.where)
        except Exception as error:
            raise TaskOrderError(f"{self.noun.title()} '{self.name}' cannot be loaded: {describe(error)}") from error
        for part in self.attribute.split("."):
            found = getattr(found, part, None)
        if not callable(found):
            raise TaskOrderError(missing)
        return found

    def parameters(self, defaults: Mapping[str, Any], takes_any: bool = False) -> dict[str, Any]:
        """Those in the name, each of its default's type."""
        base, texts = parse(self.name)
        for key in texts:
            if key not in defaults and not takes_any:
                raise unknown(f"parameter of {base},", key, defaults)
        return {key: typed(key, text, defaults.get(key)) for key, text in texts.items()}


class Signature(NamedTuple):
    defaults: dict[str, Any]
    """Of each named parameter after the first."""
    takes_any: bool
    """Whether it has `**kwargs`."""
    open_ended: bool
    """Whether even its furthest parent's has, so that nothing says what those may hold."""


def signature(definition: Callable[..., Any], method: str = "__init__") -> Signature:
    """Of a function, or of a class's method. One that takes `**kwargs` is taken to pass them on to its parent's."""
    functions = [definition]
    if inspect.isclass(definition):
        owners = definition.__mro__[:-1]
        if method == "__init__" and not any(method in vars(base) for base in owners):
            method = "__new__"
        functions = [getattr(base, method) for base in owners if method in vars(base)]
    defaults: dict[str, Any] = {}
    passes_on = []
    for function in functions:
        declared = list(inspect.signature(function).parameters.values())
        named = [p for p in declared[1:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        defaults |= {p.name: p.default for p in named if p.name not in defaults}
        passes_on.append(any(p.kind == p.VAR_KEYWORD for p in declared))
        if not passes_on[-1]:
            break
    return Signature(defaults, any(passes_on[:1]), any(passes_on[-1:]))


def _may_define(path: Path, name: str) -> bool:
    """Told without running the file, which might be a script that trains."""
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):  # running it gives the message
        return True
    bound = {getattr(node, "asname", None) or getattr(node, "name", None) for node in nodes}
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return not bound.isdisjoint({name, "*", "__getattr__"})


_FOLDERS: list[str] = []
"""Those that were put on `sys.path` for the files beside a user's."""


def _run(path: Path, where: str) -> Any:
    """A user's file as a module, never from stale bytecode. The files beside it come before another plug-in's."""
    folder = str(path.parent)
    if folder in _FOLDERS or folder not in sys.path:
        others = [each for each in _FOLDERS if each != folder]
        sys.path[:] = [*(each for each in sys.path if each not in _FOLDERS), folder, *others]
        _FOLDERS[:] = [folder, *others]
        beside = {entry.stem for entry in path.parent.iterdir()}
        for name, module in list(sys.modules.items()):
            top = name.partition(".")[0]
            if top in beside and any(_lies_in(module, Path(other, top)) for other in others):
                del sys.modules[name]
    module = sys.modules[f"_plugin_{path.stem}"] = type(sys)(f"_plugin_{path.stem}")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), where, "exec"), vars(module))
    return module


def _lies_in(module: Any, stem: Path) -> bool:
    """Whether it is the module or the package of that path without an ending."""
    file = getattr(module, "__file__", None)
    return bool(file) and Path(str(file)).with_suffix("").is_relative_to(stem)
