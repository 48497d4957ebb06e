"""The simulated conveyor's settings."""

from pydantic import Field, model_validator

from fod_ros.core.settings import Settings
from fod_ros.sim.config import SimConfig


class DriveConfig(Settings):
    speed: float = Field(2.0, ge=0.1, le=6, description="The belt's nominal speed, m/s.")
    drift: float = Field(0.1, ge=0, le=0.5, description="The speed wanders by this share either way.")
    acceleration: float = Field(2.0, ge=0.1, le=5, description="In starting and stopping, m/s².")
    stop_at: float | None = Field(0.5, ge=0, le=1, description="It stops once, after this share of the feed, or null.")
    stop_for: float = Field(1.0, ge=0, le=600, description="How long it stands, s.")


class FeedConfig(Settings):
    rate: float = Field(50.0, gt=0, le=1500, description="Lumps a second, at the nominal speed.")
    seconds: float = Field(60.0, gt=0, le=600, description="How long the feed lasts at that speed.")
    length: tuple[float, float] = Field((0.025, 0.3), description="Of a lump, m.")
    exponent: float = Field(1.6, gt=1, le=6, description="The number density falls as the length to this power.")
    gangue_share: float = Field(0.3, ge=0, le=1, description="By count.")
    touching_share: float = Field(0.2, ge=0, le=0.9, description="The share of lumps that touch another.")
    textures_folder: str | None = Field(None, description="Pictures in coal/ and gangue/, in place of made surfaces.")

    @model_validator(mode="after")
    def _lengths_ascend(self) -> "FeedConfig":
        if not 0.005 <= self.length[0] <= self.length[1] <= 0.5:
            raise ValueError("length takes [least, most], from 0.005 to 0.5 m.")
        return self


class OpticsConfig(Settings):
    exposure_ms: float = Field(1.0, ge=0, le=20, description="Sets the motion blur.")
    uneven_light: float = Field(0.25, ge=0, le=0.8, description="The light varies by this share either way.")
    dust: float = Field(0.2, ge=0, le=0.9, description="The opacity of the thickest dust.")
    stamp_delay_ms: float = Field(0.0, ge=0, le=200, description="From exposure to stamp. Only under MuJoCo.")
    box_noise: float = Field(0.001, ge=0, le=0.02, description="With perception: truth, the error of each edge, m.")


class SimPlcConfig(Settings):
    scan_ms: float = Field(1.0, ge=0.2, le=20, description="The scan time.")
    jitter_ms: float = Field(0.2, ge=0, le=10, description="Each scan is up to this much longer.")
    drift_ppm: float = Field(100.0, ge=-1000, le=1000, description="How fast the PLC's clock runs.")
    delay_error_ms: float = Field(0.2, ge=0, le=50, description="Spread of the true gate delays about the set ones.")


class SorterSimConfig(SimConfig):
    drive: DriveConfig = DriveConfig()
    feed: FeedConfig = FeedConfig()
    optics: OpticsConfig = OpticsConfig()
    plc: SimPlcConfig = SimPlcConfig()
