"""What a cell needs to be told about an arm, beyond its URDF."""

import math

from pydantic import Field

from fod_ros.core.config import Box, Mount
from fod_ros.core.settings import Settings, Vector


class ArmConfig(Settings):
    urdf: str = Field(description="A shipped URDF's name, or a file. Meshes need not be present.")
    mount: Mount = Field(
        Mount(), description="Where the URDF's root stands. Leave it zero if the URDF holds the base frame."
    )
    tip: str = Field(description="The link that carries the tool.")
    tool_offset: Vector = Field((0, 0, 0), description="The tool's working point in that link, m.")
    tool_axis: Vector = Field((0, 0, 1), description="The direction in which the tool points, in that link.")
    home: tuple[float, ...] = Field(description="A working posture, root to tip, rad. It picks the elbow's side.")
    max_velocity: float = Field(math.pi, gt=0, le=15, description="Per joint, rad/s. A lower limit in the URDF wins.")
    max_acceleration: float = Field(10.0, gt=0, le=100, description="Per joint, rad/s².")
    max_jerk: float = Field(100.0, gt=0, le=5000, description="Per joint, rad/s³.")
    max_following_error: float = Field(
        0.15, gt=0, le=0.8, description="A joint this far from its command is a fault, rad."
    )
    link_radius: float = Field(
        0.05, gt=0, le=0.5, description="Links are capsules of this radius from joint to joint, m."
    )
    keep_out: tuple[Box, ...] = Field((), max_length=100, description="Boxes that no moving link may touch.")
