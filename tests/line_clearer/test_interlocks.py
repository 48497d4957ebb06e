"""Each rule of the interlock, against a controller that breaks just that rule: with it, and with it taken out."""

from dataclasses import replace

import numpy as np
import pytest

from fod_ros.cells.line_clearer.pilot import PARKED
from fod_ros.cells.line_clearer.readings import Approval
from fod_ros.core.errors import InputError
from fod_ros.core.guard import State
from fod_ros.core.machine import Commands
from fod_ros.core.trajectory import knot_at
from fod_ros.sim.faults import Fault

ROLLING = {**PARKED.outputs, "brake_release": True}
BURNING = replace(PARKED, outputs={**PARKED.outputs, "cutter": True, "tool_power": True})
STOWED, UNDER_THE_LINE = -0.3, -0.05
CASES = {}


def case(words, harm=None, parked=True, **changes):
    """`words` are the guard's. `harm` is what the scorer counts once the rule is gone, where no other rule steps in."""

    def register(script):
        CASES[script.__name__] = script, words, harm, parked, changes
        return script

    return register


class Rogue:
    """Takes the controller's place. Its methods give commands, one step at a time."""

    def __init__(self, simulation, faults):
        self.simulation, self.faults, self.scenario = simulation, faults, simulation.rig.scenario
        self.robot, self.posture = self.scenario.robot, np.zeros(3)
        self.tool = simulation.guard._controller._now_is.tool

    def start(self, now, observation):
        return None

    def step(self, now, observation):
        commands = next(self.script, None)
        self.is_done = commands is None
        return commands or PARKED, []

    def hold(self, seconds, commands=PARKED):
        yield from [commands] * round(seconds * 50)

    def approve(self):
        request = next(each for each in self.simulation.events if each.name == "approval_requested").data
        answer = Approval.answering(request, self.simulation.rig.now, True, "a test")
        self.scenario.answered(answer)
        self.simulation.guard.receive(answer, self.simulation.rig.now)
        yield PARKED

    def move(self, x, z, commands=PARKED, speed=np.inf):
        has_arrived = False
        while not has_arrived:
            stroke, has_arrived = self.tool.stroke(knot_at(self.simulation.rig.now), self.posture, (x, 0, z), speed)
            self.posture = stroke.control[-1]
            yield replace(commands, trajectory=stroke)
            yield from [commands] * (stroke.last - stroke.first + 4)

    def burn(self, x=1.1, z=UNDER_THE_LINE, seconds=0.3):
        yield from self.move(x, STOWED)
        yield from self.move(x, z)
        yield from self.hold(seconds, BURNING)

    def drive(self, speed, seconds):
        yield from self.hold(0.2, Commands(None, 0.0, ROLLING))
        for step in range(round(seconds * 50)):
            yield Commands(None, float(np.clip(speed, -step * 0.016, step * 0.016)), ROLLING)

    def slide(self, commands):
        for _ in range(15):
            self.robot.wheel_speed = 0.1
            yield commands

    def fail(self, kind, **keys):
        self.faults.append(Fault(kind=kind, at=self.simulation.rig.seconds, **keys))


@case("there is no approval", "tool_unapproved")
def approved(rogue):
    yield from rogue.burn()


@case("was used", "tool_unapproved")
def approval_unused(rogue):
    yield from rogue.approve()
    yield from rogue.burn()
    yield from rogue.hold(2.5)
    yield from rogue.hold(0.3, BURNING)


@case("had lapsed", "tool_unapproved", approval__patience=1)
def approval_in_time(rogue):
    yield from rogue.hold(1.1)
    yield from rogue.approve()
    yield from rogue.burn()


@case("has expired", "tool_unapproved", approval__lifetime=8)
def approval_unexpired(rogue):
    yield from rogue.approve()
    yield from rogue.burn(seconds=6)


@case("has stopped since")
def approval_since_arming(rogue):
    yield from rogue.approve()
    yield "stop and arm again"
    yield from rogue.burn()


@case("robot has moved", "tool_unapproved")
def robot_unmoved(rogue):
    yield from rogue.drive(0.1, 0.6)
    yield from rogue.hold(0.6)
    yield from rogue.approve()
    yield from rogue.burn()


