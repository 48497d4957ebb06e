"""fod run, the commands that speak to a running cell, and fod report."""

from collections import Counter
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from fod_ros.cli.output import AsJson, Assignments, ConfigFile, RecordFolder, ReportFolder, run_folder, show
from fod_ros.cli.simulating import Window, World, check_world
from fod_ros.core.errors import InputError

Namespace = Annotated[str | None, typer.Option(help="The cell's namespace. Needed only when several are running.")]
Subnet = Annotated[bool, typer.Option("--subnet", help="Look for the cell beyond this machine.")]
_FAULTS_SHOWN = 20


def run(
    cell: Annotated[str, typer.Argument(metavar="CELL", help="Such as cotton_picker; or detector, for boxes alone.")],
    config: ConfigFile = None,
    assignments: Assignments = None,
    sim: Annotated[bool, typer.Option("--sim/--no-sim", help="Simulate the machine, or drive a real one.")] = True,
    namespace: Annotated[str, typer.Option(help="A simulation's goes under /sim.")] = "",
    use_sim_time: Annotated[bool, typer.Option("--use-sim-time", help="With --no-sim, follow /clock.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="The simulated scene.")] = 0,
    record: RecordFolder = None,
    realsense: Annotated[bool, typer.Option("--realsense", help="Also start our RealSense driver.")] = False,
    world: World = "mujoco",
    window: Window = False,
    as_json: AsJson = False,
) -> None:
    """Start a cell's ROS nodes, without ROS's launch tool. Ctrl-C stops them."""
    from fod_ros.nodes.graph import Graph, supervise
    from fod_ros.nodes.options import NodeOptions

    changes = tuple(assignments or ())
    check_world(world, window)
    NodeOptions(cell=cell, config=config or "", set=changes, simulated=sim, world=world).check(realsense)
    bag = str(record or "")
    graph = Graph(cell, config or "", changes, sim, namespace, use_sim_time, seed, bag, realsense, world, window)
    codes = supervise(graph.commands())
    if as_json:
        show({"exit_codes": codes}, as_json)
    raise typer.Exit(2 if 2 in codes.values() else int(any(codes.values())))


def _ask(service: str, namespace: str | None, subnet: bool, as_json: bool) -> None:
    from fod_ros.nodes.client import ask

    answer = ask(service, namespace, subnet)
    show(answer, as_json)
    raise typer.Exit(0 if answer["success"] else 1)


def arm(namespace: Namespace = None, subnet: Subnet = False, as_json: AsJson = False) -> None:
    """Let a running cell move."""
    _ask("arm", namespace, subnet, as_json)


def disarm(namespace: Namespace = None, subnet: Subnet = False, as_json: AsJson = False) -> None:
    """Brake a running cell, and turn its outputs off."""
    _ask("disarm", namespace, subnet, as_json)


def reset(namespace: Namespace = None, subnet: Subnet = False, as_json: AsJson = False) -> None:
    """Clear a fault. The cell stays disarmed."""
    _ask("reset", namespace, subnet, as_json)


def status(namespace: Namespace = None, subnet: Subnet = False, as_json: AsJson = False) -> None:
    """Show a running cell's state, and why it would not arm. Exits with 1 if it is faulted."""
    _ask("status", namespace, subnet, as_json)


def report(
    journal: Annotated[Path, typer.Argument(help="A cell's journal file.")],
    out: ReportFolder = None,
    truth: Annotated[Path | None, typer.Option(help="A patrol's true objects, to score its finds against.")] = None,
    as_json: AsJson = False,
) -> None:
    """Count a journal's events, list its latest faults, and write its shift, span or patrol report."""
    from fod_ros.cells import find_cell
    from fod_ros.core.events import EVENTS, Effect
    from fod_ros.journal.store import cell_of, read_journal

    cell = find_cell(cell_of(journal)).name
    if truth and cell != "highway_patrol":
        raise InputError(f"--truth is for a highway patrol, and this is the journal of a {cell}.")
    fault_names = {name for name, (effect, _) in EVENTS.items() if effect is Effect.FAULT}
    counts: Counter[str] = Counter()
    faults = []
    for entry in read_journal(journal):
        counts[entry.name] += 1
        if entry.name in fault_names:
            when = datetime.fromtimestamp(entry.written / 1e9).astimezone().isoformat(timespec="seconds")
            faults.append({"time": when, "name": entry.name, "message": entry.words})
    figures = {}
    if find_spec(module := f"fod_ros.reports.{cell}"):
        figures = import_module(module).write_report(journal, out or run_folder("report"), *[truth] * bool(truth))
    show({"cell": cell, "events": counts, "faults": faults[-_FAULTS_SHOWN:], **figures}, as_json)
