"""A patrol from a single camera's video and the track that was logged with it."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from fod_ros.cells.highway_patrol.cell import CELL
from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.gps_path import LONGEST_GAP
from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.events import Event
from fod_ros.core.geodesy import Fix
from fod_ros.core.types import SECOND, nanoseconds
from fod_ros.drivers.nmea import DAY, nearest_day
from fod_ros.drivers.track_files import unix_time
from fod_ros.perception.detector import Detector
from fod_ros.perception.footage import Footage
from fod_ros.perception.views import PlaneView

# Whether the vehicle was moving is known only from what came next.
_READ_AHEAD = LONGEST_GAP + 30 * SECOND


class Playback:
    """Hands out a track's fixes ahead of the time reached, so that positions are interpolated and never guessed."""

    def __init__(self, fixes: Sequence[Fix]) -> None:
        self._fixes = deque(sorted(fixes, key=lambda fix: fix.stamp))

    def until(self, stamp: int) -> Iterator[Fix]:
        while self._fixes and self._fixes[0].stamp <= stamp + _READ_AHEAD:
            yield self._fixes.popleft()


def start_of(fixes: Sequence[Fix], given: str | None) -> int:
    """The first frame's time. A receiver that has just been started may not know it, so that is from a valid fix."""
    stamps = [fix.stamp for fix in fixes if fix.position]
    first = min(fix.stamp for fix in fixes if fix.stamp > max(0, stamps[0] - DAY // 24) or fix.position)
    if given is None and min(stamps) < stamps[0]:
        raise InputError("The track's time runs backwards, so it holds several drives. Say which with --start TIME.")
    if given is None and not fixes[0].stamp:
        raise InputError("The track begins before its receiver knew the time. Give the video's with --start TIME.")
    try:
        is_time = ":" in (given or "")
        start = unix_time(given or "") if is_time else first + nanoseconds(float(given or 0))
    except (ValueError, OverflowError):
        raise InputError(
            f"--start takes seconds, or a time such as 2026-05-04T09:30:00+02:00, not '{given}'."
        ) from None
    # A log of GGA sentences alone has no date.
    start = nearest_day(start, first) if is_time and first < 7 * DAY else start
    if not min(stamps) - DAY // 48 < start < max(stamps):
        early = (min(stamps) - start) / SECOND
        where = f"{early:.0f} s before the track's start" if early > 0 else "after the track's end"
        raise InputError(f"The video would begin {where}. Check --start; a time with no zone is UTC.")
    return start


def camera_for(calibration: Path | None, fov: float | None) -> Callable[[int, int], Camera]:
    """Gives the camera for a video's width and height."""
    if bool(calibration) == bool(fov):
        raise InputError("Ranges need the camera's lens. Give one of --calibration and --fov.")
    known = Camera.from_yaml(calibration) if calibration else None

    def camera(width: int, height: int) -> Camera:
        if known and (known.width, known.height) != (width, height):
            raise InputError(f"The video is {width}x{height}, but {calibration} is for {known.width}x{known.height}.")
        return known or Camera.ideal(width, height, fov or 0)

    return camera


class VideoPatrol:
    """The cell's own localiser and guard, on the video's time. `problems` counts the frames not used, by cause."""

    def __init__(self, config: HighwayConfig) -> None:
        self._config, self._detector = config, Detector(**config.detector.model_dump())
        self.guard, _ = CELL.guarded(config, self._detector.info, simulated=False)
        self.problems: Counter[str] = Counter()
        if bars := CELL.bars(config, self._detector.info):
            raise InputError(f"{bars[0]} As in: --set 'camera.mount={{xyz: [2, 0, 1.4], rpy: [-1.62, 0, -1.571]}}'")

    def run(
        self,
        footage: Footage,
        camera_of: Callable[[int, int], Camera],
        fixes: Sequence[Fix],
        start: int,
        report: Callable[[float], None],
    ) -> Iterator[Event]:
        """`start` is the time of the first frame, and `camera_of` takes the video's width and height."""
        config, guard, playback, now, camera = self._config, self.guard, Playback(fixes), start, None
        assert footage.rate and config.camera.mount
        localiser = CELL.localiser(config, self._detector.classes)
        guard.patrol.on_duty = True
        for number, shot in enumerate(footage):
            now, camera = start + nanoseconds(number / footage.rate), camera or camera_of(*shot.image.shape[1::-1])
            for fix in playback.until(now):
                localiser.hear(fix)
                guard.receive(fix, now)
            if localiser.wants(now):
                found = self._detector.detect(shot.image, now, config.camera.frame)
                try:
                    guard.receive(localiser.update(found, PlaneView(shot.image, camera, config.camera.mount.pose)), now)
                except InputError as problem:
                    self.problems[str(problem)] += 1
            yield from guard.step(now, now)[1]
            report(shot.done)
        guard.disarm(now)
        yield from guard.step(now, now)[1]
