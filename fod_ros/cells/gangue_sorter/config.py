"""The gangue sorter's configuration."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from fod_ros.cells.gangue_sorter.simulated.config import SorterSimConfig
from fod_ros.core.config import CellConfig
from fod_ros.core.settings import Settings
from fod_ros.core.types import Array
from fod_ros.drivers.plc.registers import MOST_GATES, GateTable

SORTING = "sorting"
_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Milliseconds = Annotated[tuple[Annotated[float, Field(ge=0, le=2000)], ...], _one_or_more]
Metres = Annotated[tuple[Annotated[float, Field(gt=0, le=20)], ...], _one_or_more]
Shares = Annotated[tuple[Annotated[float, Field(ge=0.001, le=1)], ...], _one_or_more]
TimeOfDay = Annotated[str, Field(pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")]
_PER_GATE = ("distance", "open_delay_ms", "close_delay_ms", "min_pulse_ms", "max_duty")


class BeltConfig(Settings):
    urdf: str = Field("gangue_sorter", description="The conveyor's URDF. The camera and the gates are added to it.")
    width: float = Field(1.0, gt=0, le=5, description="m. Boxes beside the belt are ignored.")
    metres_per_count: float = Field(1e-4, ge=2e-5, le=5e-3, description="Belt travel for one encoder count.")
    camera_delay_ms: float = Field(0.0, ge=-10, le=500, description="From mid-exposure to the image's stamp.")


class GatesConfig(Settings):
    kind: Literal["nozzles", "flaps"] = Field("nozzles", description="How they are drawn and simulated.")
    count: int = Field(136, ge=1, le=MOST_GATES, description="Gate 0 is on the right, looking downstream.")
    pitch: float = Field(0.0075, ge=0.001, le=5, description="The width of each gate's lane, m.")
    centre: float = Field(0.0, ge=-2.5, le=2.5, description="The bank's middle, left of the belt's, m.")
    distance: Metres = Field((1.2,), description="From under the camera, m. One value, or one for each gate.")
    open_delay_ms: Milliseconds = Field((3.0,), description="From output on to effect. One, or one for each.")
    close_delay_ms: Milliseconds = Field((4.0,), description="From output off to no effect. One, or one for each.")
    min_pulse_ms: Milliseconds = Field((5.0,), description="The output's least time on. One, or one for each.")
    max_duty: Shares = Field((0.5,), description="The share of time that it may be on. One, or one for each.")
    max_burst: float = Field(2.0, ge=0.05, le=60, description="On-time allowed beyond that share, s.")
    eject_cover: float = Field(0.5, gt=0, lt=1, description="A gate must cover this share of a lump to eject it.")
    spare_cover: float = Field(0.2, gt=0, lt=1, description="A lump to keep is lost if this share is covered.")
    margin: float = Field(0.0, ge=0, le=0.5, description="Each pulse begins this much earlier, m.")

    @model_validator(mode="after")
    def _one_or_each(self) -> "GatesConfig":
        for key in _PER_GATE:
            if (given := len(getattr(self, key))) not in (1, self.count):
                raise ValueError(f"{key} has {given} values. Give one, or one for each of the {self.count} gates.")
        if max(self.min_pulse_ms) > 1000 * self.max_burst:
            raise ValueError("max_burst is shorter than min_pulse_ms, so no gate could fire.")
        if self.count * self.pitch > 10:
            raise ValueError("pitch looks like millimetres. Give metres.")
        return self

    def each(self, key: str) -> Array:
        """One value for every gate, with milliseconds as seconds."""
        return np.resize(getattr(self, key), self.count) / (1000 if key.endswith("_ms") else 1)

    @property
    def right_edge(self) -> float:
        return self.centre - self.count * self.pitch / 2


class SorterSettings(Settings):
    eject: Annotated[tuple[str, ...], _one_or_more] = Field(
        ("gangue",), min_length=1, description="The model's classes that are ejected."
    )
    priority: Literal["clean", "yield"] = Field(
        "clean", description="Where a pulse would also eject a lump to keep: clean fires, and yield does not."
    )
    dry_run: bool = Field(False, description="Decide and log, but never start the PLC.")
    notice: float = Field(0.08, ge=0.01, le=2, description="The time that a pulse may take to reach the PLC, s.")
    height_ratio: float = Field(
        0.67, ge=0, le=3, description="A lump's height over its width from above, for parallax and mass."
    )
    densities: dict[str, Annotated[float, Field(ge=10, le=25_000)]] = Field(
        {"coal": 1400.0, "gangue": 2400.0}, description="kg/m³ by class, for the tonnes. Other classes weigh nothing."
    )
    shift_starts: Annotated[tuple[TimeOfDay, ...], _one_or_more] = Field(
        ("06:00", "14:00", "22:00"), min_length=1, description="Local times, for fod report."
    )


class PlcConfig(Settings):
    host: str = Field("127.0.0.1", min_length=1, description="The PLC's address. A simulation ignores it.")
    port: int = Field(5020, ge=1, le=65535, description="A real PLC's is usually 502; this is fod plc's.")
    unit: int = Field(1, ge=0, le=255, description="The Modbus unit identifier.")
    watchdog: float = Field(0.12, ge=0.06, le=5, description="The PLC stops after this long with no heartbeat, s.")
    max_round_trip_ms: float = Field(10.0, gt=0, le=500, description="Slower replies do not set the PLC's clock.")


class SorterConfig(CellConfig):
    belt: BeltConfig = BeltConfig()
    gates: GatesConfig = GatesConfig()
    sorter: SorterSettings = SorterSettings()
    plc: PlcConfig = PlcConfig()
    sim: SorterSimConfig = SorterSimConfig()

    @model_validator(mode="after")
    def _looks_down_on_the_belt(self) -> "SorterConfig":
        mount = self.camera.mount
        if self.camera.ranging != "plane" or not mount:
            raise ValueError("The sorter ranges by the belt's plane. Set camera.ranging to plane.")
        if mount.xyz[2] <= 0 or mount.pose[2, 2] > -0.5:
            raise ValueError("camera.mount must be above the belt, looking down. Run fod calibrate belt.")
        return self

    @property
    def gate_table(self) -> GateTable:
        """What the PLC is told once."""
        timings = (self.gates.each(key) for key in _PER_GATE[1:])
        return GateTable.of(self.plc.watchdog, self.gates.max_burst, self.belt.metres_per_count, *timings)
