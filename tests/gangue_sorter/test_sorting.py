"""The tracker, the aim and the controller, on lumps placed by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fod_ros.cells.gangue_sorter.aiming import Aiming
from fod_ros.cells.gangue_sorter.config import GatesConfig
from fod_ros.cells.gangue_sorter.tracker import Lumps
from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.guard import State
from fod_ros.core.machine import Commands, Inputs, Observation, Odometry
from fod_ros.core.transforms import apply, from_rpy, invert
from fod_ros.core.types import SECOND, Detections
from fod_ros.drivers.plc.host import PlcReport, Pulses
from fod_ros.perception.model_file import choose_file
from fod_ros.perception.views import PlaneView

CLASSES, COAL, GANGUE = ("coal", "gangue"), 0, 1
CAMERA = Camera.ideal(640, 416, np.radians(30))
FLAPS = {"kind": "flaps", "count": 8, "pitch": 0.125}


def odometry(stamp, travel, speed=2.0):
    return Odometry(stamp, from_rpy((-travel, 0, 0), (0, 0, 0)), -speed)


def watch(config, sorter, lumps_in, frames=22):
    """`lumps_in` gives a frame's balls: x and y on the belt, diameter and class. The belt moves 80 mm a frame."""
    localiser, random, pose = sorter.localiser(config, CLASSES), np.random.default_rng(0), config.camera.mount.pose
    sphere = random.normal(size=(4000, 3))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    for frame in range(frames):
        stamp, rows, boxes = SECOND + frame * SECOND // 25, np.reshape(lumps_in(frame), (-1, 4)), []
        # The encoder is never read at an exposure.
        for offset in (-0.013, 0.007):
            localiser.hear(odometry(stamp + round(offset * SECOND), 0.08 * frame + 2 * offset))
        for x, y, size, _ in rows:
            pixels = CAMERA.project(apply(invert(pose), (x + 0.08 * frame, y, size / 2) + sphere * size / 2)) + 0.5
            boxes.append(np.clip((*pixels.min(axis=0), *pixels.max(axis=0)), 0, (640, 416) * 2))
        boxes = np.reshape(boxes, (-1, 4))
        found = Detections(boxes, np.full(len(rows), 0.9), rows[:, 3].astype(int), stamp, config.camera.frame)
        view = PlaneView(random.integers(0, 256, (64, 64), np.uint8), CAMERA, pose)
        yield localiser.update(found.only((boxes[:, 2:] > boxes[:, :2]).all(axis=1)), view)


@given(st.floats(0.025, 0.25), st.floats(-1, 1), st.sampled_from((-1.5708, 1.5708, 3.14)))
def test_a_tall_lump_is_placed_on_the_belt_without_parallax(sorter, size, side, yaw):
    config = sorter.configure(None, ["sorter.height_ratio=1", f"camera.mount.rpy=[3.141593, 0, {yaw}]"])
    y = side * ((0.45 if abs(yaw) < 2 else 0.3) - size * 0.7)
    *_, last = watch(config, sorter, lambda _: (-0.6, y, size, GANGUE), frames=16)
    assert len(last) == 1 and last.is_final[0]
    assert last.xyz[0] == pytest.approx((-0.6, y, size / 2), abs=0.002)
    assert last.extent[0] == pytest.approx((size, size), rel=0.04)


def test_the_class_is_voted_and_ghosts_doubles_and_gaps_make_no_extra_lump(sorter):
    def lumps_in(frame):
        rows = [(-0.6, 0.2, 0.05, COAL if frame in (4, 10, 11) else GANGUE), (-0.6, 0.25, 0.05, COAL)]
        rows += [(-0.62, -0.2, 0.2, COAL)] * (frame != 7) + [(-0.6, -0.18, 0.04, GANGUE)] * (frame in (6, 7, 8))
        return rows + [(-0.6, 0.0, 0.05, GANGUE)] * (frame in (6, 7))

    history = list(watch(sorter.configure(), sorter, lumps_in, frames=26))
    final = {
        i: (round(p[1], 2), c)
        for t in history
        for i, p, c, f in zip(t.ids, t.xyz, t.class_ids, t.is_final, strict=True)
        if f
    }
    assert sorted(final.values()) == [(-0.2, COAL), (0.2, GANGUE), (0.25, COAL)]
    assert len(history[-1]) == 0


