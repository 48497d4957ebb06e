"""The RealSense node: colour, aligned depth and CameraInfo, on the topics that the cell listens to."""

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import CameraInfo, Image

from fod_ros.core.config import CameraConfig, DetectorOnlyConfig
from fod_ros.core.errors import InputError
from fod_ros.drivers.realsense import RealSense
from fod_ros.nodes.base import CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import outgoing
from fod_ros.nodes.options import NodeOptions

_WAIT_SECONDS = 0.05


class RealsenseNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: DetectorOnlyConfig) -> None:
        if options.simulated:
            raise InputError("A simulation opens no camera.")
        self._device = RealSense(config.realsense)
        super().__init__(name, namespace, options, config)
        self._frame_id = getattr(config, "camera", CameraConfig()).frame
        self._info = self.outlet(CameraInfo, self.topics.camera_info)
        self._depth, self._colour = self.outlet(Image, self.topics.depth, 2), self.outlet(Image, self.topics.image, 2)
        self.create_timer(0.005, self._publish, clock=self.steady_clock)

    def statuses(self) -> list[DiagnosticStatus]:
        problem, values = self._device.problem, {"serial": self._device.serial}
        if problem and self.active:
            self.get_logger().warning(problem, throttle_duration_sec=10)
        level = DiagnosticStatus.ERROR if problem else DiagnosticStatus.OK
        return [diagnostic(self.get_fully_qualified_name(), level, problem or "Streaming", values)]

    def halt(self) -> None:
        self._device.close()

    def _publish(self) -> None:
        if self.active and (taken := self._device.read(_WAIT_SECONDS)):
            frame, camera = taken
            assert frame.depth is not None
            self._info.publish(outgoing.camera_info(camera, frame.stamp, self._frame_id))
            self._colour.publish(outgoing.image(frame.colour, frame.stamp, self._frame_id))
            self._depth.publish(outgoing.image(frame.depth, frame.stamp, self._frame_id))
