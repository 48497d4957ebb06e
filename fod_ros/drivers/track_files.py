"""The fixes in a GPX file or an NMEA log."""

from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from xml.etree import ElementTree

from pydantic import TypeAdapter

from fod_ros.core.errors import InputError
from fod_ros.core.geodesy import Fix, position_of
from fod_ros.drivers.nmea import read_sentences

TRACK_SUFFIXES = (".gpx", ".nmea", ".nma", ".log", ".txt")
MAX_TRACK_BYTES = 256 * 2**20
_TIME = TypeAdapter(datetime)


def read_track(path: Path, error: float) -> tuple[list[Fix], list[str]]:
    """In the file's order, with remarks on what was left out. `error` is that of a fix at an HDOP of 1."""
    if path.stat().st_size > MAX_TRACK_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TRACK_BYTES // 2**20} MB. Split it.")
    if path.suffix.lower() == ".gpx":
        fixes, damaged = list(_gpx_points(path, error)), 0
    else:
        # Receivers mix binary messages in.
        with path.open(encoding="latin-1") as lines:
            fixes, damaged = read_sentences(lines, error)
    if not any(fix.position for fix in fixes):
        raise InputError(
            f"{path} holds no valid fix. Give a .gpx file with a recorded track, or plain text with NMEA's GGA or RMC "
            "sentences and their checksums."
        )
    return fixes, [f"{path}: {damaged} damaged sentences were left out."] * bool(damaged)


def track_beside(video: Path) -> Path:
    names = [(stem + suffix).lower() for suffix in TRACK_SUFFIXES for stem in (video.stem, video.name)]
    found = [each for each in video.parent.iterdir() if each.name.lower() in names]
    if not found:
        raise InputError(f"There is no {video.stem}.gpx or {video.stem}.nmea beside {video}. Name one with --track.")
    return min(found, key=lambda each: names.index(each.name.lower()))


def unix_time(text: str) -> int:
    """Of an ISO 8601 time, in nanoseconds. With no zone it is UTC, as in GPX."""
    moment = _TIME.validate_python(text.strip())
    return round(moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() * 1e6) * 1000


def _gpx_points(path: Path, error: float) -> Iterator[Fix]:
    try:
        segments = ElementTree.parse(path).findall(".//{*}trkseg")
    except (ElementTree.ParseError, ValueError, LookupError) as problem:
        raise InputError(f"{path} is not readable XML: {problem}. Export the track again.") from None
    number = 0
    for points in filter(None, (segment.findall("{*}trkpt") for segment in segments)):
        for point in points:
            number += 1
            time, height, dilution, kind = (
                (point.findtext(f"{{*}}{k}") or "").strip() for k in ("time", "ele", "hdop", "fix")
            )
            try:
                position = position_of(float(point.get("lat", "")), float(point.get("lon", "")))
                altitude, stated = float(height) if height else None, error * float(dilution or 0) or None
                fix = Fix(unix_time(time), None if kind == "none" else position, altitude, stated)
            except ValueError:
                raise InputError(
                    f"{path}: track point {number} has lat '{point.get('lat')}', lon '{point.get('lon')}', ele "
                    f"'{height}' and time '{time}'. Each needs numbers with a decimal point, and a time such as "
                    "2026-05-04T09:30:00Z."
                ) from None
            yield fix
        # A segment ends where reception was lost.
        yield Fix(fix.stamp + 1)
