"""The cotton picker's configuration."""

from pydantic import Field, model_validator

from fod_ros.core.config import Box, CellConfig
from fod_ros.core.settings import Settings, Vector
from fod_ros.motion.config import ArmConfig
from fod_ros.sim.config import SimConfig

SUCTION = "suction"
BOLL_SENSED = "boll_sensed"


class PickerConfig(Settings):
    classes: tuple[str, ...] = Field(("cotton",), min_length=1, description="The model's classes that are picked.")
    workspace: Box = Field(description="Bolls are picked only inside this box.")
    approach: Vector = Field(
        (0, 1, 0), description="The direction in which the nozzle should point, in the base frame."
    )
    max_tilt: float = Field(0.9, gt=0, le=3.15, description="How far from that it may point, rad.")
    standoff: float = Field(0.04, gt=0, le=0.3, description="Length of the approach and of the retreat, m.")
    dwell: float = Field(0.22, gt=0, le=5, description="Time at the boll with suction on, s.")
    check_time: float = Field(0.12, gt=0, le=0.2, description="The boll must be sensed this soon after the dwell, s.")
    min_size: float = Field(0.025, ge=0, le=1, description="Smaller objects are not bolls, m.")
    max_size: float = Field(0.12, gt=0, le=1, description="Nor are larger ones, m.")
    same_boll: float = Field(0.03, gt=0, le=0.5, description="A target this near an earlier pick is the same boll, m.")

    @model_validator(mode="after")
    def _makes_sense(self) -> "PickerConfig":
        if not any(self.approach):
            raise ValueError("'approach' must be a direction, such as [0, 1, 0].")
        if self.min_size >= self.max_size:
            raise ValueError("min_size must be below max_size.")
        return self


class PlatformConfig(Settings):
    max_speed: float = Field(ge=0, le=2, description="m/s. At 0 the platform stands.")
    acceleration: float = Field(0.15, gt=0, le=5, description="m/s².")
    row_length: float = Field(gt=0, description="The cell disarms after driving this far and picking what is left, m.")


class RowConfig(Settings):
    start: float = Field(0.2, description="Where the plants begin, along x, m. They run for platform.row_length.")
    bolls_per_metre: float = Field(15.0, gt=0, le=60, description="Open bolls.")
    green_per_metre: float = Field(5.0, ge=0, le=60, description="Unripe bolls, which must be left.")
    leaves_per_metre: float = Field(60.0, ge=0, le=500, description="Leaves that hide no boll from straight ahead.")
    hidden_share: float = Field(1 / 3, ge=0, le=1, description="Share of open bolls partly behind a leaf.")
    diameter: tuple[float, float] = Field((0.04, 0.06), description="Of an open boll, m.")
    distance: tuple[float, float] = Field((0.4, 0.9), description="Of the bolls from the camera, across the row, m.")
    height: tuple[float, float] = Field((0.48, 0.82), description="Of the bolls above the ground, m.")

    @model_validator(mode="after")
    def _ranges_ascend(self) -> "RowConfig":
        if not all(0 < low <= high for low, high in (self.diameter, self.distance, self.height)):
            raise ValueError("diameter, distance and height each take [least, most], above zero.")
        return self


class CottonSimConfig(SimConfig):
    row: RowConfig = RowConfig()


class CottonConfig(CellConfig):
    arm: ArmConfig
    picker: PickerConfig
    platform: PlatformConfig
    sim: CottonSimConfig = CottonSimConfig()
