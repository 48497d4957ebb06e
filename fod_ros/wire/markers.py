"""What RViz is shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fod_ros.core.config import Box
from fod_ros.core.types import SECOND, Tracks
from fod_ros.wire.outgoing import Outgoing

_CUBE, _SPHERE_LIST = 1, 7
_ADD, _DELETE = 0, 2
_LEAST_SIZE = 0.03


def target_markers(outgoing: Outgoing, tracks: Tracks) -> Any:
    marker = outgoing.make(
        "visualization_msgs/Marker",
        header=outgoing.header(tracks.stamp, tracks.frame_id),
        ns="targets",
        type=_SPHERE_LIST,
        action=_ADD if len(tracks) else _DELETE,
        scale=outgoing.point([np.median(tracks.size).clip(_LEAST_SIZE) if len(tracks) else _LEAST_SIZE] * 3, "Vector3"),
        color=outgoing.make("std_msgs/ColorRGBA", r=1.0, g=1.0, b=1.0, a=1.0),
        points=[outgoing.point(xyz) for xyz in tracks.xyz],
        lifetime=outgoing.time(SECOND, "Duration"),
    )
    return outgoing.make("visualization_msgs/MarkerArray", markers=[marker])


def zone_markers(outgoing: Outgoing, workspace: Box | None, keep_out: Sequence[Box], base: str) -> Any:
    markers = [
        outgoing.make(
            "visualization_msgs/Marker",
            header=outgoing.header(0, base),
            ns="keep_out" if number else "workspace",
            id=number,
            type=_CUBE,
            pose=outgoing.position(np.add(box.low, box.high) / 2),
            scale=outgoing.point(np.subtract(box.high, box.low), "Vector3"),
            color=outgoing.make("std_msgs/ColorRGBA", r=float(number > 0), g=float(number == 0), a=0.12),
            frame_locked=True,
        )
        for number, box in enumerate((workspace, *keep_out))
        if box
    ]
    return outgoing.make("visualization_msgs/MarkerArray", markers=markers)
