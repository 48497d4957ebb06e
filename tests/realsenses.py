"""A RealSense made of librealsense's own software device. Run as a script, it writes a recording."""

import sys
import time

import numpy as np
import pyrealsense2 as rs

COLOUR_LENS = (617.25, 617.55, 317.39, 245.98)
DEPTH_LENS = (385.0, 385.0, 320.0, 240.0)
# The depth camera is this far to the left of the colour one, m.
OFFSET = 0.05


class SoftwareCamera:
    def __init__(self, serial="012345", unit=0.001, coefficients=(0, 0, 0, 0, 0)):
        self.device, self._unit, self._count = rs.software_device(), unit, 0
        self.device.register_info(rs.camera_info.serial_number, serial)
        self._streams = [
            self._stream("Depth", rs.stream.depth, rs.format.z16, 2, DEPTH_LENS, (0, 0, 0, 0, 0)),
            self._stream("Colour", rs.stream.color, rs.format.bgr8, 3, COLOUR_LENS, coefficients),
        ]
        (sensor, depth, _), (_, colour, _) = self._streams
        sensor.add_read_only_option(rs.option.depth_units, unit)
        link = rs.extrinsics()
        link.rotation, link.translation = np.eye(3).ravel().tolist(), [-OFFSET, 0, 0]
        depth.register_extrinsics_to(colour, link)
        self.device.create_matcher(rs.matchers.default)

    def _stream(self, name, kind, layout, depth, lens, coefficients):
        self.lens = intrinsics = rs.intrinsics()
        intrinsics.width, intrinsics.height, intrinsics.model = 640, 480, rs.distortion.inverse_brown_conrady
        (intrinsics.fx, intrinsics.fy, intrinsics.ppx, intrinsics.ppy), intrinsics.coeffs = lens, list(coefficients)
        stream, sensor = rs.video_stream(), self.device.add_sensor(name)
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.index = kind, layout, depth, 1000 + depth, 0
        stream.width, stream.height, stream.fps, stream.intrinsics = 640, 480, 30, intrinsics
        return sensor, sensor.add_video_stream(stream), depth

    def send(self, milliseconds, domain=rs.timestamp_domain.global_time, depth_lag=0):
        """A red square 0.6 m away, on the depth camera's axis, before a wall at 2 m."""
        depth, colour = np.full((480, 640), round(2 / self._unit), np.uint16), np.zeros((480, 640, 3), np.uint8)
        depth[220:260, 300:340], colour[214:278, 234:298] = round(0.6 / self._unit), (0, 0, 255)
        self._count += 1
        for (sensor, profile, bytes_per_pixel), pixels in zip(self._streams, (depth, colour), strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride = pixels, bytes_per_pixel, 640 * bytes_per_pixel
            frame.timestamp, frame.domain, frame.frame_number = (
                milliseconds - depth_lag * (pixels is depth),
                domain,
                self._count,
            )
            frame.profile, frame.depth_units = profile.as_video_stream_profile(), self._unit
            sensor.on_video_frame(frame)


def write_recording(path):
    camera = SoftwareCamera()
    recorder = rs.recorder(str(path), camera.device)
    for sensor in (sensors := recorder.query_sensors()):
        sensor.open(sensor.get_stream_profiles()[0])
        sensor.start(lambda _: None)
    for _ in range(20):
        camera.send(time.time() * 1000)
        time.sleep(1 / 30)
    for sensor in sensors:
        sensor.stop()
        sensor.close()


if __name__ == "__main__":
    write_recording(sys.argv[1])
