"""What makes a bag one of ours: the configuration that was running, and each step of the controller."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from fod_ros.cells import Cell
from fod_ros.core.config import CellConfig, DetectorOnlyConfig, TopicsConfig
from fod_ros.core.errors import InputError
from fod_ros.core.machine import Commands, Reading, Step
from fod_ros.core.types import Array, Detections, Truth
from fod_ros.replay.types import make, outgoing
from fod_ros.replay.writing import BagWriter
from fod_ros.sim.rig import Rig
from fod_ros.wire.cell_messages import CONFIGURATION, DETECTIONS, STEPS, CellMessages

FORMAT_VERSION = 1


class Setup(BaseModel):
    """Stored as JSON on the topic `configuration`."""

    fod_ros_format_version: int
    cell: str
    simulated: bool
    config: dict[str, Any]

    @classmethod
    def of(cls, cell: str, config: DetectorOnlyConfig, simulated: bool) -> "Setup":
        values = config.model_dump(mode="json")
        if simulated:
            values["ros"]["topics"] = TopicsConfig().model_dump()
        return cls(fod_ros_format_version=FORMAT_VERSION, cell=cell, simulated=simulated, config=values)

    @classmethod
    def parse(cls, text: str) -> "Setup | None":
        """None for some other program's topic of that name."""
        try:
            setup = cls.model_validate_json(text)
        except ValidationError:
            return None
        if setup.fod_ros_format_version > FORMAT_VERSION:
            raise InputError("The bag was recorded by a newer fod_ros. Upgrade to replay it.")
        return setup

    def write_to(self, bag: BagWriter, time: int) -> None:
        bag.write(CONFIGURATION, make("std_msgs/String", data=self.model_dump_json()), time, latched=True)


class SimulationRecording:
    """Writes the bag that the recorder node would, from a simulation that runs without ROS."""

    def __init__(self, folder: Path, cell: Cell, config: CellConfig, rig: Rig) -> None:
        self._bag, self._rig = BagWriter(folder, "/sim"), rig
        self._messages = CellMessages(outgoing, config, cell.wiring(config, rig.scenario.joint_names))
        Setup.of(cell.name, config, simulated=True).write_to(self._bag, rig.now)
        self._bag.write("robot_description", make("std_msgs/String", data=rig.scenario.scene.robot), rig.now, True)
        mount = outgoing.tf(config.frames.base, config.camera.frame, rig.scenario.scene.camera_pose, rig.now)
        self._bag.write("tf_static", mount, rig.now, latched=True)

    def truth(self, truth: Truth) -> None:
        self._write(*self._messages.of_truth(truth))

    def reading(self, reading: Reading) -> None:
        self._write(*self._messages.of_reading(reading, self._rig.scenario.scene.cameras))

    def boxes(self, found: Detections, classes: tuple[str, ...], image: Array) -> None:
        self._write((DETECTIONS, outgoing.detections(found, classes, image)))

    def step(self, step: Step, commands: Commands) -> None:
        self._write((STEPS, outgoing.step(step)), *self._messages.of_commands(commands, self._rig.now))

    def close(self) -> None:
        self._bag.close()

    def _write(self, *messages: tuple[str, Any]) -> None:
        for topic, message in messages:
            self._bag.write(topic, message, self._rig.now)
