"""Settings: the shipped defaults, then the preset, then the user's own. Checked by schema."""

import datetime
import functools
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.fingerprint import PACKAGE
from taskorder.core.names import canonical, number, split_list
from taskorder.orderers import BEST_AND_WORST, RANDOM

Config = dict[str, Any]

ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parent.parent
"""The folder of the Snakefile: inside an installed package, or the top of a checkout."""
LOCAL = Path("config.yaml")
STANDS_ALONE = "stands_alone"
"""The key by which `compare` says that its options are all the settings, whatever lies in its result folder."""


def resolve(overrides: Mapping[str, Any], written: Mapping[str, Any] | None = None) -> Config:
    """A config.yaml in the working folder lies between the preset and `overrides`. See `as_written` for the rest."""
    shipped = _defaults(overrides)
    local = local_config(overrides)
    mine, written = merge(local, overrides), merge(as_written([LOCAL] if local else [], []), written or {})
    mine.pop(STANDS_ALONE, None)
    if str(mine.get("trainer")).lower() not in ("none", "null"):
        mine.setdefault("preset", "trainer")
    both = merge(shipped, mine)
    if not isinstance(both["presets"], dict) or str(both["preset"]) not in both["presets"]:
        raise unknown("preset", both["preset"], shipped["presets"])
    config = merge(merge(shipped, both["presets"][str(both["preset"])] or {}), mine)
    config = checked(config, "config", "config key", written)
    if config["trainer"]:
        _for_a_trainer(config, mine)
    if "first" in config and (config["datasets"] or not config["trainer"]):
        raise TaskOrderError("'first' names tasks of one data set. Move it into that entry of 'datasets'.")
    if not config["trainer"] and config["strategies"]:
        raise TaskOrderError("Strategies are for your own commands. Give a 'trainer' too, or leave 'strategies' out.")
    if not config["trainer"] and (config["budget"] or config["preset"] == "trainer"):
        raise TaskOrderError("Give a 'trainer' too. For a learner within a budget, use `taskorder compare --budget`.")

    del config["presets"]
    config["output"] = config["output"] or f"results/{config['preset']}"
    config["shards"] = config["shards"] or str(Path(config["output"], "shards"))
    config["datasets"] = [{"name": d} if isinstance(d, str) else d for d in config["datasets"]]
    config["orderers"] = list(dict.fromkeys(map(canonical, [RANDOM, *config["orderers"]])))
    config["learners"] = list(dict.fromkeys(map(canonical, config["learners"])))
    config["tuning"]["orderers"] = sorted(set(map(canonical, config["tuning"]["orderers"])))
    if config["baseline"] and Path(config["baseline"]).resolve() == Path(config["output"]).resolve():
        raise TaskOrderError(f"The results would replace their baseline, {config['baseline']}. Give another 'output'.")
    if config["protocol"] == "retention":
        _for_retention(config)
    if config["targeted"] and not config["held_out"]:
        raise TaskOrderError("The target is a held-out task, so 'targeted' needs 'held_out' above 0.")
    return config


def local_config(overrides: Mapping[str, Any]) -> Config:
    """Return the user's own settings from the working folder."""
    if STANDS_ALONE in overrides or not LOCAL.is_file() or _is_in_a_clone():
        return {}
    return _read(LOCAL)


def _defaults(overrides: Mapping[str, Any]) -> Config:
    if STANDS_ALONE not in overrides and _is_in_a_clone():
        return _read(LOCAL)
    return _shipped("config.yaml")


def _is_in_a_clone() -> bool:
    """Return whether the working folder is a clone, from which the package may have been installed elsewhere.

    A clone's config.yaml holds the defaults. Taken as the user's settings, it would override every preset.
    """
    return LOCAL.is_file() and Path("src/taskorder/cli.py").is_file()


def _for_a_trainer(config: Config, mine: Config) -> None:
    config["datasets"], config["learners"] = config["datasets"] if "datasets" in mine else [], []
    for key, holds in {
        "protocol": config["protocol"] == "retention",
        "datasets": len(config["datasets"]) < 2,
        "learners": "learners" not in mine,
        "splits": config["splits"] == 1,
        "baseline": not config["baseline"],
    }.items():
        if not holds:
            raise TaskOrderError(
                f"A trainer is one learner on one split of one data set, under retention. Check '{key}'."
            )


