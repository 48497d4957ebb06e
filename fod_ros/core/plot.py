"""A chart as plain data, so that whatever measures something need not know how reports draw it."""

from collections.abc import Mapping
from dataclasses import dataclass

from fod_ros.core.types import Array


@dataclass(frozen=True)
class Plot:
    """Points or lines, by their legend entry: each is N x 2."""

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Array]
    lines: bool = False