def test_lumps_that_do_not_move_as_the_encoder_says_are_refused_rather_than_left_unsorted(sorter):
    def lumps_in(frame):
        """The belt really moves half as far again."""
        return [(-0.17 * n + 0.04 * frame, 0.4 * np.sin(2.4 * n), 0.04, GANGUE) for n in range(25)]

    with pytest.raises(InputError, match="do not move as the encoder says"):
        list(watch(sorter.configure(), sorter, lumps_in, frames=25))


def covered(footprint, aim, config):
    """By counting points of the ellipse."""
    grid = np.mgrid[-1:1:81j, -1:1:81j].reshape(2, -1).T
    x, y = (footprint[:2] + grid[np.hypot(*grid.T) <= 1] * footprint[2:]).T
    lanes = np.floor(y / config.pitch + config.count / 2)
    return ((lanes[:, None] == aim.gates) & (x[:, None] <= aim.fronts) & (x[:, None] >= aim.backs)).any(axis=1).mean()


@given(st.floats(0.012, 0.15), st.floats(0.012, 0.15), st.floats(0, 6.28), st.floats(-0.2, 0.2), st.floats(0.1, 2.2))
def test_nozzles_eject_a_lump_and_spare_one_that_touches_it(radius, other, bearing, y, speed):
    config, lump = GatesConfig(), np.array((0, y, radius, radius))
    beside = np.array((*(lump[:2] + (radius + other) * np.array((np.cos(bearing), np.sin(bearing)))), other, other))
    aim = Aiming(config, spares_first=False).aim(lump, beside[None], np.zeros(1), speed)
    assert covered(lump, aim, config) > 0.6
    assert covered(beside, aim, config) < 0.12
    assert (aim.fronts - aim.backs >= speed * 0.006 - 1e-9).all()


class Cell:
    """The guard, with a PLC that does as it is told."""

    def __init__(self, sorter, *changes, is_simulated=True, real=False, is_taken=False):
        self.config = sorter.configure(None, changes)
        self.guard, self.machine = sorter.guarded(self.config, choose_file("coal", "float").info, simulated=not real)
        self.report, self.now = PlcReport(0, is_simulated, is_taken, True, True, 7, 0, 0, 0), SECOND
        self.step()
        self.objection = self.guard.arm(self.now, self.now)

    def step(self, *rows, travel=0.0, is_final=True):
        """Each row is x, y, size and class; its id is its place in the list."""
        now = self.now = self.now + SECOND // 50
        x, y, size, class_ids = np.reshape(rows, (-1, 4)).T
        ids, ones = np.arange(len(x)), np.ones(len(x))
        columns = ids, class_ids.astype(int), np.column_stack((x, y, size / 2)), size, size, ids
        lumps = Lumps(now, "belt", *columns, np.column_stack((size, size)), ones, ones, ones * is_final > 0)
        report = replace(self.report, stamp=now, is_running=self.report.is_running or self.guard.state is State.ARMED)
        for reading in (report, odometry(now, travel), Inputs(now, {"stop_circuit_closed": True}), lumps):
            self.guard.receive(reading, now)
        commands, events = self.guard.step(now, now)
        return commands.orders[0], [event.data["outcome"] for event in events if event.name == "lump"]


