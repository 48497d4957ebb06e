"""The line clearer's configuration."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from fod_ros.cells.line_clearer.span import Span
from fod_ros.core.config import CellConfig
from fod_ros.core.files import read_yaml
from fod_ros.core.settings import Settings, merged, validate
from fod_ros.motion.config import ArmConfig
from fod_ros.sim.config import SimConfig

# Outputs. With all of them off, the brake holds and the blade is cold. The cutter needs both of its own.
BRAKE_RELEASE, CUTTER, TOOL_POWER = "brake_release", "cutter", "tool_power"
# Inputs.
BRAKE_ENGAGED, CUTTER_ON, FITTING_SENSED = "brake_engaged", "cutter_on", "fitting_sensed"
HEARTBEAT = "operator_heartbeat"
ACTUATORS = ("tool", "drive", "brake", "cutter")
NEST = "nest"
CLASSES = (NEST, "kite", "balloon", "trash")
GRAVITY = 9.81
_LEAST_SPARE_GRIP = 0.05


class DriveConfig(Settings):
    max_speed: float = Field(1.5, ge=0.1, le=2, description="m/s.")
    passing_speed: float = Field(0.4, ge=0.1, le=0.5, description="Over fittings, and objects that are left, m/s.")
    acceleration: float = Field(0.8, ge=0.1, le=3, description="In ordinary driving, m/s².")
    grip: float = Field(0.25, gt=0, le=1.5, description="The least friction between braked wheels and the conductor.")
    slip: float = Field(0.015, gt=0, le=0.2, description="The odometry is off by at most this share of the way.")
    latency: float = Field(0.6, ge=0.1, le=3, description="From a failure to the brake's bite, at worst, s.")
    wheelbase: float = Field(0.5, gt=0, le=3, description="The base frame is on the conductor's axis, midway, m.")
    overhang: float = Field(0.1, ge=0, le=2, description="How far the robot reaches past each axle, m.")
    sensor_at: float = Field(0.25, ge=-2, le=2, description="The x of the sensor that gives `fitting_sensed`, m.")
    margin: float = Field(0.3, ge=0.1, le=5, description="It stops this far short of what it cannot pass, m.")
    blocked_after: float = Field(5.0, gt=0, description="It returns when it has seen no way on for this long, s.")
    resume: bool = Field(False, description="The cell was restarted out on the span: trust the odometer, and return.")

    @property
    def nose(self) -> float:
        return self.wheelbase / 2 + self.overhang


class CutterConfig(Settings):
    stance: float = Field(1.25, gt=0, le=5, description="The robot stops with the object at this x, m.")
    sweep: float = Field(0.12, gt=0, le=0.2, description="The blade sweeps this far either side of the object, m.")
    speed: float = Field(0.35, ge=0.05, le=1, description="The blade's greatest speed in a sweep, m/s.")
    gap: float = Field(0.035, gt=0, le=0.3, description="It is aimed this far below the conductor's surface, m.")
    clearance: float = Field(0.01, gt=0, le=0.2, description="The guard keeps it this far from that surface, m.")
    radius: float = Field(0.003, gt=0, le=0.1, description="Half the blade's thickness, m.")
    retries: int = Field(2, ge=0, le=2, description="Further cuts, each approved anew, at an object that stays.")
    tether: float = Field(0.35, gt=0, le=2, description="An object with an edge this near is on the line, m.")
    report_within: float = Field(3.0, gt=0, le=20, description="Objects farther from the line are ignored, m.")


class ApprovalConfig(Settings):
    patience: float = Field(30.0, ge=1, le=600, description="A request can be answered for this long, s.")
    lifetime: float = Field(15.0, ge=8, le=120, description="An approval expires this long after it is given, s.")
    asks: int = Field(3, ge=1, le=20, description="Requests that lead to no cut, before an object is left.")
    link_timeout: float = Field(1.0, ge=0.2, le=5, description="`operator_heartbeat` must change this often, s.")


class BatteryConfig(Settings):
    capacity_wh: float = Field(150.0, gt=0, description="What a full battery gives.")
    reserve: float = Field(0.15, ge=0.05, lt=1, description="The share that should be left on coming home.")
    mass: float = Field(14.0, gt=0, description="Of the robot, which climbing lifts, kg.")
    joules_per_metre: float = Field(60.0, gt=0, description="Driving on the level, at most.")
    idle_watts: float = Field(35.0, gt=0, description="The computer, the cameras and the radio, at most.")
    cutter_watts: float = Field(150.0, ge=0, description="The blade, at most.")
    timeout: float = Field(3.0, gt=0, le=30, description="An older BatteryState is a fault, s.")


class SimObject(Settings):
    kind: Literal["nest", "kite", "balloon", "trash"] = Field(description="nest, kite, balloon or trash.")
    at: float = Field(ge=0, description="Along the conductor, m.")
    beside: bool = Field(False, description="It is on the neighbouring wire.")
    cuts: int = Field(1, ge=1, description="Sweeps that it takes to come off.")


class SimSpanConfig(Settings):
    objects: int = Field(8, ge=0, le=200, description="Kites, balloons and film, anywhere on the line.")
    in_keep_out: int = Field(2, ge=0, le=20, description="More of them, too near a fitting to cut.")
    by_keep_out: int = Field(2, ge=0, le=20, description="More of them, 50 to 150 mm outside a keep-out.")
    beside: int = Field(3, ge=0, le=50, description="Objects and nests on the neighbouring wire.")
    nest: bool = Field(True, description="A nest on the line, by its far end.")
    placed: tuple[SimObject, ...] | None = Field(None, description="Just these objects, in place of all the above.")
    unlisted: tuple[float, ...] = Field((), description="Places of clamps that the span file lacks, m.")
    tough_share: float = Field(0.2, ge=0, le=1, description="Share of objects that take a second or a third cut.")
    wind: float = Field(1.0, ge=0, le=2, description="At 1, objects lean by up to 20° and swing by up to 17° more.")
    grip: float = Field(0.3, gt=0, le=1.5, description="The true friction between the wheels and the conductor.")
    charge: float = Field(0.95, gt=0, le=1, description="The battery's, at the start.")


class SimOperatorConfig(Settings):
    answers: bool = Field(True, description="false leaves the answers to you and fod approve.")
    refuses: float = Field(0.15, ge=0, le=1, description="Share of the objects that are refused.")
    late: float = Field(0.15, ge=0, le=1, description="Share whose first request is answered after it has lapsed.")
    thinks: tuple[float, float] = Field((0.5, 3.0), description="Least and most time for any other answer, s.")


class LineSimConfig(SimConfig):
    span: SimSpanConfig = SimSpanConfig()
    operator: SimOperatorConfig = SimOperatorConfig()


class LineConfig(CellConfig):
    span_file: str | None = Field(None, description="The span file. Keys under `span` change what it says.")
    span: Span
    arm: ArmConfig
    drive: DriveConfig = DriveConfig()
    cutter: CutterConfig = CutterConfig()
    approval: ApprovalConfig = ApprovalConfig()
    battery: BatteryConfig = BatteryConfig()
    sim: LineSimConfig = LineSimConfig()

    @model_validator(mode="before")
    @classmethod
    def _with_the_span_read(cls, values: Any) -> Any:
        """The file's content takes its name's place, so that a bag holds the span that it was recorded on."""
        if not isinstance(values, dict) or not isinstance(file := values.get("span_file"), str):
            return values
        if not isinstance(changes := values.get("span", {}), dict):
            raise ValueError("span holds keys. To name a file, use span_file.")
        # A recording's span is whole, version and all, and gives way to a file that is named for the replay.
        content = merged(read_yaml(Path(file).expanduser()), {} if "format_version" in changes else changes)
        return {**values, "span_file": None, "span": validate(Span, content, file)}

    @model_validator(mode="after")
    def _can_ride(self) -> "LineConfig":
        span, drive, camera = self.span, self.drive, self.camera
        if camera.ranging != "stereo" or not camera.mount or camera.link:
            raise ValueError("the line clearer needs camera.ranging: stereo, and a camera.mount in the base frame.")
        if camera.mount.xyz[2] < 3 * span.diameter:
            raise ValueError("camera.mount must be above the conductor, which is traced from there.")
        if drive.grip < span.steepest + _LEAST_SPARE_GRIP:
            raise ValueError(f"with a drive.grip of {drive.grip:g}, it cannot stop on a slope of {span.steepest:.0%}.")
        if drive.passing_speed > drive.max_speed:
            raise ValueError("drive.passing_speed is above drive.max_speed.")
        room = drive.nose + drive.margin
        if not span.track[0] + room < span.start < span.track[1] - room:
            raise ValueError(f"span.start must be more than {room:g} m from the ends and from what cannot be passed.")
        return self
