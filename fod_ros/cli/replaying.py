"""fod replay."""

import json
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fod_ros.cli.output import (
    AsJson,
    Assignments,
    ReportFolder,
    one_of,
    progress_bar,
    require_empty,
    run_folder,
    show,
    show_side_by_side,
    tell,
)
from fod_ros.core.errors import InputError, require_new

if TYPE_CHECKING:
    from fod_ros.replay.bag import Bag

BagPath = Annotated[Path, typer.Argument(metavar="BAG", help="A ROS 2 bag's folder, or an .mcap, .db3 or .bag file.")]


def replay(
    source: BagPath,
    model: Annotated[list[str] | None, typer.Option(help="Detect with this model. Repeat it to compare.")] = None,
    cell: Annotated[str | None, typer.Option(help="Run this whole cell, open loop.")] = None,
    config: Annotated[
        list[str] | None,
        typer.Option(help="A configuration, in place of any that the bag holds. Repeat it to compare."),
    ] = None,
    assignments: Assignments = None,
    topic: Annotated[str | None, typer.Option(help="The images' topic, where there are several.")] = None,
    labels: Annotated[Path | None, typer.Option(help="Corrected labels of frames from --export, to score.")] = None,
    baseline: Annotated[Path | None, typer.Option(help="A results.json. Exit with 1 if a metric is worse.")] = None,
    tolerance: Annotated[float, typer.Option(min=0, help="How much worse it may be, as a share.")] = 0.01,
    report: ReportFolder = None,
    video: Annotated[Path | None, typer.Option(help="Write the frames with their boxes to this new .mp4.")] = None,
    record: Annotated[Path | None, typer.Option(help="Write the results as a bag, in this new folder.")] = None,
    export: Annotated[Path | None, typer.Option(help="Write model-labelled frames into this new folder.")] = None,
    export_format: Annotated[str, typer.Option(help="voc, yolo or coco.")] = "voc",
    every: Annotated[int, typer.Option(min=1, help="Export one frame in this many.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Run a model or a whole cell on a bag, and score it. Given neither, list what the bag holds."""
    from fod_ros.replay.bag import Bag

    if not (model or cell):
        if any((config, assignments, topic, labels, baseline, report, video, record, export)):
            raise InputError("Say what to run on the bag, with --model or --cell.")
        with Bag(source) as bag:
            show({**_contents(bag), "problems": bag.problems}, as_json)
        return

    from fod_ros.cells import configure, find_cell
    from fod_ros.core.files import write_atomically
    from fod_ros.datasets.writing import FORMATS
    from fod_ros.replay.baseline import read_baseline, regressions
    from fod_ros.replay.outputs import Wanted
    from fod_ros.replay.session import Replay
    from fod_ros.replay.streams import recorded_setup
    from fod_ros.reports.replay import write_replay_page

    one_of(export_format, FORMATS, "format")
    for new in filter(None, (video, record)):
        require_new(new)
    if export:
        require_empty(export)
    chosen, expected = find_cell(cell) if cell else None, read_baseline(baseline) if baseline else None
    with Bag(source) as bag:
        setup, replays = recorded_setup(bag), {}
        for file, name in product(config or [""], model or [""]):
            given = {"detector.model": name, "ros.topics.image": topic}
            changes = [
                *(assignments or ()),
                *(f"{key}={json.dumps(v, ensure_ascii=False)}" for key, v in given.items() if v),
            ]
            recorded = setup.config if setup and setup.cell == cell and not file else None
            label = " with ".join(filter(None, (file, name))) or str(cell)
            replays[label] = Replay(bag, configure(cell, file, changes, recorded), chosen, labels)
        results: list[dict[str, Any]] = []
        for label, each in replays.items():
            # The last is the one under test.
            is_last = len(results) == len(replays) - 1
            wanted = Wanted(video, record, export, export_format, every) if is_last else Wanted()
            with progress_bar(f"Replaying {label}") as progress:
                results.append(each.run(wanted, bool(setup and setup.simulated), progress))
    held = results if expected else results[1:]
    worse = [
        line for each in held for line in regressions(each["metrics"], expected or results[0]["metrics"], tolerance)
    ]
    folder = report or run_folder("replay")
    write_replay_page(folder / "report.html", source, replays, results, worse)
    compared = {"runs": dict(zip(replays, results, strict=True))} if len(results) > 1 else {}
    summary = {**results[-1], **compared, **_contents(bag), "regressions": worse, "report": folder / "report.html"}
    if not (baseline and baseline.resolve() == (folder / "results.json").resolve()):
        write_atomically(folder / "results.json", json.dumps(summary, default=str, indent=2).encode())
    for problem in dict.fromkeys(problem for each in results for problem in each["problems"]):
        tell(f"fod: {problem}")
    if compared and not results[0]["metrics"]:
        tell("fod: With no labels and no truth, neither can be called worse. See --export and --labels.")
    if as_json:
        show(summary, True)
    else:
        show_side_by_side(dict(zip(replays, results, strict=True)))
        show({key: summary[key] for key in ("regressions", "report")}, False)
    raise typer.Exit(1 if worse else 0)


def _contents(bag: "Bag") -> dict[str, Any]:
    topics = {topic: {"type": bag.kinds[topic], "messages": count} for topic, count in bag.counts.items()}
    return {"messages": sum(bag.counts.values()), "duration_ns": bag.end - bag.start, "topics": topics}
