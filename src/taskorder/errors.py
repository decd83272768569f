"""The one exception that is meant for users."""

from collections.abc import Iterable


class TaskOrderError(ValueError):
    """Bad input or a fault, with a message that names the cause and the fix."""


def unknown(kind: str, name: object, valid: Iterable[object]) -> TaskOrderError:
    """The error for a name that is not among the valid ones."""
    return TaskOrderError(f"Unknown {kind} '{name}'. Valid: {', '.join(map(str, valid)) or 'none'}.")
