"""`name[parameter=value,...]`: one identity for selecting, for labels and, as a slug, for file names."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.core.errors import TaskOrderError


def parse(name: str) -> tuple[str, dict[str, str]]:
    """A value may be a name with parameters of its own.

    >>> parse("qr[ classes=5, standardize=false ]")
    ('qr', {'classes': '5', 'standardize': 'false'})
    >>> parse("rehearsal[stand_in=network[hidden=8,steps=20],rows=0.1]")[1]
    {'stand_in': 'network[hidden=8,steps=20]', 'rows': '0.1'}
    """
    match = re.fullmatch(r"\s*([^\[\]]+?)\s*(?:\[((?:[^\[\]]|\[[^\[\]]*\])*)\])?\s*", name)
    pairs = [part.partition("=") for part in split_list(match[2] or "")] if match else []
    parameters = {key.strip(): value.strip() for key, equals, value in pairs if equals}
    if not match or len(parameters) != len(pairs):
        raise TaskOrderError(f"Cannot read the name '{name}'. Write it as qr, or qr[classes=5,reverse=true].")
    return match[1], parameters


def canonical(name: str) -> str:
    """The one spelling of a name: parameters sorted, and no spaces around them."""
    base, parameters = parse(name)
    return joined(base, dict(sorted(parameters.items())))


def joined(base: str, parameters: Mapping[str, object]) -> str:
    """The reverse of `parse`.

    >>> joined("qr", {"classes": 5}), joined("qr", {})
    ('qr[classes=5]', 'qr')
    """
    return f"{base}[{','.join(f'{key}={value}' for key, value in parameters.items())}]" if parameters else base


def split_list(text: str) -> list[str]:
    """
    >>> split_list("qr[classes=5,reverse=true], infomax")
    ['qr[classes=5,reverse=true]', 'infomax']
    """
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("[") > parts[-1].count("]"):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return [part.strip() for part in parts if part.strip()]


def number(text: str) -> float:
    """
    >>> number("e^0"), number("1e-3")
    (1.0, 0.001)
    """
    power = re.fullmatch(r"e\^([-+]?\d{1,2}(?:\.\d+)?)", text.strip())
    return math.exp(float(power[1])) if power else float(text)


def typed(key: str, text: str, default: object) -> Any:
    """A parameter's value, of its default's type. With no such default, of the first type that fits."""
    readers: dict[type, Any] = {
        bool: lambda text: {"true": True, "false": False}[text.lower()],
        int: int,
        float: number,
        str: str,
    }
    for kind in [type(default)] if type(default) in readers else readers:
        try:
            return readers[kind](text)
        except (KeyError, ValueError):
            continue
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}[type(default)]
    raise TaskOrderError(f"The parameter '{key}' must be {wanted}, not '{text}'.")


def slug(name: str) -> str:
    """Safe in a path and a shell, and distinct for distinct names even where letter case is ignored.

    >>> slug("land_mine"), slug("qr[classes=5]")[:-8]
    ('land_mine', 'qr-classes-5-')
    """
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"[^a-z0-9_]+", "-", plain)[:48].strip("-")
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")


def few(names: Sequence[object], most: int = 8) -> str:
    """Return the first of some names for a message, and say how many more there are."""
    more = len(names) - most
    return ", ".join(map(str, names[:most])) + (f" and {more} more" if more > 0 else "")
