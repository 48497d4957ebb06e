"""Which frames are captured, and where they are placed. pyproj gives every expected distance."""

import cmath
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod

from fod_ros.cells.highway_patrol.odometer import Shutter
from fod_ros.cells.highway_patrol.positioning import Positioner
from fod_ros.cells.highway_patrol.video import Playback
from fod_ros.cells.highway_patrol.wiring import read_fix, write_fix
from fod_ros.core.geodesy import Fix
from fod_ros.core.machine import Odometry
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import SECOND
from fod_ros.drivers.track_files import read_track
from fod_ros.replay.bag import Bag
from fod_ros.replay.types import outgoing
from fod_ros.wire import incoming

GEOD = Geod(ellps="WGS84")
FRAME = SECOND // 30


def on_globe(point, origin=(48.0, 11.0)):
    longitude, latitude, _ = GEOD.fwd(origin[1], origin[0], 90 - np.degrees(cmath.phase(point)), abs(point))
    return latitude, longitude


def apart(first, second):
    return GEOD.inv(*first[::-1], *second[::-1])[2]


def odometry(seconds, point, heading, speed):
    return Odometry(stamp(seconds), from_rpy((point.real, point.imag, 0), (0, 0, heading)), speed)


def stamp(seconds):
    return round((100 + seconds) * SECOND)


def captures(config, readings, ahead=False):
    """The stamps of those among 30 frames a second. Live, a frame is judged before any later reading has come."""
    shutter, waiting, playback = Shutter(config), sorted(readings, key=lambda each: -each.stamp), Playback(readings)
    taken = []
    for now in range(waiting[-1].stamp, waiting[0].stamp + 1, FRAME):
        for fix in playback.until(now) if ahead else ():
            shutter.odometer.hear(fix)
        while not ahead and waiting and waiting[-1].stamp <= now:
            shutter.odometer.hear(waiting.pop())
        taken += [now] * bool((look := shutter.look(now)) and look.captures)
    return np.array(taken)


def geodesic_distances(fixes, stamps):
    """Along the fixes, at those times."""
    fixes = [fix for fix in fixes if fix.position]
    latitudes, longitudes = zip(*(fix.position for fix in fixes), strict=True)
    return np.interp(stamps, [fix.stamp for fix in fixes], np.cumsum([0, *GEOD.line_lengths(longitudes, latitudes)]))


@settings(max_examples=20)
@given(st.floats(3, 33), st.floats(1.5, 25), st.floats(-3.1, 3.1), st.booleans())
def test_each_capture_is_the_frame_nearest_its_mark(patrol, speed, spacing, heading, by_wheels):
    times, way = np.arange(0, 16, 0.1 if by_wheels else 1), cmath.rect(speed, heading)
    # Across the date line, far north.
    fixes = [Fix(stamp(t), on_globe(way * t, (70, 179.9995))) for t in times]
    readings = [odometry(t, way * t, heading, speed) for t in times] if by_wheels else fixes
    taken = captures(patrol.configure(None, [f"capture.spacing={spacing}"]), readings, ahead=not by_wheels)
    driven = (taken - stamp(0)) / SECOND * speed
    assert len(taken) == pytest.approx(times[-1] * speed / spacing, abs=1.5)
    assert np.abs(driven - spacing * np.arange(1, len(taken) + 1)).max() <= speed / 60 + 0.01


@pytest.mark.parametrize("rate", [1, 10])
def test_live_fixes_space_the_captures_evenly_between_them(config, rate):
    fixes = [Fix(stamp(t), on_globe(22j * t)) for t in np.arange(0, 20, 1 / rate)]
    gaps = np.diff(captures(config, fixes))[3:] / SECOND * 22
    assert len(gaps) > 160
    assert gaps.mean() == pytest.approx(2, abs=0.02)
    assert gaps.max() < 2.3


