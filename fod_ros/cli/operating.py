"""fod run, the commands that speak to a running cell, and fod report."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from fod_ros.cli.output import AsJson, Assignments, ConfigFile, RecordFolder, show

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
    as_json: AsJson = False,
) -> None:
    """Start a cell's ROS nodes, without ROS's launch tool. Ctrl-C stops them."""
    from fod_ros.nodes.graph import Graph, supervise
    from fod_ros.nodes.options import NodeOptions

    changes = tuple(assignments or ())
    NodeOptions(cell=cell, config=config or "", set=changes).check(realsense)
    graph = Graph(cell, config or "", changes, sim, namespace, use_sim_time, seed, str(record or ""), realsense)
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


def report(journal: Annotated[Path, typer.Argument(help="A cell's journal file.")], as_json: AsJson = False) -> None:
    """Count a journal's events, and list its latest faults."""
    from fod_ros.core.events import EVENTS, Effect
    from fod_ros.journal.store import read_journal

    fault_names = {name for name, (effect, _) in EVENTS.items() if effect is Effect.FAULT}
    counts: Counter[str] = Counter()
    faults = []
    for entry in read_journal(journal):
        counts[entry.name] += 1
        if entry.name in fault_names:
            when = datetime.fromtimestamp(entry.written / 1e9).astimezone().isoformat(timespec="seconds")
            faults.append({"time": when, "name": entry.name, "message": entry.words})
    show({"events": counts, "faults": faults[-_FAULTS_SHOWN:]}, as_json)
