"""fod sim, fod world and fod data render."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    tell,
)
from fod_ros.core.errors import InputError

if TYPE_CHECKING:
    from fod_ros.suite.scenario_file import Case

CellName = Annotated[str, typer.Argument(metavar="CELL", help="Such as cotton_picker.")]
World = Annotated[str, typer.Option(help="The simulator: mujoco or gazebo.")]
Window = Annotated[bool, typer.Option("--window", help="Show Gazebo's window.")]


def sim(
    source: Annotated[
        str, typer.Argument(metavar="CELL|SCENARIO", help="A cell, a scenario file or a folder of them.")
    ],
    config: ConfigFile = None,
    assignments: Assignments = None,
    world: World = "mujoco",
    window: Window = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Chooses the scene and the noise. Default: 0.")] = None,
    duration: Annotated[float | None, typer.Option(min=0.1, help="Stop after this many simulated seconds.")] = None,
    suite: Annotated[bool, typer.Option("--suite", help="Run the cell's shipped scenarios.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Scenarios run at once. Default: one a core.")] = None,
    record: RecordFolder = None,
    report: ReportFolder = None,
    as_json: AsJson = False,
) -> None:
    """Run a cell or scenarios in the simulator, with the real detector, and score them."""
    from fod_ros.cells import cell_names
    from fod_ros.core import resources
    from fod_ros.suite.running import check_cases
    from fod_ros.suite.scenario_file import Overrides, case_of_cell, read_cases

    check_world(world, window)
    overrides, folder = Overrides(world, seed, duration, config, assignments or ()), report or run_folder("sim")
    if suite:
        one_of(source, cell_names(), "cell")
    elif source in cell_names():
        _run_one(case_of_cell(source, overrides), folder, record, window, as_json)
    cases = read_cases(resources.share() / "scenarios" / source if suite else Path(source).expanduser(), overrides)
    check_cases(cases)
    if not (record or window):
        _run_suite(source, cases, folder, jobs, as_json)
    if len(cases) > 1:
        raise InputError("--record and --window take one run. Name one scenario file, and a --seed.")
    _run_one(cases[0], folder, record, window, as_json)


def check_world(world: str, window: bool) -> None:
    from fod_ros.sim.world import WORLDS

    one_of(world, WORLDS, "world")
    if world == "gazebo":
        from fod_ros.sim.gazebo.install import find_gazebo

        find_gazebo()
    elif window:
        raise InputError("Only Gazebo has a window. Add --world gazebo.")


def _run_one(case: "Case", folder: Path, record: Path | None, window: bool, as_json: bool) -> None:
    from fod_ros.reports.simulation import write_run_page
    from fod_ros.suite.running import run_case, write_journal

    folder.mkdir(parents=True, exist_ok=True)
    with progress_bar(f"Simulating {case.name}") as progress:
        result = run_case(case, record, progress, window)
    assert result.outcome
    score, fault = result.outcome.score, result.outcome.fault
    write_run_page(folder / "report.html", result)
    write_journal(folder / "simulated_journal.sqlite", result)
    summary = {
        "cell": case.scenario.cell,
        "world": case.overrides.world,
        "seed": case.seed,
        "model": case.config.detector.model,
        "backend": result.backend,
        "metrics": score.metrics,
        "losses": score.losses,
        "violations": sum(score.violations.values()),
        "violations_by_rule": {rule: count for rule, count in score.violations.items() if count},
        "fault": fault and fault.words,
        "misses": result.misses,
        "report": folder / "report.html",
        "journal": folder / "simulated_journal.sqlite",
    }
    show(summary, as_json)
    raise typer.Exit(1 if result.misses else 0)


def _run_suite(source: str, cases: Sequence["Case"], folder: Path, jobs: int | None, as_json: bool) -> None:
    from fod_ros.reports.simulation import Row, write_run_page, write_summary
    from fod_ros.suite.running import run_all

    rows, skipped = dict[int, Row](), [Row(case, []) for case in cases if case.is_skipped]
    cases = [case for case in cases if not case.is_skipped]
    places = [Path("runs", f"{case.name}-seed{case.seed}") for case in cases]
    if len(set(places)) < len(places):
        raise InputError(f"Two scenarios in {source} differ only in their file's extension. Rename one.")
    for place in places:
        (folder / place).mkdir(parents=True, exist_ok=True)
        # An earlier failure's bag must not pass for this run's.
        shutil.rmtree(folder / place / "bag", ignore_errors=True)
    for number, result in run_all(cases, [folder / place for place in places], jobs):
        outcome = result.outcome
        if page := places[number] / "report.html" if outcome else None:
            write_run_page(folder / page, result)
        metrics = dict(outcome.score.metrics) if outcome else None
        row = rows[number] = Row(result.case, result.misses, metrics, result.seconds, page, result.bag)
        tell(f"{len(rows)}/{len(cases)} {row.status}: {row.case.name}, seed {row.case.seed}")
        for line in row.misses and (*row.misses, f"To repeat it: {row.command}"):
            tell(f"    {line}")
    ordered, world = [*(rows[number] for number in sorted(rows)), *skipped], cases[0].overrides.world
    write_summary(folder, source, world, ordered)
    failed = sum(bool(row.misses) for row in ordered)
    summary = {"world": world, "passed": len(rows) - failed, "failed": failed, "skipped": len(skipped)}
    keys = ("status", "misses", "metrics", "bag", "command")
    runs = [{"scenario": r.case.name, "seed": r.case.seed, **{key: getattr(r, key) for key in keys}} for r in ordered]
    files = {"report": folder / "report.html", "junit": folder / "junit.xml"}
    show({**summary, **files, **({"runs": runs} if as_json else {})}, as_json)
    raise typer.Exit(1 if failed else 0)


def world(
    cell: CellName,
    out: Annotated[Path, typer.Option(help="A new folder for world.sdf and bridge.yaml.")],
    seed: Annotated[int, typer.Option(min=0, help="Chooses the scene.")] = 0,
    config: ConfigFile = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Write a cell's scene as a world for your own Gazebo and ros_gz_bridge."""
    from fod_ros.cells import find_cell
    from fod_ros.sim.gazebo.export import export_world

    require_empty(out)
    chosen = find_cell(cell)
    settings = chosen.configure(config, assignments or (), "gazebo")
    with closing(chosen.scenario_in("gazebo", settings, seed)) as scenario:
        show(export_world(out, scenario.scene, settings, scenario.config.camera.rate), as_json)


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
