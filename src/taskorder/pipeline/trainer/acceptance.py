"""Turning what a training wrote into a checkpoint that stands on its own, or refusing it."""

import dataclasses
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskorder.pipeline.trainer.checkpoints import LENT, SMALL_FILE_BYTES, Checkpoint, cheap_copy
from taskorder.pipeline.trainer.command import Failed, Unusable
from taskorder.pipeline.trainer.watched import is_log_or_cache

_LOGS_OF_TRANSFORMERS = ("trainer_state.json", "_results.json")
STAND_ALONE = (
    "A checkpoint must load without {init}, which is deleted. Save the whole model, as after merge_and_unload(), "
    "or go on training one adapter whose base is 'start'."
)


def accept(out: Path, lent: Mapping[Path, Checkpoint]) -> Checkpoint:
    """Return the checkpoint in `out`. `lent` has those that it was made from, by the paths of their copies."""
    if out.is_symlink():
        raise Unusable("replaced {out} with a link", "Write the checkpoint into that folder.")
    _resolve_links(out)
    if not any(file.is_file() and file.stat().st_size for file in out.rglob("*")):
        raise Failed("wrote nothing to {out}")
    checkpoint = Checkpoint.as_found(out)
    for copy, source in lent.items():
        naming = [name for name in checkpoint.files if _names(out / name, copy)]
        for name in naming:
            if copy.name in _base_model(out / name):
                raise Unusable(f"wrote an adapter whose {name} names {{init}} as its base model", STAND_ALONE)
        if naming:
            checkpoint = dataclasses.replace(checkpoint, init_name=copy.name, naming_init=naming)
        needs = dict.fromkeys(checkpoint.needs + _needed(checkpoint, source))
        checkpoint = dataclasses.replace(checkpoint, needs=list(needs), equals_init=_equals(checkpoint, source))
    return checkpoint


def _needed(checkpoint: Checkpoint, parent: Checkpoint) -> list[str]:
    """Return the earlier checkpoints that this one may load, as a stack of adapters lists each one's {out}."""
    earlier = [parent.folder.name, *parent.needs]
    files = [checkpoint.folder / name for name in checkpoint.files if not _is_log(name)]
    for place, name in enumerate(earlier):
        if any(_names(file, Path(name)) for file in files):
            return earlier[place:]  # that one may need those before it
    return []


def _equals(checkpoint: Checkpoint, parent: Checkpoint) -> bool:
    """Return whether the two differ only in logs and in saved arguments. The largest file is never such a one."""
    largest = max(checkpoint.files, key=lambda name: checkpoint.files[name].stamp, default="")
    for name, written in checkpoint.files.items():
        if name in parent.files and parent.files[name].sha256 == written.sha256:
            continue
        if name == largest or not (_is_log(name) or _names(checkpoint.folder / name, checkpoint.folder)):
            return False
    return bool(largest)


def _is_log(name: str) -> bool:
    return name.endswith(_LOGS_OF_TRANSFORMERS) or any(map(is_log_or_cache, Path(name).parts))


def _resolve_links(out: Path) -> None:
    """Make links within the checkpoint relative, and put copies in place of links into other checkpoints."""
    out = out.resolve()
    targets = {path: Path(os.path.realpath(path)) for path in out.rglob("*") if path.is_symlink()}
    for link, target in targets.items():
        link.unlink()
        if target.is_relative_to(out):
            link.symlink_to(os.path.relpath(target, link.parent))
        elif not (target.exists() and out.parent in target.parents):
            link.symlink_to(target)
        else:
            is_lent = target.relative_to(out.parent).parts[0].startswith(LENT)
            copy = cheap_copy if is_lent else shutil.copy2  # a file of the user's is never linked to
            if target.is_dir():
                shutil.copytree(target, link, copy_function=copy, ignore_dangling_symlinks=True)
            else:
                copy(target, link)


def _names(file: Path, folder: Path) -> bool:
    """Return whether a small file holds the folder's path. Its last part is random, so that is enough to look for."""
    return file.stat().st_size <= SMALL_FILE_BYTES and folder.name.encode() in file.read_bytes()


def _base_model(file: Path) -> str:
    """Return what PEFT would load beneath the adapter, if this file is an adapter's config."""
    if file.name == "adapter_config.json":
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(file.read_bytes())["base_model_name_or_path"])
    return ""
