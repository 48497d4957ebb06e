"""The page that fod data check writes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.core.plot import Plot
from fod_ros.core.types import Array
from fod_ros.datasets.checking import Findings
from fod_ros.datasets.labelled import Dataset, spread_over
from fod_ros.perception.drawing import draw_outlines
from fod_ros.perception.photos import read_photo
from fod_ros.reports.page import write_page

_POINTS_PLOTTED = 2000
_PICTURES_SHOWN = 6


def write_data_page(path: Path, source: Path, dataset: Dataset, found: Findings, summary: Mapping[str, Any]) -> None:
    plotted = np.random.default_rng(0).permutation(len(found.class_ids))[:_POINTS_PLOTTED]

    def by_class(points: Array) -> dict[str, Array]:
        class_ids = found.class_ids[plotted]
        return {dataset.classes[each]: points[plotted][class_ids == each] for each in np.unique(class_ids)}

    plots = [
        Plot("Sizes of boxes", "width, px", "height, px", by_class(found.sizes)),
        Plot("Centres of boxes", "from the left", "from the bottom", by_class(np.abs(found.centres - (0, 1)))),
    ]
    broken, examples = {problem.file for problem in found.problems if problem.fatal}, []
    labelled = [sample for sample in dataset.samples if len(sample.boxes) and sample.photo not in broken]
    for sample in spread_over(labelled, _PICTURES_SHOWN)[:_PICTURES_SHOWN]:
        photo = read_photo(sample.photo)
        names = ", ".join(dataset.classes[each] for each in np.unique(sample.class_ids))
        examples.append(
            (f"{sample.photo.name}: {names}", draw_outlines(photo, {(80, 220, 0): sample.pixel_boxes(photo)}))
        )
    leaks = [
        [(photo, draw_outlines(read_photo(photo), {})) for photo in pair] for pair in found.leaks[:_PICTURES_SHOWN]
    ]
    write_page(
        path, "data.html", source=source, summary=summary, found=found, plots=plots, examples=examples, leaks=leaks
    )