def _for_retention(config: Config) -> None:
    for key, neutral in (("rounds", 1), ("batch", None), ("targeted", False)):
        if config[key] != neutral:
            raise TaskOrderError(f"Under retention each task is learned once, and all count. Leave '{key}' out.")
    if set(BEST_AND_WORST) & set(config["orderers"]) and not (config["landscape"] and config["repeats"] > 1):
        raise TaskOrderError(f"{' and '.join(BEST_AND_WORST)} need a 'landscape' above 0, and 'repeats' of 2 or more.")
    config["orderers"] = [name for name in config["orderers"] if name not in BEST_AND_WORST]  # the landscape gives them


def as_written(files: Iterable[Path], arguments: Iterable[str]) -> Config:
    """Config files and KEY=VALUE arguments, with every value as text. Read as a number, 2026_01 would be 202601."""
    written: Config = {}
    for file in files:
        with suppress(OSError, yaml.YAMLError):  # whoever reads it for its values names the fault
            content = yaml.load(file.read_bytes(), yaml.BaseLoader)
            written = merge(written, content if isinstance(content, dict) else {})
    return written | dict(argument.partition("=")[::2] for argument in arguments)


@functools.cache
def defaults(preset: str = "compare") -> Config:
    shipped = _shipped("config.yaml")
    return _coerce(merge(shipped, shipped["presets"][preset]), _schema("config"))


def _schema(name: str) -> Config:
    return _shipped(f"workflow/schemas/{name}.schema.yaml")


@functools.cache
def _shipped(name: str) -> Config:
    return _read(ROOT / name)


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> Config:
    merged = dict(base)
    for key, value in over.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = merge(base[key], value) if nested else value
    return merged


def finite(text: str) -> float:
    if not math.isfinite(value := number(text)):
        raise ValueError(text)
    return value


def _read(path: Path) -> Config:
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise TaskOrderError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise TaskOrderError(f"{path} must hold lines of 'key: value'.")
    return content


def _coerce(value: Any, schema: Mapping[str, Any], written: Any = None) -> Any:
    """Give values the types that the schema wants: `--config` makes text of all that is nested."""
    kinds = schema.get("type", [])
    if isinstance(value, Mapping):
        texts, known = written if isinstance(written, Mapping) else {}, schema.get("properties", {})
        return {
            key: _coerce(item, known.get(key) or schema.get("additionalProperties") or {}, texts.get(key))
            for key, item in value.items()
        }
    is_list = isinstance(value, list) or "string" not in kinds
    if "array" in kinds and is_list and value is not None:
        items = split_list(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
        listed = written if isinstance(written, list) and len(written) == len(items) else [None] * len(items)
        return [_coerce(item, schema["items"], text) for item, text in zip(items, listed, strict=True)]
    if "string" in kinds and isinstance(written, str) and type(value) in (int, float, datetime.date):
        return written
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return value
    word = str(value).lower()
    if "null" in kinds and word in ("null", "none"):
        return None
    if "boolean" in kinds and word in ("true", "false"):
        return word == "true"
    if "integer" in kinds and re.fullmatch(r"-?\d+(\.0)?", word):
        return int(word.removesuffix(".0"))
    try:
        return finite(word) if "number" in kinds else str(value) if "string" in kinds else value
    except ValueError:
        return word


def checked(given: Config, schema_name: str, noun: str, written: Any = None) -> Config:
    """With the types that the schema wants. `noun` is what a message calls a key."""
    from jsonschema import Draft202012Validator

    config = _coerce(given, schema := _schema(schema_name), written)
    errors = Draft202012Validator(schema).iter_errors(config)
    for error in sorted(
        errors, key=lambda error: error.validator == "required"
    ):  # a misspelt key is the likelier cause
        where = ".".join(str(part) for part in error.absolute_path)
        rule: Any = error.schema
        if error.validator == "additionalProperties":
            key = next(key for key in error.instance if key not in rule["properties"])
            raise unknown(noun, f"{where}.{key}".lstrip("."), rule["properties"])
        problem = f"it must be {rule['description']}" if error.validator in ("pattern", "anyOf") else error.message
        raise TaskOrderError(f"{noun.capitalize()} '{where}': {problem}." if where else f"{problem}. Add it.")
    return config
