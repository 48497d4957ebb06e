"""Boxes and tracks as the messages of vision_msgs 4, for other packages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fod_ros.core.types import Detections, Tracks
from fod_ros.wire.outgoing import Outgoing


def _result(outgoing: Outgoing, name: str, score: float) -> Any:
    hypothesis = outgoing.make("vision_msgs/ObjectHypothesis", class_id=name, score=score)
    return outgoing.make("vision_msgs/ObjectHypothesisWithPose", hypothesis=hypothesis)


def detection_2d_array(outgoing: Outgoing, found: Detections, classes: Sequence[str]) -> Any:
    header, detections = outgoing.header(found.stamp, found.frame_id), []
    rows = zip(found.boxes.tolist(), found.scores.tolist(), found.class_ids, strict=True)
    for (x1, y1, x2, y2), score, class_id in rows:
        each = outgoing.make(
            "vision_msgs/Detection2D", header=header, results=[_result(outgoing, classes[class_id], score)]
        )
        box = each.bbox
        box.center.position.x, box.center.position.y, box.size_x, box.size_y = (
            (x1 + x2) / 2,
            (y1 + y2) / 2,
            x2 - x1,
            y2 - y1,
        )
        detections.append(each)
    return outgoing.make("vision_msgs/Detection2DArray", header=header, detections=detections)


def detection_3d_array(outgoing: Outgoing, tracks: Tracks, classes: Sequence[str]) -> Any:
    """Each is a cube of the object's width, about its near surface. A confirmed track's score is 1."""
    header, detections = outgoing.header(tracks.stamp, tracks.frame_id), []
    for row, (xyz, class_id) in enumerate(zip(tracks.xyz, tracks.class_ids.tolist(), strict=True)):
        result = _result(outgoing, classes[class_id] if 0 <= class_id < len(classes) else str(class_id), 1.0)
        result.pose.pose = outgoing.position(xyz)
        result.pose.covariance = np.diag([float(tracks.sigma[row]) ** 2 / 3] * 3 + [0] * 3).ravel()
        size = outgoing.point([tracks.size[row]] * 3, "Vector3")
        box = outgoing.make("vision_msgs/BoundingBox3D", center=outgoing.position(xyz), size=size)
        detections.append(
            outgoing.make("vision_msgs/Detection3D", header=header, results=[result], bbox=box, id=str(tracks.ids[row]))
        )
    return outgoing.make("vision_msgs/Detection3DArray", header=header, detections=detections)
