"""The files that a trainer's commands depend on. Hashes are of contents and not of paths, so a folder may move."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from taskorder.core.files import stamp
from taskorder.core.fingerprint import PACKAGE, content_hash, digest, module_files
from taskorder.pipeline.trainer.command import PLACEHOLDER, filled, placeholders
from taskorder.pipeline.trainer.spec import Spec

_SCRIPT = re.compile(r"[\w.][\w./-]*\.(?:py|sh)\b")


def named(spec: Spec, command: str) -> set[Path]:
    """What a command names, be it there or not, and the scripts that those call or import."""
    words = getattr(spec, command)
    texts = {text for text in _texts(words) if not PLACEHOLDER.search(text)}
    if "-m" in texts:
        texts |= {text.replace(".", "/") + end for text in texts for end in (".py", "/__main__.py")}
    paths, waiting = set[Path](), [spec.folder / text for text in (*texts, *_SCRIPT.findall(" ".join(texts)))]
    while waiting:
        if (path := waiting.pop()) not in paths:
            paths.add(path)
            if path.suffix == ".py" and stamp(path):
                paths |= {file for file in module_files(path, None, spec.folder) if not file.is_relative_to(PACKAGE)}
            elif path.suffix == ".sh" and stamp(path):
                called = _SCRIPT.findall(path.read_text(errors="replace"))
                waiting += [Path(os.path.normpath(at / name)) for name in called for at in (spec.folder, path.parent)]
    return paths


def named_by_task(spec: Spec, task: str, split: str) -> set[Path]:
    """As in data/{task}.csv. The split "train" is the train command's."""
    words, values = spec.train if split == "train" else spec.score, {"task": task, "tasks": task, "split": split}
    templates = [text for text in _texts(words) if values.keys() >= placeholders([text]) > set()]
    return {spec.folder / text for text in filled(templates, values)}


def listed(spec: Spec) -> set[Path]:
    """Of these alone, folders count too."""
    return {spec.folder / name for name in (spec.start, *spec.inputs) if name}


def _texts(words: Iterable[str]) -> Iterator[str]:
    return (text for word in words for text in (word, word.partition("=")[2]) if text and not text.endswith(".log"))


def key(files: Iterable[Path], folders: Iterable[Path] = ()) -> str:
    return digest(sorted(content_hash(path) for path in {*filter(stamp, files), *filter(os.path.exists, folders)}))
