"""fod sim and fod data render."""

import shlex
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fod_ros.cli.output import (
    AsJson,
    Assignments,
    ConfigFile,
    RecordFolder,
    ReportFolder,
    one_of,
    progress_bar,
    require_empty,
    run_folder,
    show,
)

CellName = Annotated[str, typer.Argument(metavar="CELL", help="Such as cotton_picker.")]
_WORLDS = ("mujoco",)


def sim(
    cell: CellName,
    config: ConfigFile = None,
    assignments: Assignments = None,
    world: Annotated[str, typer.Option(help="The simulator.")] = "mujoco",
    seed: Annotated[int, typer.Option(min=0, help="Chooses the scene and the noise.")] = 0,
    duration: Annotated[float | None, typer.Option(min=0.1, help="Stop after this many simulated seconds.")] = None,
    record: RecordFolder = None,
    report: ReportFolder = None,
    as_json: AsJson = False,
) -> None:
    """Run a cell in the simulator, with the real detector, and score it."""
    from fod_ros.cells import find_cell

    one_of(world, _WORLDS, "world")
    chosen = find_cell(cell)
    settings = chosen.configure(config, assignments or ())

    from fod_ros.reports.page import write_page
    from fod_ros.sim.lockstep import Lockstep
    from fod_ros.sim.rig import START

    with closing(Lockstep(chosen, settings, seed)) as simulation, progress_bar(f"Simulating {cell}") as progress:
        page = (report or run_folder("sim")) / "report.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        if record:
            from fod_ros.replay.recording import SimulationRecording

            simulation.record(SimulationRecording(record, cell, settings, simulation.rig))
        outcome = simulation.run(duration, progress)
    options = [
        ("--config", config),
        ("--seed", seed),
        ("--duration", duration),
        *(("--set", a) for a in assignments or ()),
    ]
    command = shlex.join(["fod", "sim", cell, *(str(word) for pair in options if pair[1] is not None for word in pair)])
    detector, score = simulation.detector, outcome.score
    about = {"cell": cell, "world": world, "seed": seed, "model": settings.detector.model, "backend": detector.backend}
    write_page(page, "simulation.html", **about, outcome=outcome, command=command, start=START)
    violations = sum(score.violations.values())
    result = {
        **about,
        "metrics": score.metrics,
        "losses": score.losses,
        "violations": violations,
        "violations_by_rule": {rule: count for rule, count in score.violations.items() if count},
        "fault": outcome.fault and outcome.fault.words,
        "report": page,
    }
    show(result, as_json)
    raise typer.Exit(1 if violations or outcome.fault else 0)


def render(
    cell: CellName,
    out: Annotated[Path, typer.Option(help="A new folder for images/ and labels/.")],
    count: Annotated[int, typer.Option(min=1, help="How many images.")] = 400,
    config: ConfigFile = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Render a cell's scenes with YOLO labels, to mix into training."""
    from fod_ros.cells import find_cell
    from fod_ros.datasets.labelled import RENDERED_MARK
    from fod_ros.datasets.writing import write_scene

    require_empty(out)
    chosen, boxes = find_cell(cell), 0
    with progress_bar("Rendering") as progress:
        for number, (image, truth) in enumerate(chosen.renders(chosen.configure(config, assignments or ()), count)):
            write_scene(out, f"{RENDERED_MARK}{number:05}.png", image, truth.boxes, truth.class_ids)
            boxes += len(truth)
            progress((number + 1) / count)
    show({"images": count, "boxes": boxes, "folder": out}, as_json)
