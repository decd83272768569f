"""From an orderer's name to its code: built in, in an installed package, or in the user's own file."""

import ast
import functools
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from taskorder.errors import TaskOrderError, unknown
from taskorder.names import canonical, parse, typed

if TYPE_CHECKING:
    from taskorder.orderers.contract import Orderer

ENTRY_POINTS = "taskorder.orderers"
ORACLE = "oracle"


@functools.cache
def built_in() -> dict[str, Path]:
    """Every file of this folder that defines `scores`."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return {f.stem: f for f in files if re.search(r"^def scores\(", f.read_text(encoding="utf-8"), re.M)}


def descriptions() -> dict[str, str]:
    """A line for each orderer that can be named with no further setting."""
    docs = {name: ast.get_docstring(ast.parse(file.read_bytes())) or "" for name, file in built_in().items()}
    lines = {name: doc.partition("\n")[0] for name, doc in docs.items()}
    return lines | {e.name: f"From {e.value}." for e in entry_points(group=ENTRY_POINTS) if e.name not in lines}


def locate(name: str, custom: Mapping[str, str] | None = None) -> str:
    """Where an orderer is defined: `module:attribute`, or `file.py:attribute`."""
    base, custom = parse(name)[0], custom or {}
    if base in custom and (base in built_in() or base == ORACLE):
        raise TaskOrderError(f"'{base}' is the name of a built-in orderer. Give yours another.")
    if base in built_in():
        return f"taskorder.orderers.{base}:scores"
    if base == ORACLE:
        return "taskorder.experiment.oracle:scores"
    if base in custom or re.search(r"\.py(:\w+)?$", base):
        source = custom.get(base, base)
    elif found := entry_points(group=ENTRY_POINTS, name=base):
        source = found[base].value
    else:
        raise unknown("orderer", base, [*descriptions(), *custom, ORACLE, "or a file such as mine.py:scores"])
    return source if re.search(r":[\w.]+$", source) else f"{source}:scores"


def source_file(source: str) -> Path:
    where = source.rpartition(":")[0]
    try:
        spec = None if where.endswith(".py") else importlib.util.find_spec(where)
    except ImportError:
        spec = None
    path = Path(spec.origin if spec and spec.origin else where)
    if not path.is_file():
        raise TaskOrderError(f"The orderer's code '{where}' is not there. Check the path, or install it.")
    return path


def load(name: str, source: str | None = None) -> "Orderer":
    """The orderer, with its parameters checked against its signature."""
    from taskorder.orderers.contract import Orderer  # brings numba, which planning does not need

    (base, texts), definition = parse(name), _definition(name, source or locate(name))
    declared = list(inspect.signature(definition).parameters.values())[not inspect.isclass(definition) :]
    defaults = {p.name: p.default for p in declared if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    defaults = {} if base == ORACLE else {"reverse": False} | defaults
    for key in texts:
        if key not in defaults and not any(p.kind == p.VAR_KEYWORD for p in declared):
            raise unknown(f"parameter of {base},", key, defaults)
    return Orderer(canonical(name), definition, {k: typed(k, v, defaults.get(k)) for k, v in texts.items()})


def resolve(orderer: str | Callable[..., Any]) -> "Orderer":
    """An orderer from a name, a function or a class, for the library's own use."""
    from taskorder.orderers.contract import Orderer

    if not isinstance(orderer, str):
        if not callable(orderer):
            raise TaskOrderError("Give the orderer as a name, a function or a class, and not as an instance.")
        return Orderer(getattr(orderer, "__name__", type(orderer).__name__), orderer)
    if parse(orderer)[0] == ORACLE:
        raise TaskOrderError("'oracle' looks at test rows, so it is only a yardstick. Use 'lookahead'.")
    return load(orderer)


def _definition(name: str, source: str) -> Callable[..., Any]:
    from taskorder.orderers.contract import describe

    (where, _, attribute), path = source.rpartition(":"), source_file(source).resolve()
    try:
        if where.endswith(".py"):
            sys.path += [] if str(path.parent) in sys.path else [str(path.parent)]  # for the files beside it
            module = sys.modules[f"_orderer_{path.stem}"] = type(sys)(f"_orderer_{path.stem}")
            module.__file__ = str(path)
            exec(compile(path.read_bytes(), where, "exec"), vars(module))  # never from stale bytecode
        else:
            module = importlib.import_module(where)
    except Exception as error:
        raise TaskOrderError(f"Orderer '{name}' cannot be loaded: {describe(error)}") from error
    definition = functools.reduce(lambda at, part: getattr(at, part, None), attribute.split("."), module)  # type: ignore[arg-type,return-value]
    if not callable(definition):
        raise TaskOrderError(f"{where} has no function or class '{attribute}'. Name one as {where}:NAME.")
    return definition
