"""A RealSense camera: colour with aligned depth, stamped at capture, and found again after being unplugged."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.config import RealSenseConfig
from fod_ros.core.errors import InputError
from fod_ros.core.types import SECOND, Frame

try:
    import pyrealsense2 as rs
except ModuleNotFoundError:
    raise
except ImportError as error:
    raise InputError(f"pyrealsense2 cannot be loaded ({error}). Run: sudo apt install libusb-1.0-0") from None

_SILENCE_SECONDS = 2.0
_RETRY_SECONDS = 0.5
_LAGS_KEPT = 300


class RealSense:
    """`problem` says why there are no frames. Once found, the same camera is the only one ever opened again."""

    def __init__(self, config: RealSenseConfig, context: Any = None) -> None:
        if config.recording and not Path(config.recording).is_file():
            raise InputError(f"realsense.recording: there is no file {config.recording}.")
        self._config, self._context = config, context or rs.context()
        self._align, self._pipeline = rs.align(rs.stream.color), None
        self._lags: deque[int] = deque(maxlen=_LAGS_KEPT)
        self._heard_at = self._tried_at = -np.inf
        self._last_times = (0.0, 0.0)
        self.serial = "" if config.serial is None else str(config.serial).lstrip("_")
        self.problem = "Starting."

    def read(self, seconds: float) -> tuple[Frame, Camera] | None:
        """The next frame, if one comes in this time. Depth is uint16 where the device counts millimetres."""
        try:
            if not self._pipeline and time.monotonic() - self._tried_at > _RETRY_SECONDS:
                self._open()
            if not self._pipeline:
                time.sleep(seconds)
                return None
            arrived, frames = self._pipeline.try_wait_for_frames(round(1000 * seconds))
            if arrived and (result := self._convert(frames)):
                self._heard_at, self.problem = time.monotonic(), ""
                return result
            if time.monotonic() - self._heard_at > _SILENCE_SECONDS:
                raise RuntimeError("it sends no frames")
        except RuntimeError as error:
            self.close()
            self.problem = f"The RealSense has stopped ({error}). Check its cable; it is being looked for."
        return None

    def close(self) -> None:
        if self._pipeline:
            with suppress(RuntimeError):
                self._pipeline.stop()
        self._pipeline = None

    def _open(self) -> None:
        config, request, self._tried_at = self._config, rs.config(), time.monotonic()
        if config.recording:
            request.enable_device_from_file(config.recording)
        elif device := self._find():
            request.enable_device(self.serial)
            request.enable_stream(rs.stream.color, config.width, config.height, rs.format.bgr8, config.rate)
            request.enable_stream(rs.stream.depth, 0, 0, rs.format.z16, config.rate)
        else:
            return
        pipeline = rs.pipeline(self._context)
        if not config.recording and not request.can_resolve(rs.pipeline_wrapper(pipeline)):
            self.problem = (
                f"The RealSense does not offer {config.width}x{config.height} at {config.rate} Hz with depth. "
                f"Use a USB 3 port and cable, or one of: {_colour_modes(device)}."
            )
            return
        pipeline.start(request)
        self._pipeline, self._heard_at = pipeline, time.monotonic()
        self._lags.clear()

    def _find(self) -> Any:
        found = {each.get_info(rs.camera_info.serial_number): each for each in self._context.query_devices()}
        if len(found) > 1 and not self.serial:
            raise InputError(f"Several RealSense cameras are plugged in. Set realsense.serial to one of {[*found]}.")
        for serial, device in found.items():
            # YAML drops a number's leading zeros.
            if not self.serial or serial.lstrip("0") == self.serial.lstrip("0"):
                self.serial = serial
                return device
        wanted = f"RealSense {self.serial}" if self.serial else "RealSense"
        self.problem = (
            f"No {wanted} is plugged in (found: {', '.join(found) or 'none'}). Check its cable and udev rules."
        )
        return None

    def _convert(self, frames: Any) -> tuple[Frame, Camera] | None:
        arrival, colour, depth = time.time_ns(), frames.get_color_frame(), frames.get_depth_frame()
        if not (colour and depth):
            return None
        times = colour.get_timestamp(), depth.get_timestamp()
        # When one stream drops a frame, the library pairs the other with the one before.
        if times[0] == self._last_times[0] or times[1] == self._last_times[1]:
            return None
        apart_ms, one_clock = abs(times[0] - times[1]), colour.frame_timestamp_domain == depth.frame_timestamp_domain
        if one_clock and apart_ms > 500 / colour.profile.fps() + 1:
            self.problem = (
                f"Depth is {apart_ms:.0f} ms from colour, so frames are dropped. Use a USB 3 port of its own."
            )
            self._heard_at = time.monotonic()
            return None
        if times[0] < self._last_times[0]:
            # The device's clock has wrapped, or a recording has begun again.
            self._lags.clear()
        self._last_times = times
        stamp, unit = self._capture_time(colour, arrival), depth.get_units()
        ranges = np.array(self._align.process(frames).get_depth_frame().get_data())
        if not np.isclose(unit, 0.001):
            ranges = np.where(ranges < 65535, ranges, 0).astype(np.float32) * np.float32(unit)
        pixels = np.array(colour.get_data())
        if colour.profile.format() == rs.format.rgb8:
            pixels = pixels[..., ::-1]
        return Frame(stamp, pixels, ranges), _camera(colour.profile.as_video_stream_profile().get_intrinsics())

    def _capture_time(self, frame: Any, arrival: int) -> int:
        stamp = round(frame.get_timestamp() * 1000) * 1000
        if self._config.recording or frame.get_frame_timestamp_domain() == rs.timestamp_domain.hardware_clock:
            # That clock is not ours. The frame that arrived soonest gives the best measure of the difference.
            self._lags.append(arrival - stamp)
            stamp += min(self._lags)
        middle, readout = rs.frame_metadata_value.sensor_timestamp, rs.frame_metadata_value.frame_timestamp
        if frame.supports_frame_metadata(middle) and frame.supports_frame_metadata(readout):
            # The stamp is the readout's, which follows the middle of the exposure. Both count 32 bits of microseconds.
            delay = (frame.get_frame_metadata(readout) - frame.get_frame_metadata(middle)) % 2**32 * 1000
            stamp -= delay if delay < SECOND // 5 else 0
        return int(stamp)


def _camera(lens: Any) -> Camera:
    matrix = np.array([[lens.fx, 0, lens.ppx], [0, lens.fy, lens.ppy], [0, 0, 1]])
    if lens.model == rs.distortion.kannala_brandt4:
        return Camera(lens.width, lens.height, matrix, lens.coeffs[:4], "equidistant")
    return Camera(lens.width, lens.height, matrix, lens.coeffs)


def _colour_modes(device: Any) -> str:
    profiles = (each for sensor in device.query_sensors() for each in sensor.get_stream_profiles())
    colour = (each.as_video_stream_profile() for each in profiles if each.stream_type() == rs.stream.color)
    return ", ".join("{}x{} at {}".format(*mode) for mode in sorted({(p.width(), p.height(), p.fps()) for p in colour}))
