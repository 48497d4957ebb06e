"""The software PLC and the host's side of the map, with time passed in."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fod_ros.drivers.plc import registers
from fod_ros.drivers.plc.clock import PlcClock
from fod_ros.drivers.plc.host import Host, LinkError, Pulses
from fod_ros.drivers.plc.registers import Cause, Flag, GateTable
from fod_ros.drivers.plc.software import SoftwarePlc

SCALE, MS = 1e-4, 1_000_000


class Plant:
    """Two gates that open in 3 and 20 ms and close in 4 and 10, over a belt whose travel is a function of time."""

    def __init__(self, travel=lambda t: 2 * t, first_count=0, duty=1.0, burst=2.0, **timing):
        self.travel, self.first_count, self.now, self.edges = travel, first_count, 0.0, []
        self.inputs = Flag.STOP_CIRCUIT_CLOSED
        self.plc = SoftwarePlc(lambda t: (self.count(t), int(self.inputs)), seed=1, **timing)
        self.table = GateTable.of(
            0.12, burst, SCALE, *np.array([(0.003, 0.02), (0.004, 0.01), (0.005,) * 2, (duty,) * 2])
        )
        self.host = Host(self.plc, lambda: round((1 + self.now) * 1e9), self.table, SCALE, 0.01)
        self.order = Pulses()
        self.run(0.1)

    def count(self, time):
        return self.first_count + int(self.travel(time) / SCALE)

    def run(self, seconds, beating=True):
        for _ in range(round(seconds / 0.02)):
            self.now += 0.02
            self.edges += [(time, edge.gate, edge.is_on) for time, edge in self.plc.run_until(self.now)]
            self.report, self.odometry, _ = self.host.poll()
            if beating:
                self.host.send(self.order)
        return self

    def start(self):
        self.order = Pulses(True, self.report.epoch)
        return self.run(0.06)

    def queue(self, *pulses):
        """Each is a gate, and the travels between which it must act."""
        gates, *travels = np.array(pulses).T
        origin = self.host.count - self.count(self.now) + self.first_count
        origin = self.first_count + round((origin - self.first_count) / 2**32) * 2**32
        counts = (origin + np.round(each / SCALE).astype(int) for each in travels)
        self.host.send(Pulses(True, self.order.epoch, gates.astype(int), *counts))
        return self


@settings(max_examples=25)
@given(
    st.floats(0.3, 3), st.floats(-0.2, 1), st.sampled_from((0, 2**31, 2**32)), st.integers(0, 30_000), st.integers(0, 1)
)
def test_a_gate_acts_at_its_place_whatever_the_speed_and_wherever_the_encoder_wraps(speed, change, wrap, before, gate):
    def travel(t):
        return speed * t + change * t * t / 2

    plant = Plant(travel, wrap - before).start()
    plant.queue((gate, travel(0.6), travel(0.7))).run(0.7)
    (on, *first), (off, *second) = plant.edges
    assert (first, second) == ([gate, True], [gate, False])
    assert (on + (0.003, 0.02)[gate], off + (0.004, 0.01)[gate]) == pytest.approx((0.6, 0.7), abs=0.0013)
    assert -plant.odometry.speed == pytest.approx(speed + change * plant.now, abs=0.02)


def test_a_gate_rests_while_the_belt_stands_and_finishes_when_it_moves_again():
    """Standing, it shakes back and forth by two counts."""
    plant = Plant(lambda t: np.interp(t, (0, 1, 2, 3), (0, 0.2, 0.2, 0.4)) - (1 < t < 2) * 1e-4 * (3 + np.sin(99 * t)))
    plant.start()
    plant.queue((0, 0.15, 0.25)).run(2.4)
    assert [time for time, _, _ in plant.edges] == pytest.approx((0.747, 1.05, 2.0, 2.246), abs=0.003)
    assert plant.report.is_running


def test_a_short_pulse_is_stretched_and_overlapping_ones_join():
    plant = Plant().start().queue((0, 0.6, 0.6001), (0, 0.8, 0.9), (0, 0.85, 1.0)).run(0.5)
    lengths = np.diff([time for time, _, _ in plant.edges])[::2]
    assert lengths == pytest.approx((0.0056, 0.099), abs=0.0012)
    assert lengths[0] >= 0.005


def test_a_pulse_that_comes_too_late_is_counted_and_not_fired():
    plant = Plant().start()
    plant.queue((1, 2 * plant.now + 0.02, 0.9)).run(0.5)
    assert (plant.edges, plant.report.late) == ([], 1)


def test_a_gate_is_cut_at_its_duty_limit_and_works_again_after_a_rest():
    plant = Plant(duty=0.5, burst=0.1).start().queue((0, 0.6, 1.6), (0, 2.4, 2.5)).run(1.2)
    assert np.diff([time for time, _, _ in plant.edges])[::2] == pytest.approx((0.2, 0.049), abs=0.003)
    assert plant.report.over_duty == 1


def test_more_pulses_than_a_write_holds_all_fire_once_though_writes_are_lost():
    plant, real, calls = Plant().start(), SoftwarePlc.write, []

    def lossy(address, words):
        calls.append(address)
        if address != registers.MAILBOX or calls.count(address) % 2 == 0:
            real(plant.plc, address, words)

    plant.plc.write = lossy
    plant.queue(*((0, 1 + 0.03 * n, 1.012 + 0.03 * n) for n in range(70))).run(1.6)
    assert sum(is_on for _, _, is_on in plant.edges) == 70
    assert calls.count(registers.MAILBOX) == 6


def test_orders_that_have_piled_up_share_a_heartbeat_but_a_stop_goes_at_once():
    plant, written = Plant().start(), []
    plant.plc.write = lambda address, words: written.append((address, words[1]))
    plant.now += 0.02
    for order in (*[plant.order] * 50, Pulses()):
        plant.host.send(order)
    assert written == [(registers.CONTROL, 1), (registers.CONTROL, 0)]


def open_the_circuit(plant):
    plant.inputs = Flag(0)
    plant.run(0.04).inputs = Flag.STOP_CIRCUIT_CLOSED


def freeze_the_encoder(plant):
    real, frozen = plant.travel, plant.travel(plant.now)
    plant.travel = lambda _: frozen
    plant.run(0.1).travel = real


def change_the_table(plant):
    plant.plc.write(registers.TABLE + 4, [77])


def ask_for_a_missing_gate(plant):
    plant.queue((2, 1.8, 1.9))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda plant: plant.run(0.16, beating=False), Cause.NO_HEARTBEAT),
        (lambda plant: plant.host.send(Pulses()) or plant.run(0.02, beating=False), Cause.TOLD_TO),
        (open_the_circuit, Cause.STOP_CIRCUIT),
        (freeze_the_encoder, Cause.ENCODER),
        (change_the_table, Cause.TABLE_CHANGED),
        (ask_for_a_missing_gate, Cause.BAD_MESSAGE),
    ],
)
def test_any_fault_turns_the_outputs_off_and_nothing_from_before_it_ever_fires(spoil, cause):
    plant = Plant().start().queue((0, 0.5, 3.0), (1, 2.4, 2.5)).run(0.2)
    onset = plant.now
    spoil(plant)
    # The host carries on as if nothing had happened, as its delayed messages would.
    plant.run(0.06).queue((1, 2.6, 2.7)).run(0.1)
    assert (plant.report.is_running, plant.report.cause) == (False, cause)
    assert [edge[1:] for edge in plant.edges] == [(0, True), (0, False)]
    assert plant.edges[1][0] - onset < 0.125
    plant.order = Pulses()
    plant.run(0.08).start().queue((1, 3.2, 3.3)).run(1.2)
    assert [round(time, 2) for time, _, _ in plant.edges[2:]] == [1.58, 1.64]


def test_a_start_that_arrives_after_a_silence_is_void():
    plant = Plant()
    delayed = Pulses(True, plant.report.epoch)
    plant.run(0.2, beating=False).order = delayed
    assert not plant.run(0.1).report.is_running


def test_an_encoder_that_never_counts_under_a_running_drive_is_a_fault():
    plant = Plant(lambda _: 0.0).start().run(2)
    assert plant.report.is_running
    plant.inputs |= Flag.DRIVE_RUNNING
    assert plant.run(0.9).report.is_running
    assert plant.run(0.2).report.cause == Cause.ENCODER


def test_a_halted_program_reads_as_silence_and_unheard_writes_are_noticed():
    plant = Plant()
    assert plant.host.poll() == []
    plant.plc.write = lambda *_: None
    assert plant.run(0.08).report.is_acknowledging
    assert not plant.run(0.1).report.is_acknowledging


@pytest.mark.parametrize(("place", "word", "message"), [(0, 1234, "register map"), (8, 4, "real PLC")])
def test_a_simulation_writes_nothing_to_a_real_plc_or_to_some_other_device(place, word, message):
    plant, written = Plant(), []

    class Other:
        def read(self, address, count):
            words = plant.plc.read(address, count)
            return [*words[:place], word, *words[place + 1 :]]

        def write(self, address, words):
            written.append(address)

    host = Host(Other(), lambda: 1, plant.table, SCALE, 0.01, simulated_only=True)
    with pytest.raises(LinkError, match=message):
        host.poll()
    host.send(Pulses())
    assert not written


@pytest.mark.parametrize("drift", [-3e-4, 3e-4])
def test_stamps_follow_a_drifting_wrapping_clock_through_uneven_replies(drift):
    random, clock, errors = np.random.default_rng(1), PlcClock(10 * MS), []
    for asked in range(10**18, 10**18 + 20_000 * MS, 20 * MS):
        there, back = (round((0.3 + (random.random() < 0.3) * random.exponential(5)) * MS) for _ in range(2))
        scanned = asked + there - int(random.integers(MS))
        own = round((scanned - 10**18) * (1 + drift) / 1000 - 10**7) % 2**32
        if (stamp := clock.stamp(own, 1000, asked, asked + there + back)) is not None:
            errors.append(stamp - scanned)
    assert np.abs(errors[50:]).max() < 0.7 * MS
    assert clock.stamp(own, 1000, asked + 6000 * MS, asked + 6050 * MS) is None
