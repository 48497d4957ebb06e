"""The line clearer on 30 m spans, with noisy truth for eyes and faults at random moments.

python benchmarks/line_trials.py [RUNS [FIRST_SEED]]

Each run has two faults, one after the other, and a battery that is often too small. After each stop, the operator
waits for the fault to pass, resets and arms, so that every run goes on until the robot is home.
"""

import json
import sys
import time
from collections import Counter
from contextlib import closing

import numpy as np

from fod_ros.cells import find_cell
from fod_ros.core import resources
from fod_ros.core.guard import State
from fod_ros.sim.faults import Fault
from fod_ros.sim.lockstep import Lockstep

CELL = find_cell("line_clearer")
FAULTS_A_RUN, AIMED_AT_A_CUT = 2, 0.45
TIME_LIMIT = 400


def configuration(random, changes=()):
    unlisted = [round(random.choice((random.uniform(6, 12), random.uniform(18, 25))), 2)] * (random.random() < 0.15)
    values = {
        "span_file": str(resources.share() / "config" / "spans" / "example_30m.yaml"),
        "span.rise": round(random.uniform(-1.5, 1.5), 2),
        "battery.capacity_wh": round(random.uniform(1.5, 5), 2),
        "approval.patience": 4,
        "sim.perception": "truth",
        "sim.operator.thinks": [0.2, 1.5],
        "sim.span": {
            "objects": int(random.integers(0, 2)),
            "in_keep_out": int(random.integers(0, 2)),
            "by_keep_out": 1,
            "beside": 1,
            "nest": bool(random.random() < 0.3),
            "unlisted": unlisted,
            "grip": round(random.uniform(0.25, 0.5), 2),
            "wind": round(random.uniform(0, 1.5), 2),
        },
    }
    return CELL.configure(None, [*(f"{key}={json.dumps(value)}" for key, value in values.items()), *changes])


def random_fault(random, at):
    parts, delay = CELL.parts, float(random.choice((random.uniform(20, 250), random.uniform(250, 1500))))
    kinds = [
        *({"kind": "freeze", "sensor": each} for each in parts.sensors),
        *({"kind": "stick", "actuator": each} for each in parts.actuators),
        *({"kind": "lose_link", "link": each} for each in parts.links),
        *({"kind": "delay_link", "link": each, "ms": delay} for each in parts.links),
        {"kind": "drop_frames", "share": random.uniform(0.2, 1)},
        {"kind": "late_frames", "ms": delay},
        {"kind": "clock_jump", "ms": delay * random.choice((-2, 2))},
        {"kind": "knock_camera", "rpy": (0, 0.05, 0)},
        {"kind": "press_stop"},
    ]
    chosen = kinds[random.integers(len(kinds))]
    lasts = (
        1000 if chosen.get("sensor") == "battery" else random.choice((random.uniform(0.05, 1), random.uniform(1, 5)))
    )
    return Fault(at=at, lasts=lasts, **chosen)


def trial(seed, changes=(), show=None):
    """Counts what happened. Keys that begin with `broke_` are violations."""
    random, faults, counts = np.random.default_rng((seed, 20)), [], Counter(runs=1)
    with closing(Lockstep(CELL, configuration(random, changes), seed, faults=faults)) as simulation:
        rig, guard, scenario = simulation.rig, simulation.guard, simulation.rig.scenario
        calm_from, due, waits_for_a_cut, stopped_at = 0.0, None, False, None
        while rig.seconds < TIME_LIMIT and not (simulation.events and simulation.events[-1].name == "patrol_finished"):
            now, is_cutting = rig.seconds, scenario.robot.is_cutting
            if due is None and len(faults) < FAULTS_A_RUN and now >= calm_from:
                waits_for_a_cut = random.random() < AIMED_AT_A_CUT
                due = now + (30 if waits_for_a_cut else random.uniform(0.5, 30))
            if waits_for_a_cut and is_cutting:
                due, waits_for_a_cut = now + random.uniform(0, 0.9), False
            if due is not None and now >= due:
                faults.append(fault := random_fault(random, now))
                counts.update(faults=1, faults_during_a_cut=is_cutting)
                calm_from, due, waits_for_a_cut = now + (fault.lasts if fault.lasts < 100 else 0) + 2, None, False
            if guard.state is not State.ARMED:
                stopped_at = now if stopped_at is None else stopped_at
                is_due = guard.fault and now > stopped_at + scenario.stopping_time
                counts["broke_unsafe_after_fault"] |= bool(is_due and not scenario.is_safe(rig.now))
                if is_due and now >= calm_from:
                    counts[f"stopped_by_{guard.fault.name}"] += 1
                    guard.reset(rig.now)
                if not guard.fault and guard.arm(rig.now + rig.faults.clock_offset, rig.now) is None:
                    stopped_at = None
            simulation.step()
        score = scenario.score(rig.seconds)
    if show:
        show(faults, simulation)
    counts.update({f"broke_{rule}": count for rule, count in score.violations.items()})
    counts.update(f"turned_back: {each.data['reason']}" for each in simulation.events if each.name == "turned_back")
    counts.update({key: score.metrics[key] for key in ("cuts", "eligible_objects", "cleared_objects")})
    counts["came_home"] = int(rig.seconds < TIME_LIMIT and score.metrics["from_home_m"] < 1)
    counts["runs_with_a_fault_during_a_cut"] = int(counts["faults_during_a_cut"] > 0)
    counts["runs_with_a_fault"] = int(counts["faults"] > 0)
    return counts


def trials(seeds):
    """The sums, and the seeds that broke a rule or did not come home."""
    total, failed = Counter(), {}
    for seed in seeds:
        counts = trial(seed)
        total += counts
        broken = [key for key, count in counts.items() if key.startswith("broke_") and count]
        if broken := broken + ["not_home"] * (not counts["came_home"]):
            failed[seed] = broken
            print(seed, broken, file=sys.stderr, flush=True)
    return total, failed


if __name__ == "__main__":
    runs, first = [*map(int, sys.argv[1:]), *(1000, 2001)[len(sys.argv) - 1 :]]
    total, failed = trials(range(first, first + runs))
    print(json.dumps({**dict(sorted(total.items())), "failed": failed, "cpu_seconds": time.process_time()}, indent=1))
