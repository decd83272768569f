"""Turning what a training wrote into a checkpoint that stands on its own, or refusing it."""

import dataclasses
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from taskorder.pipeline.trainer.checkpoints import SMALL_FILE_BYTES, Checkpoint, cheap_copy
from taskorder.pipeline.trainer.command import Failed, Unusable

STAND_ALONE = (
    "A checkpoint must load without {init}, which is deleted. Save the whole model, as after merge_and_unload(), "
    "or go on training one adapter whose base is 'start'."
)


def accept(out: Path, lent_init: Path | None) -> Checkpoint:
    """Return the checkpoint in `out`. `lent_init` is the training's {init}, unless that was the user's `start`."""
    if out.is_symlink():
        raise Unusable("replaced {out} with a link", "Write the checkpoint into that folder.")
    _resolve_links(out)
    if not any(file.is_file() and file.stat().st_size for file in out.rglob("*")):
        raise Failed("wrote nothing to {out}")
    checkpoint = Checkpoint.as_found(out)
    if lent_init is None:
        return checkpoint
    naming_init = [name for name in checkpoint.files if _names(out / name, lent_init)]
    for name in naming_init:
        if lent_init.name in _base_model(out / name):
            raise Unusable(f"wrote an adapter whose {name} names {{init}} as its base model", STAND_ALONE)
    return dataclasses.replace(checkpoint, naming_init=naming_init)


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
        elif target.is_dir():
            shutil.copytree(target, link, copy_function=cheap_copy, ignore_dangling_symlinks=True)
        else:
            cheap_copy(target, link)


def _names(file: Path, folder: Path) -> bool:
    """Return whether a small file holds the folder's path. Its last part is random, so that is enough to look for."""
    return file.stat().st_size <= SMALL_FILE_BYTES and folder.name.encode() in file.read_bytes()


def _base_model(file: Path) -> str:
    """Return what PEFT would load beneath the adapter, if this file is an adapter's config."""
    if file.name == "adapter_config.json":
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(file.read_bytes())["base_model_name_or_path"])
    return ""