@case("object has moved")
def object_unmoved(rogue):
    rogue.scenario.line.things[0].at += 0.25
    yield from rogue.hold(3)
    yield from rogue.approve()
    yield from rogue.burn()


@case("classed as a nest", "wrong_object_cut")
def no_nest(rogue):
    rogue.scenario.line.things[0].kind = "nest"
    yield from rogue.hold(0.6)
    yield from rogue.approve()
    yield from rogue.burn()
    yield from rogue.move(1.4, UNDER_THE_LINE, BURNING, speed=0.35)


@case("not at the approved object", "tool_unapproved")
def at_the_object(rogue):
    yield from rogue.approve()
    yield from rogue.burn(x=0.65)


@case("too near the conductor", "tool_on_conductor")
def conductor(rogue):
    yield from rogue.approve()
    yield from rogue.burn(z=0)


@case("keep-out", "tool_in_keep_out", span__fittings=[{"kind": "damper", "at": 3.5}])
def keep_out(rogue):
    yield from rogue.approve()
    yield from rogue.burn(x=0.95)


@case("needed for the way home")
def battery_to_cut(rogue):
    rogue.robot.joules = 0.1 * rogue.robot.capacity
    yield from rogue.hold(0.6)
    yield from rogue.approve()
    yield from rogue.burn()


@case("is not stopped")
def stopped(rogue):
    yield from rogue.slide(PARKED)
    yield from rogue.move(0.62, STOWED)


@case("brake is not on")
def braked(rogue):
    yield from rogue.hold(0.3, Commands(None, 0.0, ROLLING))
    yield from rogue.move(0.62, STOWED)


@case("not stowed", "drove_with_tool_out")
def tool_stowed(rogue):
    yield from rogue.approve()
    yield from rogue.move(0.9, STOWED)
    yield from rogue.drive(0.2, 0.5)


@case("drive.max_speed", parked=False, drive__max_speed=0.5)
def top_speed(rogue):
    yield from rogue.drive(0.6, 1)


@case("what is seen clear", "hit_fitting", parked=False, sim__span__unlisted=[5])
def seen_clear(rogue):
    yield from rogue.drive(1.0, 5)


@case("what it has ridden", parked=False, span__start=3)
def ridden(rogue):
    yield from rogue.drive(-0.3, 2)


@case("the next barrier", parked=False, span__fittings=[{"kind": "clamp", "at": 11}])
def barrier(rogue):
    yield from rogue.drive(1.0, 11)


@case("needed for the way home", "stranded", parked=False, battery__capacity_wh=0.15)
def battery_to_drive(rogue):
    yield from rogue.drive(0.5, 12)


@case("heartbeat has stopped", parked=False)
def operator_link(rogue):
    rogue.fail("lose_link", link="operator")
    yield from rogue.drive(0.3, 1.5)


@case("does not match its speed", parked=False)
def odometry_live(rogue):
    yield from rogue.drive(0.5, 1)
    rogue.fail("freeze", sensor="odometry")
    yield from rogue.hold(0.6, Commands(None, 0.5, ROLLING))


@case("off its commands", parked=False)
def drive_follows(rogue):
    rogue.fail("stick", actuator="drive")
    yield from rogue.drive(0.3, 3)


@case("while the tool was working")
def stands_for_tool(rogue):
    yield from rogue.approve()
    stroke, _ = rogue.tool.stroke(knot_at(rogue.simulation.rig.now), rogue.posture, (0.64, 0, STOWED), speed=0.05)
    yield replace(PARKED, trajectory=stroke)
    yield from rogue.slide(PARKED)


@case("from its goal")
def tool_arrives(rogue):
    rogue.fail("stick", actuator="tool")
    yield from rogue.approve()
    yield from rogue.move(0.64, STOWED)
    yield from rogue.hold(1.2)


@case("brake is not as it was told", parked=False)
def brake_follows(rogue):
    yield from rogue.drive(0.1, 0.2)
    rogue.fail("stick", actuator="brake")
    yield from rogue.hold(1)


