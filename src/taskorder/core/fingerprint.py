"""Hashes of settings, data and code. Snakemake does not notice an edit to an imported module; these do."""

import ast
import functools
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import taskorder
from taskorder.core.caches import read_cache, write_cache
from taskorder.core.files import sha256, stamp

PACKAGE = Path(__file__).resolve().parent.parent
_THIS = Path(__file__).read_bytes() + sys.version.encode()
_LARGE = 10**8  # bytes. The hash of more is kept, and holds while the files' sizes and times do


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def content_hash(path: Path) -> str:
    """Of a file, or of the names and contents of a folder's files, at any depth."""
    stats = {str(file.absolute()): file.stat() for file in files_in(path)}
    if sum(each.st_size for each in stats.values()) < _LARGE:
        return _content_hash(path)
    name = digest({file: (each.st_size, each.st_mtime_ns, each.st_ctime_ns) for file, each in stats.items()})
    if (kept := read_cache("inputs", name)) is None:
        write_cache("inputs", name, kept := _content_hash(path).encode())
    return kept.decode()


def _content_hash(path: Path) -> str:
    if not path.is_dir():
        return sha256(path)
    return digest([(file.relative_to(path).as_posix(), sha256(file)) for file in files_in(path)])


def folder_stamp(path: Path) -> str:
    """Return a hash of the sizes and times of a folder's files, or of one file."""
    return digest([(file.name, stamp(file)) for file in files_in(path)] if os.path.exists(path) else [])  # noqa: PTH110


def files_in(path: Path) -> list[Path]:
    """A file itself, or those of a folder without hidden ones and bytecode."""
    if not path.is_dir():
        return [path]
    inside = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    return [path / file for file in inside if not any(part[0] == "." or part == "__pycache__" for part in file.parts)]


@functools.cache
def code_hash(*modules: str) -> str:
    """Of modules of this package, such as "data.splits", and of all that they import from it."""
    return files_hash(code_files(*modules))


def code_files(*modules: str) -> set[Path]:
    return _closure([file for module in modules for file in _files(PACKAGE, *module.split("."))], {})


def module_files(path: Path, module: str | None, also: Path | None = None) -> set[Path]:
    """A file and what it imports: from its own package if it is a `module`, and otherwise from beside it or `also`.

    An installed library, such as scikit-learn, is taken whole, which is faster than following its imports.
    """
    if module is None:
        return _closure([path], {entry.stem: at for at in (also or path.parent, path.parent) for entry in at.iterdir()})
    top, root = module.partition(".")[0], path.parents[module.count(".") + (path.stem == "__init__")]
    if top != PACKAGE.name and is_installed(root) and (root / top).is_dir():
        return set((root / top).rglob("*.py"))
    return _closure([path, *_files(root, *module.split("."))], {top: root})


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def files_hash(files: set[Path]) -> str:
    """Of their code, wherever they lie."""
    foreign = {file for file in files if is_installed(file) and not file.is_relative_to(PACKAGE)}
    return digest(sorted(sha256(file) if file in foreign else syntax_hash(file) for file in files))


def syntax_hash(path: Path) -> str:
    return _parse(path)[0]


@functools.cache
def _files(root: Path, *parts: str) -> list[Path]:
    """The files that importing this name runs."""
    modules = [Path(root, *parts[:stop]) for stop in range(1, len(parts) + 1)]
    return [file for at in modules for file in (at.with_suffix(".py"), at / "__init__.py") if file.is_file()]


def _closure(files: list[Path], roots: dict[str, Path]) -> set[Path]:
    """`roots` gives the folder in which each top-level name is found. Other imports are not followed."""
    roots, index = roots | {"taskorder": PACKAGE.parent}, PACKAGE / "__init__.py"  # which only lists names
    seen = {index}
    while files:
        if (path := files.pop()) not in seen:
            seen.add(path)
            for level, parts in _parse(path)[1]:
                root = path.parents[level - 1] if level else roots.get(parts[0])
                files += _files(root, *parts) if root else []
    return seen - {index}


@functools.cache
def _parse(path: Path) -> tuple[str, list[tuple[int, list[str]]]]:
    """The hash of a file's code, and its imports as (dots, parts of the name). Every job needs the package's own."""
    source = path.read_bytes()
    if not path.is_relative_to(PACKAGE):
        return _parsed(path, source)
    name = hashlib.sha256(_THIS + source).hexdigest()
    if (kept := read_cache("syntax", name)) is None:
        write_cache("syntax", name, kept := json.dumps(_parsed(path, source)).encode())
    return tuple(json.loads(kept))


def _parsed(path: Path, source: bytes) -> tuple[str, list[tuple[int, list[str]]]]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # loading it gives the message
        return sha256(path), []
    tokens: list[str] = []
    nodes: list[ast.AST] = []
    _flatten(tree, tokens, nodes)
    imports = []
    for node in nodes:
        if isinstance(node, ast.Import):
            imports += [(0, alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            imports += [(node.level, [*module, alias.name]) for alias in node.names]
    if not path.is_relative_to(PACKAGE) and any(parts[0] == "taskorder" for _, parts in imports):
        used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        imports += [(0, module.split(".")) for module in _behind(used | {parts[-1] for _, parts in imports})]
    return digest(tokens), imports


def _behind(names: set[str]) -> list[str]:
    """The modules behind those of the package's public names, such as ELLA, that a user's file mentions."""
    modules = [module for name, module in taskorder._MODULES.items() if name in names]
    if "make_learner" in names:  # it can make any
        modules += [f"learners.builtin.{file.parent.name}.model" for file in PACKAGE.glob("learners/*/*/model.py")]
    return [f"taskorder.{module}" for module in modules]


def _flatten(node: Any, tokens: list[str], nodes: list[ast.AST]) -> None:
    """The syntax tree without layout, comments, docstrings, or the empty fields that Python versions add."""
    if isinstance(node, ast.AST):
        nodes.append(node)
        tokens.append(type(node).__name__)
        for field in node._fields:
            if field != "ctx" and (value := getattr(node, field, None)) is not None and value != []:
                tokens.append(field)
                _flatten(value, tokens, nodes)
        tokens.append(")")
    elif isinstance(node, list):
        for item in node:
            if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)):
                _flatten(item, tokens, nodes)
    else:
        tokens.append(repr(node))
