"""The highway patrol's configuration."""

from typing import Literal

from pydantic import Field, model_validator

from fod_ros.core.config import CellConfig
from fod_ros.core.settings import Settings, Vector
from fod_ros.sim.config import SimConfig

FOREIGN_BODY, MILEPOST = CLASSES = ("foreign_body", "milepost")


class CaptureConfig(Settings):
    spacing: float = Field(2.0, ge=0.2, le=100, description="Distance between captures, m.")
    store_images: bool = Field(True, description="Keep each capture's images in the journal.")
    jpeg_quality: int = Field(90, ge=30, le=100, description="Of those images.")


class GpsConfig(Settings):
    port: str | None = Field(None, description="A serial port with NMEA. Unset: another node publishes NavSatFix.")
    baud: int = Field(9600, ge=300, le=4_000_000, description="That port's speed.")
    stamps: Literal["arrival", "receiver"] = Field(
        "arrival", description="A serial fix's time: its arrival; or the receiver's, if our clock is set from GPS."
    )
    delay: float = Field(0.1, ge=0, le=2, description="From a serial fix to its arrival, s.")
    timing_error: float = Field(0.02, ge=0, le=5, description="RMS error between the camera's and the fixes' times, s.")
    error: float = Field(2.5, gt=0, le=100, description="Horizontal RMS error of a fix that states none; at HDOP 1, m.")
    max_error: float = Field(25.0, gt=0, le=1000, description="A fix that states a larger error is not valid, m.")
    antenna: Vector = Field((0, 0, 0), description="Its position in the base frame, m.")
    bridge: float = Field(300.0, ge=0, le=5000, description="Odometry places things this far from a valid fix, m.")


class PatrolConfig(Settings):
    urdf: str = Field("highway_patrol", description="The vehicle's URDF, without its cameras: shipped, or a file.")
    arm_at_start: bool = Field(True, description="Begin to record without waiting for fod arm.")
    milepost_class: str = Field(MILEPOST, description="The model's class for mileposts. Any other is debris.")
    views: int = Field(3, ge=2, le=50, description="Captures in which an object must be seen.")
    min_score: float = Field(0.45, ge=0, le=1, description="The least mean score of its best that many boxes.")
    min_height: float = Field(0.03, ge=0, le=1, description="Lower things are paint, patches or shadows, m.")
    reach: tuple[float, float] = Field((6.5, 5.5), description="Debris counts this far to the left and the right, m.")
    lane_width: float = Field(3.7, ge=2, le=6, description="m.")


class RoadConfig(Settings):
    length: float = Field(2000.0, ge=20, le=10_000, description="The stretch that holds objects, m.")
    speed_kmh: float = Field(80.0, ge=5, le=130, description="The vehicle's, between stops.")
    least_radius: float = Field(450.0, ge=100, description="Of the bends, m.")
    grade: float = Field(0.03, ge=0, le=0.1, description="The steepest slope, as rise over run.")
    objects_per_km: float = Field(24.0, ge=0, le=600, description="In the vehicle's lane, the next and the shoulder.")
    object_size: tuple[float, float] = Field((0.15, 1.0), description="Their longest side, m.")
    decoys_per_km: float = Field(50.0, ge=0, le=1000, description="Markings, patches, drains and shadows.")
    milepost_spacing: float | None = Field(100.0, ge=10, description="m. null: none.")
    vehicles: int = Field(5, ge=0, le=40, description="One drives ahead; the others overtake.")
    stop: float = Field(10.0, ge=0, le=600, description="The vehicle stands once, for this long, s.")
    drive: int = Field(0, ge=0, description="Another number gives the same road other traffic and sensor errors.")

    @model_validator(mode="after")
    def _sizes_ascend(self) -> "RoadConfig":
        if not 0.02 <= self.object_size[0] <= self.object_size[1] <= 3:
            raise ValueError("object_size takes [least, most], from 0.02 to 3 m.")
        return self


class SimNavigationConfig(Settings):
    gps_rate: float = Field(5.0, ge=0.5, le=50, description="Fixes a second.")
    gps_error: float = Field(1.5, ge=0, le=50, description="Horizontal RMS, m.")
    gps_correlation: float = Field(60.0, gt=0, description="The error's time constant, s.")
    outage: float = Field(8.0, ge=0, description="There is no fix once, for this long, s.")
    origin: tuple[float, float] = Field((48.0, 11.0), description="Latitude and longitude of the road's start.")
    odometry: bool = Field(True, description="Whether the vehicle has any.")


class HighwaySimConfig(SimConfig):
    road: RoadConfig = RoadConfig()
    navigation: SimNavigationConfig = SimNavigationConfig()


class HighwayConfig(CellConfig):
    capture: CaptureConfig = CaptureConfig()
    gps: GpsConfig = GpsConfig()
    patrol: PatrolConfig = PatrolConfig()
    sim: HighwaySimConfig = HighwaySimConfig()

    @model_validator(mode="after")
    def _can_see_the_road(self) -> "HighwayConfig":
        camera = self.camera
        if camera.ranging == "depth":
            raise ValueError("camera.ranging: a patrol takes stereo, or plane for a single camera.")
        if not camera.mount or camera.link or camera.mount.xyz[2] < 0.3:
            raise ValueError("camera.mount: give the camera's pose in the base frame, whose z = 0 is the road.")
        if camera.mount.pose[0, 2] < 0.5 or camera.mount.pose[2, 1] > -0.5:
            raise ValueError("camera.mount: an upright camera that looks ahead has an rpy near [-1.57, 0, -1.57].")
        return self