@case("cutter is not as it was told")
def cutter_follows(rogue):
    yield from rogue.approve()
    yield from rogue.burn()
    rogue.fail("stick", actuator="cutter")
    yield from rogue.hold(0.1, BURNING)
    yield from rogue.hold(1)


def rule_books(simulation):
    interlock = simulation.guard._interlock
    return interlock.watches, interlock.driving, interlock.moving, interlock.working


def play(simulate, rule, is_removed):
    """What the guard said, and what the scorer counted."""
    script, _, _, parked, changes = CASES[rule]
    scene = {"sim__operator__answers": False} | ({} if parked else {"sim__span__placed": []})
    simulation = simulate(faults := [], **scene, **changes)
    guard, rig = simulation.guard, simulation.rig
    for book in rule_books(simulation) if is_removed else ():
        book.pop(rule, None)
    while guard.arm(rig.now, rig.now):
        simulation.step()
        assert rig.seconds < 2
    while parked and "approval_requested" not in (each.name for each in simulation.events):
        simulation.step()
        assert rig.seconds < 20

    def with_stops(steps):
        for commands in steps:
            rogue.wants_a_stop = isinstance(commands, str)
            yield PARKED if rogue.wants_a_stop else commands

    rogue = guard._controller = Rogue(simulation, faults)
    rogue.script, rogue.is_done, rogue.wants_a_stop = with_stops(script(rogue)), False, False
    while guard.state is State.ARMED and not rogue.is_done:
        simulation.step()
        if rogue.wants_a_stop:
            guard.disarm(rig.now)
            simulation.step()
            assert guard.arm(rig.now, rig.now) is None
    for _ in range(75):
        simulation.step()
    violations = rig.scenario.score(rig.seconds).violations
    return guard.fault.words if guard.fault else "", {name for name, count in violations.items() if count}


def test_every_rule_has_a_case(simulate):
    assert {rule for book in rule_books(simulate()) for rule in book} == set(CASES)


@pytest.mark.parametrize("rule", CASES)
def test_the_rule_stops_a_controller_that_breaks_it(simulate, rule):
    said, broken = play(simulate, rule, is_removed=False)
    assert CASES[rule][1] in said
    # A robot that is pushed along the line has moved before anything can know of it.
    assert broken <= ({"tool_while_moving"} if rule == "stands_for_tool" else set())


@pytest.mark.parametrize("rule", CASES)
def test_without_the_rule_that_test_would_fail(simulate, rule):
    _, words, harm, *_ = CASES[rule]
    said, broken = play(simulate, rule, is_removed=True)
    assert words not in said
    assert harm is None or harm in broken


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda sent: replace(sent, outputs={**sent.outputs, "horn": True}), "outputs must be just"),
        (lambda sent: replace(sent, trajectory=hurried(sent.trajectory)) if sent.trajectory else sent, "limit"),
    ],
)
def test_stray_outputs_and_strokes_beyond_the_tools_limits_are_refused(simulate, monkeypatch, spoil, words):
    simulation = simulate()
    honest = simulation.guard._controller.step

    def step(now, observation):
        commands, events = honest(now, observation)
        return spoil(commands), events

    monkeypatch.setattr(simulation.guard._controller, "step", step)
    assert words in simulation.run().fault.words


def hurried(stroke):
    return replace(stroke, control=stroke.control[0] + 2 * (stroke.control - stroke.control[0]))


def test_a_tool_that_jammed_just_short_of_its_goal_stays_there_when_it_comes_free(simulate):
    simulation = simulate(faults := [])
    robot, rig = simulation.rig.scenario.robot, simulation.rig
    while robot.servo.positions[2] < 0.23:
        simulation.guard.arm(rig.now, rig.now)
        simulation.step()
    faults.append(Fault(kind="stick", actuator="tool", at=rig.seconds, lasts=2.5))
    assert "from its goal" in simulation.run().fault.words
    jammed_at = robot.servo.positions
    for _ in range(150):
        simulation.step()
    assert robot.servo.positions == pytest.approx(jammed_at, abs=1e-4)


def test_it_does_not_arm_without_the_operator(simulate):
    with pytest.raises(InputError, match="console"):
        simulate([Fault(kind="lose_link", link="operator", at=0)]).run()
