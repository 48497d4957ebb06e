"""Records against the objects that were really there."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from fod_ros.core.types import Array


@dataclass(frozen=True)
class Matching:
    """`pairs` gives a record's row for each object's that was found. A duplicate is a further record of one."""

    pairs: dict[int, int]
    duplicates: list[int]
    false: list[int]


def match(misfits: Array) -> Matching:
    """Takes records x objects, where more than 1 means that the record is not of that object."""
    fits = misfits <= 1
    rows, columns = linear_sum_assignment(np.where(fits, misfits, 1e6))
    pairs = {column: row for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if fits[row, column]}
    left = sorted(set(range(len(fits))) - set(pairs.values()))
    return Matching(pairs, [row for row in left if fits[row].any()], [row for row in left if not fits[row].any()])
