import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fod_ros.core.config import GuardConfig
from fod_ros.core.guard import Guard, State
from fod_ros.core.machine import Commands, Inputs, Joints, Odometry
from fod_ros.core.types import Tracks

MS = 1_000_000
GO, STOP = Commands(speed=0.1), Commands(speed=0.0)
SOURCES = ("tracks", "joints", "odometry", "inputs")


class AlwaysGo:
    """A controller that always drives, and an interlock that never objects: only the guard can stop it."""

    def step(self, now, observation):
        return GO, []

    def stop(self, now, clock_is_sound):
        return STOP

    hear = start = objection = watch = vet = lambda *_: None


class Bench:
    def __init__(self, bars=()):
        self.guard = Guard(GuardConfig().needs("inputs", "odometry", "joints"), AlwaysGo(), AlwaysGo(), bars)
        self.now, self.steady = 5000 * MS, 0

    def tick(self, silent=(), closed=True, stamp=None, ms=20):
        self.now, self.steady = self.now + ms * MS, self.steady + ms * MS
        stamp = stamp or self.now
        readings = (
            Tracks(stamp),
            Joints(stamp, np.zeros(3)),
            Odometry(stamp, np.eye(4), 0),
            Inputs(stamp, {"stop_circuit_closed": closed}),
        )
        for source, reading in zip(SOURCES, readings, strict=True):
            if source not in silent:
                self.guard.receive(reading, self.steady)
        return self.guard.step(self.now, self.steady)[0]

    def arm(self):
        return self.guard.arm(self.now, self.steady)


@pytest.fixture
def armed():
    bench = Bench()
    assert bench.tick() is STOP
    assert bench.arm() is None
    assert bench.tick() is GO
    return bench


@pytest.mark.parametrize(
    ("source", "timeout_ms"), [("tracks", 500), ("joints", 250), ("odometry", 250), ("inputs", 250)]
)
def test_a_silent_source_stops_the_machine_until_it_is_reset_and_armed(armed, source, timeout_ms):
    assert armed.tick([source], ms=timeout_ms) is GO
    assert armed.tick([source]) is STOP
    assert armed.guard.fault.name == f"stale_{source}"
    assert armed.tick() is STOP
    assert "faulted" in armed.arm()
    armed.guard.reset(armed.now)
    assert armed.tick() is STOP
    assert armed.arm() is None
    assert armed.tick() is GO


def test_a_source_that_repeats_an_old_stamp_is_stale(armed):
    stamp = armed.now
    assert [armed.tick(stamp=stamp, ms=200) for _ in range(2)] == [GO, STOP]


def test_a_stalled_ros_clock_does_not_blind_the_watchdog(armed):
    for _ in range(15):
        armed.steady += 20 * MS
        commands, _ = armed.guard.step(armed.now, armed.steady)
    assert commands is STOP


def test_stamps_from_the_future_are_a_fault(armed):
    assert armed.tick(stamp=armed.now + 3000 * MS) is STOP
    assert "future" in armed.guard.fault.words


@pytest.mark.parametrize("jump_ms", [-200, 200])
def test_a_clock_jump_is_a_fault(armed, jump_ms):
    armed.now += jump_ms * MS
    assert armed.tick() is STOP
    assert armed.guard.fault.name == "clock_jumped"


def test_a_break_in_the_stop_circuit_between_two_steps_latches(armed):
    armed.guard.receive(Inputs(armed.now + MS, {"stop_circuit_closed": False}), armed.steady)
    assert armed.tick() is STOP


def test_a_step_that_overran_is_a_fault(armed):
    assert armed.guard.overran(armed.now, armed.steady)[0] is STOP
    assert armed.guard.fault.name == "step_overran"


def test_arming_needs_every_source_and_no_standing_bar():
    bench, barred = Bench(), Bench(bars=["Not calibrated."])
    bench.tick(["joints"])
    barred.tick()
    assert "joint states" in bench.arm()
    assert barred.arm() == "Not calibrated."


@given(st.lists(st.sampled_from(["arm", "disarm", "reset", "tick", "tick", "open", "outage"]), max_size=40))
def test_the_machine_moves_only_after_an_arming_that_nothing_has_interrupted(actions):
    bench, allowed = Bench(), False
    for action in actions:
        if action == "arm":
            was_faulted = bench.guard.state is State.FAULTED
            allowed = bench.arm() is None
            assert not (allowed and was_faulted)
        elif action in ("disarm", "reset"):
            getattr(bench.guard, action)(bench.now)
            allowed &= action == "reset"
        else:
            allowed &= action == "tick"
            commands = bench.tick(SOURCES, ms=600) if action == "outage" else bench.tick(closed=action != "open")
            assert commands is (GO if allowed else STOP)
