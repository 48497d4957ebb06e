"""Runs cases, on all cores, and says how each missed."""

import multiprocessing
import os
import signal
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread

from fod_ros.cells import find_cell
from fod_ros.core.errors import InputError
from fod_ros.core.types import SECOND
from fod_ros.journal.store import Journal
from fod_ros.perception.model_file import choose_file
from fod_ros.sim.faults import START
from fod_ros.sim.lockstep import Lockstep, Outcome
from fod_ros.suite.scenario_file import Case


@dataclass(frozen=True)
class Result:
    """With no `outcome`, the run broke off, and `misses` says why."""

    case: Case
    outcome: Outcome | None
    misses: list[str]
    backend: str = ""
    seconds: float = 0.0
    bag: Path | None = None


def check_cases(cases: Sequence[Case]) -> None:
    """Finds a missing model, or a robot that cannot be built, before anything starts."""
    for case in {case.source: case for case in cases if not case.is_skipped}.values():
        try:
            model = choose_file(case.config.detector.model, "float").info
            find_cell(case.scenario.cell).machine(case.config, model.classes)
        except InputError as problem:
            raise InputError(f"{case.source}: {problem}") from None


def run_case(
    case: Case, bag: Path | None = None, progress: Callable[[float], None] | None = None, window: bool = False
) -> Result:
    started, scenario, cell = time.monotonic(), case.scenario, find_cell(case.scenario.cell)
    with closing(Lockstep(cell, case.config, case.seed, case.overrides.world, scenario.faults, window)) as simulation:
        if bag:
            from fod_ros.replay.recording import SimulationRecording

            simulation.record(SimulationRecording(bag, cell, case.config, simulation.rig))
        outcome = simulation.run_and_settle(case.overrides.duration or scenario.duration, progress)
    misses = list(_misses(case, outcome))
    return Result(case, outcome, misses, simulation.detector.backend, time.monotonic() - started, bag)


def write_journal(path: Path, result: Result) -> None:
    """As the controller node would have kept it, had the run ended now."""
    assert result.outcome
    events = result.outcome.events
    for old in path.parent.glob(f"{path.name}*"):
        old.unlink()
    with closing(Journal(path, result.case.scenario.cell, result.case.config.journal.max_mb)) as journal:
        began = time.time_ns() - max(event.stamp for event in events)
        for event in events:
            journal.record(event, began + event.stamp)


def run_all(cases: Sequence[Case], folders: Sequence[Path], jobs: int | None) -> Iterator[tuple[int, Result]]:
    """Each as it ends, with its place in `cases`. A failing run's bag goes into its folder."""
    workers = min(jobs or len(os.sched_getaffinity(0)), len(cases))
    if workers == 1:
        yield from enumerate(map(_run_keeping_failures, cases, folders))
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_follow_parent)
    try:
        futures = {
            pool.submit(_run_keeping_failures, *job): n for n, job in enumerate(zip(cases, folders, strict=True))
        }
        for future in as_completed(futures):
            number = futures.pop(future)
            try:
                yield number, future.result()
            except BrokenProcessPool:
                yield number, Result(cases[number], None, ["A simulating process died. Try --jobs 1."])
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """However the command ends, its workers end with it."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()


def _run_keeping_failures(case: Case, folder: Path) -> Result:
    try:
        result = run_case(case)
    except InputError as problem:
        return Result(case, None, [str(problem)])
    except Exception as error:  # A bug in one cell must not cost the other runs their report.
        return Result(case, None, [f"The simulation raised {error!r}.", traceback.format_exc()])
    if not result.misses:
        return result
    # Recording every run would cost gigabytes, and a seed gives the same run again.
    try:
        return replace(result, bag=run_case(case, folder / "bag").bag)
    except (InputError, OSError) as problem:
        return replace(result, misses=[*result.misses, f"Its bag could not be kept: {problem}"])


def _misses(case: Case, outcome: Outcome) -> Iterator[str]:
    scenario, fault = case.scenario, outcome.fault
    if fault and fault.name not in scenario.ends_in:
        yield f"It ended in the fault {fault.name}, at {(fault.stamp - START) / SECOND:.2f} s: {fault.words}"
    elif scenario.ends_in and not fault:
        yield f"It should have stopped with {' or '.join(scenario.ends_in)}, and did not."
    elif fault and scenario.faults and outcome.score.metrics["reaction_s"] is None:
        yield f"It stopped with {fault.name} before anything was made to fail."
    for number, planned in enumerate(scenario.faults):
        if not fault and planned.at > outcome.seconds:
            yield f"It was over after {outcome.seconds:.2f} s, before faults.{number} was due at {planned.at:g} s."
    for rule, count in outcome.score.violations.items():
        if count:
            yield f"The rule {rule} was broken {count} times."
    for name, limit in scenario.limits.items():
        if (value := outcome.score.metrics[name]) is None or value != value:
            yield f"{name} could not be measured."
        elif limit.min is not None and value < limit.min:
            yield f"{name} is {value:.4g}, below {limit.min:g}."
        elif limit.max is not None and value > limit.max:
            yield f"{name} is {value:.4g}, above {limit.max:g}."
