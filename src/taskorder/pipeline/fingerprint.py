"""Hashes of settings, data and code. Snakemake does not notice an edit to an imported module; these do."""

import ast
import functools
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from taskorder.files import sha256
from taskorder.names import parse
from taskorder.orderers.registry import source_file

PACKAGE = Path(__file__).parent.parent


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def content_hash(path: Path) -> str:
    """Of a file, or of the names and contents of a folder's files."""
    if not path.is_dir():
        return sha256(path)
    return digest([(f.name, sha256(f)) for f in sorted(path.iterdir()) if f.is_file() and f.name[0] != "."])


def code_hash(*modules: str) -> str:
    """Of modules of this package, such as "ella.coding", and of all that they import from it."""
    return _closure_hash([PACKAGE / f"{module.replace('.', '/')}.py" for module in modules], {})


def simulation_hash() -> str:
    """The learner, the kernels, the splits and the loop, and no orderer."""
    return code_hash("experiment.simulate")


@functools.cache
def orderer_hash(name: str, source: str) -> str:
    """Of an orderer's file, what that imports from beside it, and any file that a parameter names."""
    (where, _, attribute), path = source.rpartition(":"), source_file(source).resolve()
    if where.endswith(".py"):
        roots = {entry.stem: path.parent for entry in path.parent.iterdir()}
    else:
        roots = {where.partition(".")[0]: path.parents[where.count(".") + (path.stem == "__init__")]}
    files = [sha256(Path(value)) for value in parse(name)[1].values() if len(value) < 250 and Path(value).is_file()]
    return digest(attribute, _closure_hash([path], roots), files)


def _closure_hash(files: list[Path], roots: dict[str, Path]) -> str:
    """`roots` gives the folder in which each top-level name is found. Other imports are not followed."""
    roots, seen = roots | {"taskorder": PACKAGE.parent}, {PACKAGE / "__init__.py": ""}  # it only lists names
    while files:
        if (path := files.pop()) not in seen:
            seen[path], imports = _parse(path)
            for level, parts in imports:
                root = path.parents[level - 1] if level else roots.get(parts[0])
                for stop in range(1, len(parts) + 1) if root else ():
                    module = Path(root or "", *parts[:stop])
                    files += [file for file in (module.with_suffix(".py"), module / "__init__.py") if file.is_file()]
    return digest(sorted(seen.values()))


@functools.cache
def _parse(path: Path) -> tuple[str, list[tuple[int, list[str]]]]:
    """The hash of a file's code, and its imports as (dots, parts of the name)."""
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # loading it gives the message
        return sha256(path), []
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            imports += [(node.level, [*module, alias.name]) for alias in node.names]
    return digest(list(_tokens(tree))), imports


def _tokens(node: Any) -> Iterator[str]:
    """The syntax tree without layout, comments, docstrings, or the empty fields that Python versions add."""
    if isinstance(node, list):
        for item in node:
            if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)):
                yield from _tokens(item)
    elif isinstance(node, ast.AST):
        yield type(node).__name__
        for field, value in ast.iter_fields(node):
            if value is not None and value != [] and field != "ctx":
                yield field
                yield from _tokens(value)
        yield ")"
    else:
        yield repr(node)