def wander(kind, count, rate, random):
    noise = random.normal(0, 1, (count, 2)) @ (1, 1j)
    if kind == "white":
        return 1.5 * noise
    if kind == "drift":
        return 0.25 * np.arange(count) / rate + 0.1 * noise
    if kind == "jumps":
        return np.repeat(30 * noise[: count // (20 * rate)], 20 * rate) + 0.2 * noise
    kept, path = np.exp(-1 / rate / 60), [0j]
    for each in noise[1:]:
        path.append(kept * path[-1] + 2 * np.sqrt(1 - kept**2) * each)
    return np.array(path)


@pytest.mark.parametrize("kind", ["white", "correlated", "drift", "jumps"])
@pytest.mark.parametrize("rate", [1, 5])
def test_nothing_is_captured_while_the_gps_wanders(config, kind, rate):
    path = wander(kind, 300 * rate, rate, np.random.default_rng(1))
    assert np.abs(np.diff(path)).sum() > 70
    assert not len(captures(config, [Fix(stamp(n / rate), on_globe(at)) for n, at in enumerate(path)]))


def test_odometry_that_stands_overrules_any_short_wandering(config):
    times = np.arange(0, 30, 0.1)
    fixes = [Fix(stamp(t), on_globe(15 * np.sin(t / 5) + 0j)) for t in times[:150]]
    assert len(captures(config, fixes)) > 3
    assert not len(captures(config, fixes + [odometry(t, 0.001j * (n % 2), 0, 0) for n, t in enumerate(times)]))


def test_coordinates_that_come_without_a_fix_neither_trigger_nor_place(config):
    messages, positioner = (
        [write_fix(outgoing, Fix(stamp(t), on_globe(20j * t))) for t in range(20)],
        Positioner(config.gps),
    )
    assert len(captures(config, [*map(read_fix, messages)])) > 100
    for message in messages:
        message.status.status = -1
        positioner.hear(read_fix(message))
    assert not len(captures(config, [*map(read_fix, messages)]))
    assert positioner.at(stamp(10.5)) is None


@settings(max_examples=15)
@given(st.floats(-3.1, 3.1), st.floats(-0.004, 0.004).filter(lambda bend: abs(bend) > 1e-4), st.floats(12, 19))
def test_an_outage_on_a_bend_is_bridged_by_odometry_in_a_frame_of_its_own(config, north, bend, moment):
    def at(seconds):
        return (cmath.exp(1j * bend * 20 * seconds) - 1) / (1j * bend), cmath.exp(1j * bend * 20 * seconds)

    positioner, turn = Positioner(config.gps), cmath.exp(1j * north)
    for step in range(400):
        place, heading = at(t := step / 20)
        positioner.hear(odometry(t, place + 500, cmath.phase(heading), 20))
        if step % 20 == 0:
            positioner.hear(
                Fix(stamp(t), on_globe((place + heading * config.gps.antenna[0]) * turn) if t <= 10 else None)
            )
    (place, heading), where = at(moment), positioner.at(stamp(moment))
    position, radius = where.of(10 + 3j)
    assert apart(position, on_globe((place + heading * (10 + 3j)) * turn)) < 0.05
    assert where.bridged
    assert radius > positioner.at(stamp(9.5)).of(10 + 3j)[1]


def test_odometry_is_ignored_while_it_sticks_and_not_after_an_outage(config):
    positioner, ignored = Positioner(config.gps), []
    for step in range(600):
        t = step / 10
        positioner.hear(odometry(t, complex(20 * (min(t, 30) + max(t - 40, 0))), 0, 20))
        positioner.hear(Fix(stamp(t), None if 10 < t < 20.2 else on_globe(20j * t)))
        ignored += [t] * positioner.odometer.ignores_wheels
    assert 30 < ignored[0] <= 34
    assert 40 < ignored[-1] <= 44


def test_without_odometry_a_position_is_interpolated_but_not_across_an_outage(config):
    positioner = Positioner(config.gps)
    for t in range(20):
        positioner.hear(Fix(stamp(t), None if 8 < t < 15 else on_globe(complex(20 * t + 1, 0))))
    assert apart(positioner.at(stamp(4.3)).position, on_globe(86 + 0j)) < 0.02
    assert positioner.at(stamp(12)) is None


def test_the_real_drive_triggers_at_its_geodesic_distances(patrol, shared_data):
    fixes, _ = read_track(shared_data / "gps" / "around-visnjan-with-car.gpx", 2.5)
    taken = captures(patrol.configure(None, ["capture.spacing=10"]), fixes, ahead=True)
    whole, gaps = geodesic_distances(fixes, fixes[-1].stamp), np.diff(geodesic_distances(fixes, taken))
    print(f"{len(taken)} captures in {whole:.1f} m; gap percentiles: {np.percentile(gaps, (0, 5, 50, 95, 100))}")
    assert whole == pytest.approx(2733.2, rel=0.003)
    assert len(taken) * 10 == pytest.approx(whole, rel=0.025)
    assert np.mean(np.abs(gaps - 10) < 1) > 0.95


def test_the_real_logs_trigger_only_while_they_move(config, shared_data):
    standing, _ = read_track(shared_data / "gps" / "nmea.log", 2.5)
    mixed = [fix for fix in read_track(shared_data / "gps" / "bt451.log", 2.5)[0] if fix.position]
    assert (len(standing), len(mixed)) == (120, 14)
    assert not len(captures(config, standing, ahead=True))
    assert not len(captures(config, mixed[:8], ahead=True))
    driven = geodesic_distances(mixed[8:], captures(config, mixed[8:], ahead=True))
    print(f"{len(driven)} captures in {geodesic_distances(mixed[8:], mixed[-1].stamp):.1f} m")
    assert driven == pytest.approx(2 * np.arange(1, 21), abs=0.3)


def test_the_real_bag_triggers_by_its_fixes_and_by_its_odometry(patrol, shared_data):
    config = patrol.configure(None, ["capture.spacing=10"])
    with Bag(shared_data / "rosbags" / "ros1" / "robot_localization_test1.bag") as bag:
        fixes = [read_fix(bag.decode(each)) for each in bag.records(["/fix"])]
        messages = [bag.decode(each) for each in bag.records(["/husky_velocity_controller/odom"])]
    frames = config.frames.model_copy(update={"fixed": messages[0].header.frame_id, "base": messages[0].child_frame_id})
    wheels = [incoming.odometry(each, frames) for each in messages]
    assert len(fixes) == 989
    for name, readings in (("fixes", fixes), ("fixes and odometry", fixes + wheels)):
        taken = captures(config, readings)
        places = [min(fixes, key=lambda fix: abs(fix.stamp - at)).position for at in taken]
        gaps = [apart(*pair) for pair in pairwise(places)]
        print(f"By {name}: {len(taken)} captures; gaps at 10, 50, 90 %: {np.percentile(gaps, (10, 50, 90))}")
        assert np.median(gaps) == pytest.approx(10, abs=0.5)
        assert len(taken) == pytest.approx(
            sum(np.linalg.norm(a.pose[:3, 3] - b.pose[:3, 3]) for a, b in pairwise(wheels)) / 10, abs=1.5
        )
