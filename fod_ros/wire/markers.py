"""What RViz is shown."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from fod_ros.core.config import Box
from fod_ros.core.types import Tracks
from fod_ros.wire.outgoing import header, point


def target_markers(tracks: Tracks) -> MarkerArray:
    marker = Marker(header=header(tracks.stamp, tracks.frame_id), ns="targets", type=Marker.SPHERE_LIST)
    marker.action = Marker.ADD if len(tracks) else Marker.DELETE
    marker.scale, marker.color = Vector3(x=0.03, y=0.03, z=0.03), ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    marker.points = [point(xyz) for xyz in tracks.xyz]
    marker.lifetime.sec = 1
    return MarkerArray(markers=[marker])


def zone_markers(workspace: Box, keep_out: Sequence[Box], base: str) -> MarkerArray:
    markers = []
    for number, box in enumerate((workspace, *keep_out)):
        marker = Marker(header=header(0, base), ns="keep_out" if number else "workspace", id=number, type=Marker.CUBE)
        marker.pose.position = point(np.add(box.low, box.high) / 2)
        marker.scale.x, marker.scale.y, marker.scale.z = np.subtract(box.high, box.low, dtype=float).tolist()
        marker.color, marker.frame_locked = ColorRGBA(r=float(number > 0), g=float(number == 0), a=0.12), True
        markers.append(marker)
    return MarkerArray(markers=markers)
