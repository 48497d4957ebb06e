"""The sections of configuration that cells share."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from fod_ros.core.files import read_yaml
from fod_ros.core.resources import is_name
from fod_ros.core.settings import Settings, Vector
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Array

Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]
FrameName = Annotated[str, Field(min_length=1)]
_PATH_KEYS = ("model", "urdf", "folder", "recording")
_PATH_SUFFIXES = ("_file", "_folder")


class Mount(Settings):
    xyz: Vector = Field((0, 0, 0), description="Position in the base frame, m.")
    rpy: Vector = Field((0, 0, 0), description="Roll, pitch and yaw as in a URDF, rad.")

    @model_validator(mode="after")
    def _in_si_units(self) -> "Mount":
        if max(map(abs, self.rpy)) > 6.3 or max(map(abs, self.xyz)) > 20:
            raise ValueError("this looks like degrees or millimetres. Give radians and metres.")
        return self

    @property
    def pose(self) -> Array:
        return from_rpy(self.xyz, self.rpy)


class Box(Settings):
    low: Vector = Field(description="The corner with the least x, y and z in the base frame, m.")
    high: Vector = Field(description="The opposite corner, m.")

    @model_validator(mode="after")
    def _has_volume(self) -> "Box":
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("each value of 'low' must be below that of 'high'.")
        if max(map(abs, self.low + self.high)) > 20:
            raise ValueError("this looks like millimetres. Give metres, up to 20.")
        return self

    def holds(self, points: Array) -> Array:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=-1))


class DetectorConfig(Settings):
    model: str = Field("cotton", description="A shipped model's name, or an ONNX file.")
    confidence: float | None = Field(None, gt=0, le=1, description="Least score of a box. Unset: the model's own.")
    device: Literal["cpu", "cuda", "tensorrt"] = Field("cpu", description="Where the network runs.")
    threads: int = Field(1, ge=1, le=256, description="CPU threads for the network.")
    max_green_share: float = Field(1.0, ge=0, le=1, description="A box whose middle is greener than this is dropped.")
    region: tuple[float, float, float, float] | None = Field(
        None, description="Search only left, top, right, bottom (shares of the image), and at full resolution."
    )


class CameraConfig(Settings):
    frame: FrameName = Field("camera_color_optical_frame", description="The optical frame named in the images.")
    mount: Mount | None = Field(None, description="That frame's pose. null: read it from TF.")
    link: FrameName | None = Field(None, description="The URDF link that `mount` is in. Unset: the base frame.")
    ranging: Literal["depth", "stereo", "plane"] = Field(
        "depth", description="depth; stereo, with `image` as the left; or plane, for objects on the base frame's z = 0."
    )
    rectified: bool | None = Field(None, description="Whether images are rectified. Unset: if named like image_rect.")
    min_range: float = Field(0.15, gt=0, description="Nearer objects are ignored, m.")
    max_range: float = Field(1.5, gt=0, le=200, description="Farther objects are ignored, m.")

    @model_validator(mode="after")
    def _has_a_range(self) -> "CameraConfig":
        if self.min_range >= self.max_range:
            raise ValueError("min_range must be below max_range.")
        if self.link and not self.mount:
            raise ValueError("link says what the mount is fixed to, so it needs a mount.")
        if self.ranging == "plane" and (self.link or not self.mount):
            raise ValueError("ranging by a plane needs a mount in the base frame.")
        return self

    @property
    def streams(self) -> tuple[str, ...]:
        """The keys of ros.topics that this camera fills."""
        second = {"depth": ("depth", "depth_info"), "stereo": ("right_image", "right_info"), "plane": ()}
        return ("image", "camera_info", *second[self.ranging])

    def is_rectified(self, topic: str) -> bool:
        return named_as_rectified(topic) if self.rectified is None else self.rectified


def named_as_rectified(topic: str) -> bool:
    """As image_proc and most drivers name such topics."""
    return "rect" in re.split(r"[/_]", topic)


class RealSenseConfig(Settings):
    serial: str | int | None = Field(None, description="Which camera. Needed only when several are plugged in.")
    width: int = Field(640, ge=1, description="Of colour, px.")
    height: int = Field(480, ge=1, description="Of colour, px.")
    rate: int = Field(30, ge=1, description="Frames a second.")
    recording: str | None = Field(None, description="A librealsense recording, to play in place of a camera.")


class FramesConfig(Settings):
    fixed: FrameName = Field("odom", description="The frame in which objects stand still.")
    base: FrameName = Field("base_link", description="The platform's frame: x forward, z up.")
    publish_robot: bool = Field(
        True, description="Publish robot_description and the robot's TF, unless another node does."
    )


class TrackerConfig(Settings):
    gate: float = Field(0.03, gt=0, le=2, description="A sighting this near a track belongs to it, m.")
    confirm_frames: int = Field(6, ge=2, description="Sightings before a track is confirmed.")
    max_sigma: float = Field(0.008, gt=0, le=1, description="Less certain sightings do not count towards that, m.")
    max_unseen: float = Field(1.0, gt=0, description="A track in plain view but undetected for this long ends, s.")
    memory: float = Field(60.0, gt=0, description="A track that is hidden or out of view ends after this, s.")


class GuardConfig(Settings):
    image_timeout: float = Field(0.5, gt=0, le=5, description="Targets from an older image than this are a fault, s.")
    feedback_timeout: float = Field(0.25, gt=0, le=5, description="The same for joints, odometry and inputs, s.")

    def needs(self, *feedback: str) -> dict[str, float]:
        """The timeouts of targets and of these sources."""
        return {"tracks": self.image_timeout, **dict.fromkeys(feedback, self.feedback_timeout)}


class TopicsConfig(Settings):
    """Names on a real machine. A simulation ignores them, so that it cannot reach one."""

    image: Topic = Field("camera/color/image_raw", description="Image; CompressedImage if it ends in /compressed.")
    depth: Topic = Field(
        "camera/aligned_depth_to_color/image_raw",
        description="Depth, aligned to colour or not; CompressedImage if it ends in /compressedDepth.",
    )
    camera_info: Topic = Field("camera/color/camera_info", description="The colour camera's CameraInfo.")
    depth_info: Topic | None = Field(None, description="CameraInfo of unaligned depth. Unset: the one beside `depth`.")
    right_image: Topic = Field("camera/right/image_raw", description="A stereo pair's right image.")
    right_info: Topic | None = Field(None, description="Its CameraInfo. Unset: the one beside `right_image`.")
    joint_states: Topic = Field("joint_states", description="JointState from the arm.")
    joint_trajectory: Topic = Field(
        "joint_trajectory_controller/joint_trajectory", description="JointTrajectory to the arm."
    )
    odometry: Topic = Field("odom", description="Odometry from the platform.")
    velocity: Topic = Field("cmd_vel", description="Velocity to the platform.")
    inputs: Topic = Field("io/inputs", description="DigitalIO from the machine.")
    outputs: Topic = Field("io/outputs", description="DigitalIO to the machine.")
    battery: Topic = Field("battery_state", description="BatteryState from the machine.")
    fix: Topic = Field("gps/fix", description="NavSatFix from the receiver.")

    def named(self, key: str) -> str:
        """A topic between the cell's own nodes has no key, and is its own name."""
        if key not in TopicsConfig.model_fields:
            return key
        if name := getattr(self, key):
            return str(name)
        return calibration_beside(self.depth if key == "depth_info" else self.right_image)


