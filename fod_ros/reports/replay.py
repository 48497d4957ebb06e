"""The page that fod replay writes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.core.plot import Plot
from fod_ros.replay.session import Replay
from fod_ros.reports.evaluation import draw_mistakes
from fod_ros.reports.page import write_page

_EVENTS_SHOWN = 2000


def write_replay_page(
    path: Path, bag: Path, replays: Mapping[str, Replay], results: Sequence[Mapping[str, Any]], worse: Sequence[str]
) -> None:
    runs = []
    for (name, replay), result in zip(replays.items(), results, strict=True):
        tracks = {"tracks": np.array(replay.track_counts)} if replay.track_counts else {}
        worst = [
            (
                f"Frame {each.mistakes.index}, at {each.seconds:.2f} s",
                each.mistakes,
                draw_mistakes(each.image, each.mistakes),
            )
            for each in replay.log.worst
        ]
        timeline = Plot("Timeline", "seconds into the bag", "objects", replay.log.timeline() | tracks, lines=True)
        runs.append(
            {
                "name": name,
                "result": result,
                "timeline": timeline,
                "worst": worst,
                "events": replay.events[:_EVENTS_SHOWN],
            }
        )
    numbers = [
        {key: value for key, value in each.items() if isinstance(value, int | float)} | each["metrics"]
        for each in results
    ]
    figures = {key: {name: each.get(key) for name, each in zip(replays, numbers, strict=True)} for key in numbers[0]}
    write_page(path, "replay.html", bag=bag, runs=runs, figures=figures, worse=worse)
