"""vision_msgs has no wheel, so its types are declared here by their fields."""

import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg

from fod_ros.core.types import Detections, Tracks
from fod_ros.replay.types import TYPES, outgoing
from fod_ros.wire.vision import detection_2d_array, detection_3d_array

FIELDS = {
    "Point2D": "float64 x; float64 y",
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose",
}
for kind in ("2D", "3D"):
    FIELDS[f"Detection{kind}"] = (
        f"std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox{kind} bbox; string id"
    )
    FIELDS[f"Detection{kind}Array"] = f"std_msgs/Header header; Detection{kind}[] detections"
for name, fields in FIELDS.items():
    TYPES.register(get_types_from_msg(fields.replace("; ", "\n"), f"vision_msgs/msg/{name}"))


def sent(message):
    return TYPES.deserialize_cdr(TYPES.serialize_cdr(message, message.__msgtype__), message.__msgtype__)


def test_a_box_becomes_its_centre_its_size_and_its_class_by_name():
    found = Detections(np.array([[10.0, 20, 50, 40]]), np.array([0.75]), np.array([1]), 7, "eye")
    (each,) = sent(detection_2d_array(outgoing, found, ["coal", "rock"])).detections
    box, guess = each.bbox, each.results[0].hypothesis
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (30, 30, 40, 20)
    assert (guess.class_id, guess.score, each.header.frame_id, each.header.stamp.nanosec) == ("rock", 0.75, "eye", 7)


def test_a_track_keeps_its_id_its_place_and_its_uncertainty():
    tracks = Tracks(7, "odom", *map(np.array, ([42], [0], [(1.0, 2, 3)], [0.03], [0.05], [7])))
    (each,) = sent(detection_3d_array(outgoing, tracks, ["coal"])).detections
    assert (each.id, each.bbox.center.position.z, each.bbox.center.orientation.w, each.bbox.size.x) == (
        "42",
        3,
        1,
        0.05,
    )
    assert each.results[0].pose.covariance.reshape(6, 6).trace() == pytest.approx(0.03**2)