def calibration_beside(image_topic: str) -> str:
    return re.sub(r"[^/]+(/compressed(Depth)?)?$", "camera_info", image_topic, count=1)


class RosConfig(Settings):
    discovery: Literal["localhost", "subnet"] = Field("localhost", description="Who can find the cell's nodes.")
    stamped_velocity: bool = Field(True, description="Send TwistStamped; false sends Twist.")
    topics: TopicsConfig = TopicsConfig()


class JournalConfig(Settings):
    folder: str = Field("~/.local/state/fod_ros", description="Where the nodes keep the cell's journal.")
    max_mb: int = Field(2000, ge=1, description="Past this size the oldest events go. Findings and approvals stay.")


class DetectorOnlyConfig(Settings):
    detector: DetectorConfig = DetectorConfig()
    realsense: RealSenseConfig = RealSenseConfig()
    ros: RosConfig = RosConfig()


class CellConfig(DetectorOnlyConfig):
    camera: CameraConfig = CameraConfig()
    frames: FramesConfig = FramesConfig()
    tracker: TrackerConfig = TrackerConfig()
    guard: GuardConfig = GuardConfig()
    journal: JournalConfig = JournalConfig()


def read_config(path: Path) -> dict[str, Any]:
    """A configuration file's values, with the paths in it taken from the file's own folder."""
    return with_paths_from(path.absolute().parent, read_yaml(path))


def with_paths_from(folder: Path, values: dict[str, Any]) -> dict[str, Any]:
    """Makes the paths among these values absolute. A cell's own are the keys that end in _file or _folder."""

    def placed(key: Any, value: Any) -> Any:
        if isinstance(value, dict):
            return with_paths_from(folder, value)
        is_path = isinstance(value, str) and (key in _PATH_KEYS or str(key).endswith(_PATH_SUFFIXES))
        if is_path and (str(key).endswith(("folder", "recording")) or not is_name(value)):
            return str(folder / Path(value).expanduser())
        return value

    return {key: placed(key, value) for key, value in values.items()}
