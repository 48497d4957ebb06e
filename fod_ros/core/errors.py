"""The one exception that reaches users as a message rather than a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Something the user gave us is wrong. The message names the cause and the remedy."""


def require_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and nothing is overwritten. Give another name.")


def choices(given: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the nearest valid name and lists the rest."""
    names = sorted(valid)
    nearest = get_close_matches(given, names, n=1)
    suggestion = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{suggestion}Valid choices: {', '.join(names) or 'none'}."
