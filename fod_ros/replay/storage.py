"""One file of a bag, whatever its format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple


class Record(NamedTuple):
    topic: str
    time: int
    data: bytes


class Storage(ABC):
    """`damage` says why the file could not be read to its end. All that comes before the damage is still given."""

    is_ros1 = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.kinds: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.span: tuple[int, int] | None = None
        self.damage = ""
        if not self._read_index():
            for record in self.records(None):
                self._count(record.topic, record.time)

    def _count(self, topic: str, time: int) -> None:
        first, last = self.span or (time, time)
        self.counts[topic] += 1
        self.span = min(first, time), max(last, time)

    @abstractmethod
    def _read_index(self) -> bool:
        """Fills in the topics' kinds, their counts and the span, if the file has a whole index."""

    @abstractmethod
    def records(self, topics: Collection[str] | None) -> Iterator[Record]:
        """In the order recorded. None stands for every topic."""