def test_a_lump_is_decided_once_and_each_gate_fires_at_its_own_distance(sorter):
    cell, rows = Cell(sorter, "gates={count: 2, pitch: 0.5, distance: [1.0, 1.1]}"), [(0.4, 0, 0.1, GANGUE)]
    assert cell.step(*rows, is_final=False)[1] == []
    order, outcomes = cell.step(*rows, (0.4, 0.3, 0.1, COAL))
    assert (order.run, order.epoch, order.gates.tolist(), outcomes) == (True, 7, [0, 1], ["fired", "kept"])
    assert [*order.starts, *order.ends] == pytest.approx((5500, 6500, 6500, 7500), abs=1)
    assert cell.step(*rows)[1] == []
    cell.guard.disarm(cell.now)
    assert not cell.step(*rows)[0].run
    assert cell.guard.arm(cell.now, cell.now) is None
    order, outcomes = cell.step(*rows)
    assert (len(order.gates), outcomes) == (0, [])


@pytest.mark.parametrize(
    ("changes", "rows", "expected"),
    [
        ([], [(1.1, 0, 0.05, GANGUE)], ["late"]),
        (["gates.count=10"], [(0.4, 0.3, 0.05, GANGUE)], ["out_of_reach"]),
        (["sorter.dry_run=true"], [(0.4, 0, 0.05, GANGUE)], ["would_fire"]),
        (["sorter.eject=coal"], [(0.5, 0, 0.05, GANGUE), (0.4, 0.3, 0.05, COAL)], ["kept", "fired"]),
        ([f"gates={FLAPS}"], [(0.4, 0.03, 0.05, GANGUE), (0.4, 0.09, 0.05, COAL)], ["fired", "kept"]),
        (
            [f"gates={FLAPS}", "sorter.priority=yield"],
            [(0.4, 0.03, 0.05, GANGUE), (0.4, 0.09, 0.05, COAL), (0.3, 0.3, 0.05, GANGUE)],
            ["spared", "kept", "fired"],
        ),
        (
            ["gates={max_duty: 0.1, max_burst: 0.1}"],
            [(0.7, 0, 0.2, GANGUE), (0.45, 0, 0.2, GANGUE)],
            ["fired", "over_duty"],
        ),
    ],
)
def test_each_outcome_is_journalled_and_only_fired_lumps_get_pulses(sorter, changes, rows, expected):
    order, outcomes = Cell(sorter, *changes).step(*rows)
    assert outcomes == expected
    assert bool(len(order.gates)) == ("fired" in expected)
    assert order.run == ("would_fire" not in expected)


MEASURED = ("camera.mount={xyz: [0, 0.01, 1.9], rpy: [3.13, 0, -1.56]}", "gates.distance=1.23")


def test_the_shipped_model_arms_only_against_a_simulated_plc(sorter):
    assert Cell(sorter, real=True).objection is None
    assert "another program" in Cell(sorter, is_taken=True).objection
    measured, example = (Cell(sorter, *each, real=True, is_simulated=False).objection for each in (MEASURED, ()))
    assert "docs/training.md" in measured and "fod calibrate" not in measured
    assert "fod calibrate belt" in example and "fod calibrate gate-distance" in example


@pytest.mark.parametrize(
    ("change", "gate", "end"), [("gates.count=5", 5, 10), ("gates.count=5", 0, 0), ("sorter.dry_run=true", 0, 10)]
)
def test_the_interlock_refuses_pulses_that_no_controller_should_ask_for(sorter, change, gate, end):
    cell = Cell(sorter, change)
    cell.step()
    order = Pulses(True, 7, np.array([gate]), np.array([0]), np.array([end]))
    assert cell.machine.interlock.vet(cell.now, Commands(orders=(order,)), Observation({})).name == "command_refused"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("gates.distance=[1, 2]", "one for each of the 136"),
        ("gates.distance=1200", "metres"),
        ("gates.pitch=7.5", "metres"),
        ("gates.count=300", "256"),
        ("sorter.eject=Gangue", "Did you mean 'gangue'"),
        ("sorter.shift_starts=[6h]", "shift_starts"),
        ("camera.mount.rpy=[0, 0, 0]", "looking down"),
        ("camera.ranging=depth", "plane"),
    ],
)
def test_a_mistaken_configuration_is_named(sorter, change, message):
    with pytest.raises(InputError, match=message):
        sorter.machine(sorter.configure(None, [change]), CLASSES)
