"""The files that a command may read, judged by the paths that it, its scripts and their configs mention.

These are more than it is known to depend on (inputs.py), so a change to one of them is a question for the user.
"""

import ast
import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from taskorder.core.files import stamp
from taskorder.core.fingerprint import PACKAGE, is_installed, module_files
from taskorder.pipeline.trainer import inputs
from taskorder.pipeline.trainer.spec import Spec
from taskorder.pipeline.trainer.watched import CONFIG_ENDINGS, Watched, is_script_or_config

MAX_SOURCE_BYTES = 10**6
_BLANK = "\x01"
"""It stands for a part of a path that is filled in when the command runs."""
_VARIABLE = re.compile(r"\$\{[^{}\n]*\}|\{\w*\}|\$\([^()\n]*\)+|\$\w+|%[sd]|\*+")
_WORD = re.compile(rf"[\w.~/@+{_BLANK}-]+")
_PATH = re.compile(rf"[./~]*\w|{_BLANK}[^/]*\.\w+$")
"""A path starts with a name, or is a file's name with an ending. So "/" and f"{seconds}s" are none."""
_ENDING = re.compile(r"(_\w+)?(\.\w+)+")
_COMMENT_OR_OUTPUT = re.compile(r"(^|\s)(#.*|\d?>>? *\S+)")
_WRITING = ("w", "wb", "wt", "a", "ab", "at")
_CLIMBS = re.compile(r"""parents\[|\.parent\.parent|dirname\([\w.]*dirname|["'/]\.\.["')]""")
"""A script that finds the top of its project from its own path."""
_RUNS_MODULES = re.compile(r"""(^|[\s"'])-m\b|import_module|run_module|_target_""")


def watched_by(spec: Spec, command: str, known: Iterable[Path], skipped: Collection[Path]) -> Watched:
    """Return what the command mentions, and what the scripts and configs among that mention in their turn.

    `known` are the files that the command is known to depend on.
    """
    words = getattr(spec, command)
    names = set(_names_in(words, has_modules="-m" in words, has_configs=True))
    if "-m" in words:  # as for a package that is installed for editing
        names |= {f"src/{name}" for name in names if name.endswith(".py")}
    if "make" in words:
        names.add("Makefile")
    patterns = set(_patterns(names, [spec.folder], spec))
    patterns |= {_literal(path) for path in inputs.listed(spec)}
    if any(word.rpartition("=")[2] in (".", "./", str(spec.folder)) for word in words):
        patterns.add(_literal(spec.folder))

    skipped_names = sorted(map(str, skipped))
    read = set[Path]()
    new_patterns = patterns | {_literal(path) for path in known if stamp(path)}
    while new_patterns:
        patterns |= new_patterns
        files = map(Path, Watched(sorted(new_patterns), skipped_names).stamps())
        sources = {file for file in files if _is_source(file, is_named=_literal(file) in patterns)} - read
        read |= sources
        new_patterns = {pattern for file in sources for pattern in _mentioned_in(file, spec)} - patterns
    return Watched(sorted(patterns), skipped_names)


def _literal(path: Path) -> str:
    """Return the glob that matches this path alone."""
    return glob.escape(os.path.normpath(path))


def _is_source(file: Path, is_named: bool) -> bool:
    """Return whether a file may name others. JSON within a folder is taken for data."""
    size = stamp(file)[:1]
    if not size or size[0] > MAX_SOURCE_BYTES or is_installed(file) or not os.access(file, os.R_OK):
        return False
    if is_named and not file.suffix:
        return file.name == "Makefile" or file.read_bytes().startswith(b"#!")
    return is_script_or_config(file) or (is_named and file.suffix == ".json")


def _mentioned_in(file: Path, spec: Spec) -> Iterator[str]:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if file.suffix == ".py":
        strings = list(_python_strings(text))
        imported = module_files(file, None, spec.folder)
        if (spec.folder / "src").is_dir():
            imported |= module_files(file, None, spec.folder / "src")
        yield from (_literal(module) for module in imported if not module.is_relative_to(PACKAGE))
    else:
        strings = [_COMMENT_OR_OUTPUT.sub("", line) for line in text.splitlines()]
    has_configs = "hydra" in text or file.suffix in (*CONFIG_ENDINGS, ".json")
    names = set(_names_in(strings, has_modules=bool(_RUNS_MODULES.search(text)), has_configs=has_configs))
    if file.suffix == ".py":
        endings = ["", *(name for name in names if _ENDING.fullmatch(name))]
        names |= {task + ending for task in spec.tasks for ending in endings}  # as in open(task + ".csv")
    folders = {spec.folder, file.parent}
    if _CLIMBS.search(text):
        folders.update(file.parents[:3])
    yield from _patterns(names, folders, spec)


def _python_strings(source: str) -> Iterator[str]:
    """Yield the code's strings, with blanks in an f-string. Docstrings, `help=` and plain outputs are left out."""
    try:
        waiting: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError):  # it may be for a later Python
        yield from source.splitlines()
        return
    while waiting:
        match waiting.pop():
            case ast.Expr(value=ast.Constant()) | ast.keyword(arg="help"):
                pass
            case ast.Call(func=ast.Name(id="open"), args=[_, ast.Constant(value=str(mode)), *_]) if mode in _WRITING:
                pass
            case ast.Attribute(attr="write_text" | "write_bytes"):
                pass
            case ast.Constant(value=str(text)):
                yield text
            case ast.JoinedStr(values=parts):
                yield "".join(str(part.value) if isinstance(part, ast.Constant) else _BLANK for part in parts)
                waiting += [part for part in parts if not isinstance(part, ast.Constant)]
            case node:
                waiting += ast.iter_child_nodes(node)


def _names_in(strings: Iterable[str], has_modules: bool, has_configs: bool) -> Iterator[str]:
    """Yield what may be a path. A module and a config are also named without their endings.

    >>> {"a.txt", "tools/clean.py"} <= set(_names_in(["python -m tools.clean $HERE/a.txt"], True, False))
    True
    """
    for string in strings:
        blanked = _VARIABLE.sub(_BLANK, string)
        words = _WORD.findall(blanked)
        if blanked.replace(_BLANK, "").isprintable():
            words.append(blanked)  # a path may hold spaces
        for word in words:
            name = word.removeprefix(f"{_BLANK}/")
            yield name
            yield name.lstrip("/")  # as in folder + "/conf"
            if _BLANK in name:
                continue
            if has_modules:
                parts = name.split(".")
                yield "/".join(parts) + "/__main__.py"
                yield from ("/".join(parts[:length]) + ".py" for length in range(1, len(parts) + 1))
            if has_configs:
                yield from (name + ending for ending in (".yaml", ".yml"))


def _patterns(names: Iterable[str], folders: Collection[Path], spec: Spec) -> Iterator[str]:
    """Yield each name as a glob below each folder. A folder that holds the whole project is too wide to watch."""
    too_wide = {str(folder) for folder in (Path.home(), spec.folder, *spec.folder.parents)}
    for name in filter(_PATH.match, names):
        for folder in folders:
            path = os.path.normpath(folder / os.path.expanduser(name))  # noqa: PTH111 - it never raises
            if path.rstrip(f"/{_BLANK}") not in too_wide:
                yield glob.escape(path).replace(_BLANK, "*")
