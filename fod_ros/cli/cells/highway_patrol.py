"""fod patrol: a video as a patrol, and the road office's work on a journal."""

import math
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fod_ros.cli.output import AsJson, Assignments, ConfigFile, progress_bar, require_empty, run_folder, show, tell
from fod_ros.core.errors import InputError, require_new

JournalFile = Annotated[Path, typer.Argument(metavar="JOURNAL", help="A patrol's journal file.")]
NewFolder = Annotated[Path, typer.Option(help="A new folder.")]
# A video's start is rarely known better than this, s.
_VIDEO_TIMING_ERROR = 0.5


def add_commands(app: typer.Typer, calibrate: typer.Typer) -> None:
    group = typer.Typer(help="The highway patrol's videos and finds.", no_args_is_help=True, rich_markup_mode=None)
    for command in (video, mark, negatives, captures, truth):
        group.command()(command)
    app.add_typer(group, name="patrol")


def video(
    file: Annotated[Path, typer.Argument(metavar="VIDEO", help="From one forward camera.")],
    track: Annotated[Path | None, typer.Option(help="GPX or NMEA. Default: the file of the video's name.")] = None,
    calibration: Annotated[Path | None, typer.Option(help="The camera's camera_calibration file.")] = None,
    fov: Annotated[
        float | None, typer.Option(min=10, max=150, help="Or its horizontal field of view, degrees.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(help="The first frame's time: ISO 8601, or seconds after the track's start. Default: 0."),
    ] = None,
    journal: Annotated[Path | None, typer.Option(help="Add to this journal. Default: a new one in runs/.")] = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Patrol a recorded video, with the GPX or NMEA file beside it. Set camera.mount to the camera's pose."""
    from fod_ros.cells import find_cell, own_changes
    from fod_ros.cells.highway_patrol.archive import Archive, sole_patrol
    from fod_ros.cells.highway_patrol.cell import CELL
    from fod_ros.cells.highway_patrol.config import HighwayConfig
    from fod_ros.cells.highway_patrol.video import VideoPatrol, camera_for, start_of
    from fod_ros.core.events import Effect
    from fod_ros.drivers.track_files import read_track, track_beside
    from fod_ros.journal.store import Journal
    from fod_ros.perception.footage import Footage

    find_cell(CELL.name)
    own_gps = own_changes(config, assignments or ()).get("gps")
    is_timed = isinstance(own_gps, dict) and "timing_error" in own_gps
    defaults = ["camera.ranging=plane", *[f"gps.timing_error={_VIDEO_TIMING_ERROR}"] * (not is_timed)]
    settings, footage = CELL.configure(config, [*(assignments or ()), *defaults]), Footage(file)
    assert isinstance(settings, HighwayConfig)
    if not footage.rate:
        raise InputError(f"{file} is not a video, so its pictures have no times. Give an .mp4, or the like.")
    fixes, remarks = read_track(track or track_beside(file), settings.gps.error)
    first, camera_of = start_of(fixes, start), camera_for(calibration, fov and math.radians(fov))
    patrol, path = VideoPatrol(settings), journal or run_folder("patrol") / "journal.sqlite"
    counts: Counter[str] = Counter()
    with closing(Journal(path, CELL.name, settings.journal.max_mb)) as store, sole_patrol(path):
        Archive(path, patrol.guard.patrol.ledger)
        with progress_bar("Patrolling") as progress:
            for event in patrol.run(footage, camera_of, fixes, first, progress):
                store.record(event)
                counts[event.name] += 1
                for written in store.newly_written():
                    if written.effect is not Effect.ROUTINE and written.name not in ("route", "calibration"):
                        tell(written.words)
    problems = [*remarks, *footage.problems, *(f"{count} x {cause}" for cause, count in patrol.problems.items())]
    problems += [f"{store.lost} events did not fit on the disk."] * bool(store.lost)
    problems += ["Nothing was captured: the track does not move during the video."] * (not counts["captured"])
    totals = {"captures": counts["captured"], "finds": counts["debris_found"], "events": counts}
    show({**totals, "problems": problems, "journal": path}, as_json)
    raise typer.Exit(1 if store.lost else 0)


def mark(
    journal: JournalFile,
    number: Annotated[int, typer.Argument(help="The find's, as in the report.")],
    status: Annotated[str, typer.Argument(help="cleared, false, or open to undo either.")],
    note: Annotated[str, typer.Option(help="A remark for the report.")] = "",
    as_json: AsJson = False,
) -> None:
    """Mark a find as cleared or as false. The patrol may be running."""
    from fod_ros.cells import find_cell
    from fod_ros.cells.highway_patrol.archive import CELL_NAME, Archive

    find_cell(CELL_NAME)
    Archive(journal).mark(number, status.lower(), note.encode(errors="replace").decode(), time.time_ns())
    show({"number": number, "status": status.lower()}, as_json)


def negatives(
    journal: JournalFile,
    out: NewFolder,
    surroundings: Annotated[
        bool, typer.Option("--surroundings", help="Add 96 px around each. Teaches more; may show faces or plates.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Export the finds that are marked false, as training photos with no labels."""
    from fod_ros.cells.highway_patrol.archive import Archive
    from fod_ros.cells.highway_patrol.exports import write_negatives

    require_empty(out)
    show({"images": write_negatives(Archive(journal), out, surroundings), "folder": out}, as_json)


def captures(
    journal: JournalFile,
    out: NewFolder,
    first: Annotated[int, typer.Option(min=1, help="Begin with this capture, of those still stored.")] = 1,
    count: Annotated[int | None, typer.Option(min=1, help="How many. Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Export whole stereo pairs, with their calibration and readings. They show faces and number plates."""
    from fod_ros.cells.highway_patrol.archive import Archive
    from fod_ros.cells.highway_patrol.exports import write_captures

    require_empty(out)
    show({"captures": write_captures(Archive(journal).path, out, first, count), "folder": out}, as_json)


def truth(
    out: Annotated[Path, typer.Option(help="A new CSV file.")],
    seed: Annotated[int, typer.Option(min=0, help="As given to fod sim.")] = 0,
    config: ConfigFile = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Write a simulated road's objects, for fod report --truth."""
    from fod_ros.cells.highway_patrol.cell import CELL
    from fod_ros.cells.highway_patrol.config import HighwayConfig
    from fod_ros.cells.highway_patrol.scenario import HighwayScenario
    from fod_ros.core.files import write_atomically

    require_new(out)
    settings = CELL.configure(config, assignments or ())
    assert isinstance(settings, HighwayConfig)
    scenario = HighwayScenario(settings, seed)
    objects = [(*scenario.instruments.position(each.centre), each.kind, each.size) for each in scenario.highway.objects]
    rows = ["latitude,longitude,kind,size_m\n", *("{:.8f},{:.8f},{},{:.2f}\n".format(*each) for each in objects)]
    write_atomically(out, "".join(rows).encode())
    show({"objects": len(objects), "file": out}, as_json)
