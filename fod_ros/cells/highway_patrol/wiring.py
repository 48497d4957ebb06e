"""The patrol's readings as messages: NavSatFix from the receiver, and Survey from its localiser."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.description import ANTENNA_FRAME
from fod_ros.cells.highway_patrol.survey import OBJECT, SURROUNDINGS, Survey
from fod_ros.core.errors import InputError
from fod_ros.core.geodesy import Fix, position_of
from fod_ros.wire import channels, incoming
from fod_ros.wire.channels import Channel, Wiring
from fod_ros.wire.outgoing import Outgoing, packed

_NO_FIX, _FIX = -1, 0
_UNKNOWN, _APPROXIMATED = 0, 1
_COLUMNS = {"first_seen": "q", "nearest_at": "q", "nearest": "d", "heights": "f", "scores": "f", "views": "i"}
_EYES, _PHOTOS = ("left", "right"), (OBJECT, SURROUNDINGS)


def read_fix(message: Any) -> Fix:
    position = position_of(message.latitude, message.longitude) if message.status.status >= _FIX else None
    variance = float(message.position_covariance[0] + message.position_covariance[4])
    error = math.sqrt(variance) if message.position_covariance_type != _UNKNOWN and variance > 0 else None
    altitude = float(message.altitude) if math.isfinite(message.altitude) else None
    return Fix(incoming.stamp_of(message), position, altitude, error)


def write_fix(outgoing: Outgoing, fix: Fix, _: int = 0) -> Any:
    latitude, longitude = fix.position or (math.nan, math.nan)
    return outgoing.make(
        "sensor_msgs/NavSatFix",
        header=outgoing.header(fix.stamp, ANTENNA_FRAME),
        status=outgoing.make("sensor_msgs/NavSatStatus", status=_FIX if fix.position else _NO_FIX, service=1),
        latitude=latitude,
        longitude=longitude,
        altitude=math.nan if fix.altitude is None else fix.altitude,
        position_covariance=np.diag((0.5, 0.5, 2)).ravel() * (fix.error or 0) ** 2,
        position_covariance_type=_APPROXIMATED if fix.error else _UNKNOWN,
    )


def _write_survey(outgoing: Outgoing, survey: Survey, _: int) -> Any:
    jpegs = [survey.images.get(eye, b"") for eye in _EYES]
    jpegs += [photos.get(name, b"") for photos in survey.photos for name in _PHOTOS]
    return outgoing.make(
        "fod_ros/Survey",
        header=outgoing.header(survey.stamp, survey.frame_id),
        targets=outgoing.targets(survey),
        captured=survey.captured,
        calibration=survey.calibration,
        jpeg_sizes=packed("I", [len(jpeg) for jpeg in jpegs]),
        jpegs=packed("B", np.frombuffer(b"".join(jpegs), np.uint8)),
        **{name: packed(code, getattr(survey, name)) for name, code in _COLUMNS.items()},
    )


def _read_survey(config: HighwayConfig, message: Any) -> Survey:
    tracks, sizes = incoming.tracks(message.targets, config.frames), np.asarray(message.jpeg_sizes, np.int64)
    columns: dict[str, Any] = {name: np.asarray(getattr(message, name)) for name in _COLUMNS}
    is_whole = len(sizes) == 2 + 2 * len(tracks) and sizes.sum() == len(message.jpegs)
    if not is_whole or any(len(values) != len(tracks) * (1 + (name == "nearest")) for name, values in columns.items()):
        raise InputError("A Survey's arrays do not match its targets.")
    jpegs = [part.tobytes() for part in np.split(np.asarray(message.jpegs, np.uint8), sizes.cumsum()[:-1])]
    images, *photos = (
        {name: jpeg for name, jpeg in zip(_PHOTOS if at else _EYES, jpegs[at : at + 2], strict=True) if jpeg}
        for at in range(0, len(jpegs), 2)
    )
    columns |= {"nearest": columns["nearest"].reshape(-1, 2), "photos": photos, "images": images}
    return Survey(**vars(tracks), **columns, captured=message.captured, calibration=message.calibration)


def wiring(config: HighwayConfig) -> Wiring:
    """Odometry is optional, so its silence is no error. The outputs are always empty, and only mark each step."""
    survey = Channel("tracks", "survey", "fod_ros/Survey", _write_survey, partial(_read_survey, config), depth=20)
    fix = Channel(Fix.source, "fix", "sensor_msgs/NavSatFix", write_fix, read_fix, depth=20)
    odometry = replace(channels.odometry(config), depth=20, periodic=False)
    return Wiring(survey, feedback=(fix, odometry), commands=(channels.OUTPUTS,))
