"""What the guard allows a cotton picker: an arm, a platform and one suction valve."""

from fod_ros.cells.cotton_picker.config import BOLL_SENSED, SUCTION, CottonConfig
from fod_ros.core.events import Event
from fod_ros.core.machine import Commands, Joints, Observation
from fod_ros.motion.arm import Arm
from fod_ros.motion.interlock import ArmInterlock, PlatformInterlock


class PickerInterlock:
    def __init__(self, config: CottonConfig, arm: Arm) -> None:
        self._arm = ArmInterlock(arm)
        self._platform = PlatformInterlock(config.platform.max_speed)

    def hear(self, reading: object) -> None:
        if isinstance(reading, Joints):
            self._arm.hear(reading)

    def objection(self, now: int, observation: Observation) -> str | None:
        if BOLL_SENSED not in observation.inputs.values:
            return f"The digital inputs lack '{BOLL_SENSED}', so picks cannot be checked. Wire the hose's sensor."
        return self._arm.objection(now, observation.joints) or self._platform.objection(observation.odometry)

    def watch(self, now: int, observation: Observation) -> Event | None:
        return self._arm.watch(now, observation.joints) or self._platform.watch(now, observation.odometry)

    def vet(self, now: int, commands: Commands, observation: Observation) -> Event | None:
        problem = self._platform.problem(commands.speed or 0.0)
        if commands.trajectory:
            problem = problem or self._arm.problem(now, commands.trajectory, observation.joints)
        if set(commands.outputs) != {SUCTION}:
            problem = f"the outputs must be just '{SUCTION}'"
        if problem:
            return Event("command_refused", now, f"Refused: {problem}.")
        self._platform.sent(now, commands.speed or 0.0)
        if commands.trajectory:
            self._arm.sent(commands.trajectory)
        return None

    def stop(self, now: int, clock_is_sound: bool) -> Commands:
        return Commands(self._arm.stop(now, clock_is_sound), self._platform.stop(now), {SUCTION: False})
