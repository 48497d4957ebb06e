"""What fod doctor has to say of one thing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Any but an ok one says in its `message` how to put it right."""

    name: str
    status: Literal["ok", "note", "warning", "error"]
    message: str
