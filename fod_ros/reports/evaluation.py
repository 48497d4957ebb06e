"""The page that fod eval writes: models side by side, then each one's curves, confusions and worst photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.core.plot import Plot
from fod_ros.core.types import Array
from fod_ros.datasets.metrics import Scores
from fod_ros.datasets.mistakes import Mistakes, confusion, worst_photos
from fod_ros.perception.drawing import draw_outlines
from fod_ros.perception.photos import read_photo
from fod_ros.reports.page import write_page

WORST_SHOWN = 8
_RIGHT, _FALSE, _MISSED = (80, 220, 0), (40, 40, 255), (0, 220, 255)


@dataclass(frozen=True)
class Evaluated:
    name: str
    classes: tuple[str, ...]
    confidence: float
    scores: Scores

    def figures(self) -> dict[str, Any]:
        scores = self.scores
        return {
            "metrics": {"ap50": scores.ap50, "ap": scores.ap, **scores.at(self.confidence)},
            "by_size": scores.by_size(),
            "by_class": scores.by_class(self.classes),
        }

    def curves(self) -> dict[str, Array]:
        """Each class's precision against recall, at IoU 0.5."""
        recalls, table = np.linspace(0, 1, 101), self.scores.precisions[0, :, :, 0]
        rows = enumerate(self.scores.class_ids)
        return {self.classes[each]: np.column_stack((recalls, table[:, row])) for row, each in rows}

    def confusions(self) -> dict[str, Any]:
        """Classes that were neither there nor detected are left out."""
        table = confusion(self.scores, self.confidence, len(self.classes))
        shown = np.append(np.flatnonzero((table + table.T).sum(axis=0)[:-1]), -1)
        return {"names": [self.classes[each] for each in shown[:-1]], "table": table[np.ix_(shown, shown)].tolist()}


def draw_mistakes(image: Array, mistakes: Mistakes) -> Array:
    return draw_outlines(
        image, {_RIGHT: mistakes.right.boxes, _FALSE: mistakes.false.boxes, _MISSED: mistakes.missed.boxes}
    )


def write_evaluation_page(path: Path, data: str, photos: Sequence[Path], evaluated: Sequence[Evaluated]) -> None:
    mean_curves = {each.name: np.mean(list(each.curves().values()), axis=0) for each in evaluated}
    models = [
        {
            "about": each,
            "figures": each.figures(),
            "curves": Plot("Each class, at IoU 0.5", "recall", "precision", each.curves(), lines=True),
            "worst": [
                (photos[found.index].name, found, draw_mistakes(read_photo(photos[found.index]), found))
                for found in worst_photos(each.scores, each.confidence, WORST_SHOWN)
            ],
        }
        for each in evaluated
    ]
    curves = Plot("Mean over classes, at IoU 0.5", "recall", "precision", mean_curves, lines=True)
    write_page(path, "evaluation.html", data=data, photos=len(photos), models=models, curves=curves)
