"""How the simulated sensors and actuators fall short of ideal ones."""

from typing import Literal

from pydantic import Field

from fod_ros.core.settings import Settings


class SimCameraConfig(Settings):
    width: int = Field(640, ge=64, le=4096, description="px.")
    height: int = Field(480, ge=64, le=4096, description="px.")
    horizontal_fov_deg: float = Field(69.0, gt=10, lt=150, description="Field of view.")
    rate: float = Field(30.0, ge=1, le=200, description="Frames a second.")
    latency_ms: float = Field(60.0, ge=0, description="From capture to delivery.")
    baseline: float = Field(0.12, gt=0, le=3, description="Between the cameras of a stereo pair, m.")
    depth_noise: float = Field(0.004, ge=0, description="The depth's standard deviation is this times z², m.")
    depth_holes: float = Field(0.1, ge=0, le=1, description="Share of depth pixels with no reading.")


class SimMachineConfig(Settings):
    command_latency_ms: float = Field(10.0, ge=0, description="From the guard to the actuators.")
    command_timeout: float = Field(0.2, gt=0, description="Velocity and outputs lapse after this, s.")
    servo_lag_ms: float = Field(10.0, ge=0, description="Time constant of each joint's servo.")
    platform_acceleration: float = Field(0.5, gt=0, description="The most that the drive gives, m/s².")
    odometry_noise: float = Field(0.0005, ge=0, description="Standard deviation of each reported position, m.")


class SimConfig(Settings):
    perception: Literal["camera", "truth"] = Field(
        "camera", description="camera; or truth, which gives the tracker noisy truth and renders nothing."
    )
    camera: SimCameraConfig = SimCameraConfig()
    machine: SimMachineConfig = SimMachineConfig()
