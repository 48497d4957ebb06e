"""fod calibrate board and fod calibrate hand-eye."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fod_ros.cli.output import AsJson, Assignments, ConfigFile, one_of, show, tell
from fod_ros.core.errors import InputError, require_new

if TYPE_CHECKING:
    from fod_ros.calibration.collecting import Collector
    from fod_ros.core.config import TopicsConfig

_SQUARE_PX = 600

Squares = Annotated[str, typer.Option(help="The board's columns x rows.")]
Square = Annotated[float, typer.Option(help="A square's side as printed, m.")]
Marker = Annotated[float | None, typer.Option(help="A marker's side, m. Default: three quarters of a square's.")]
Dictionary = Annotated[str, typer.Option(help="OpenCV's name for the markers.")]
Legacy = Annotated[bool, typer.Option("--legacy", help="The board was drawn by OpenCV before 4.6, or by calib.io.")]


def board(
    out: Annotated[Path, typer.Option(help="A new PDF file.")] = Path("board.pdf"),
    squares: Squares = "7x5",
    square: Square = 0.025,
    marker: Marker = None,
    dictionary: Dictionary = "4X4_50",
    as_json: AsJson = False,
) -> None:
    """Draw a ChArUco board, to print at its actual size."""
    from PIL import Image

    from fod_ros.calibration.board import Board

    require_new(out)
    picture = Image.fromarray(Board(squares, square, marker, dictionary, False).picture(_SQUARE_PX))
    one_of(out.suffix.lower(), (".pdf", ".png"), "kind of file")
    picture.convert("1").save(out, dpi=(_SQUARE_PX * 0.0254 / square,) * 2)
    show({"board": out, "size_m": [round(side / _SQUARE_PX * square, 4) for side in picture.size]}, as_json)


def hand_eye(
    cell: Annotated[str, typer.Option(help="The cell whose arm holds the board or the camera.")] = "cotton_picker",
    camera: Annotated[str, typer.Option(help="fixed: the board is on the hand. arm: the camera is.")] = "fixed",
    bag: Annotated[Path | None, typer.Option(help="Read a bag, rather than the live topics.")] = None,
    out: Annotated[Path, typer.Option(help="A new configuration file: yours, with the camera's pose.")] = Path(
        "calibrated.yaml"
    ),
    config: ConfigFile = None,
    assignments: Assignments = None,
    squares: Squares = "7x5",
    square: Square = 0.025,
    marker: Marker = None,
    dictionary: Dictionary = "4X4_50",
    legacy: Legacy = False,
    poses: Annotated[int, typer.Option(min=6, help="Live, stop after this many poses. Ctrl-C stops sooner.")] = 15,
    namespace: Annotated[str, typer.Option(help="Live, the namespace of the topics.")] = "",
    max_error_mm: Annotated[float, typer.Option(help="Above this, write nothing and exit with 1.")] = 5.0,
    as_json: AsJson = False,
) -> None:
    """Find the camera's pose from a ChArUco board, while you move the arm. This command moves nothing."""
    import numpy as np
    import yaml
    from transforms3d.euler import mat2euler

    from fod_ros.calibration.board import Board
    from fod_ros.calibration.collecting import Collector
    from fod_ros.calibration.hand_eye import calibrate
    from fod_ros.cells import find_cell, own_changes
    from fod_ros.core.config import CameraConfig
    from fod_ros.core.files import write_atomically
    from fod_ros.core.settings import merged
    from fod_ros.core.transforms import invert
    from fod_ros.motion.description import robot_description
    from fod_ros.motion.kinematics import Kinematics
    from fod_ros.wire.ranging import Calibration

    one_of(camera, ("fixed", "arm"), "--camera")
    require_new(out)
    settings: Any = find_cell(cell).configure(config, assignments or ())
    arm = Kinematics(
        robot_description(settings.arm, settings.frames.base, CameraConfig()), np.array(settings.arm.tool_axis)
    )
    target = Board(squares, square, marker, dictionary, legacy)

    def collector_for(topics: "TopicsConfig") -> Collector:
        return Collector(Calibration(topics.camera_info, settings.camera.is_rectified(topics.image)), arm, target, tell)

    if bag:
        collector = _read_bag(bag, settings.ros.topics, collector_for)
    else:
        from fod_ros.calibration.collecting import INPUTS
        from fod_ros.nodes.listening import listen_to

        collector = collector_for(settings.ros.topics)
        tell(f"Move the arm to {poses} poses, tilting the hand about two axes, and hold each for a second.")
        with suppress(KeyboardInterrupt):
            listen_to(INPUTS, settings.ros, namespace, collector.hear, lambda: len(collector.hands) >= poses)
    try:
        result = calibrate(
            [hand if camera == "fixed" else invert(hand) for hand in collector.hands], collector.sightings
        )
    except InputError as refusal:
        passed_over = (f"{count} x {reason}" for reason, count in collector.refusals.most_common(3))
        raise InputError("\n".join((str(refusal), *passed_over))) from None
    mount = {"xyz": result.camera[:3, 3].round(5).tolist(), "rpy": np.round(mat2euler(result.camera), 6).tolist()}
    placed = {
        "frame": collector.frame or settings.camera.frame,
        "link": settings.arm.tip if camera == "arm" else None,
        "mount": mount,
    }
    is_good = max(result.held_out_mm, result.sigma_mm) <= max_error_mm
    if is_good:
        values = merged(own_changes(config, assignments or ()), {"camera": placed})
        write_atomically(
            out, yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None).encode()
        )
    else:
        tell(
            f"fod: The error or its uncertainty is over {max_error_mm:g} mm, so nothing is written. With corners over "
            "1 px off, check --camera, arm.tip, the intrinsics and that the board is rigid. Otherwise add poses that "
            "are nearer and more tilted."
        )
    figures = {key: value for key, value in asdict(result).items() if key != "camera"}
    show({"camera": placed, "poses": len(collector.hands), **figures, "config": out if is_good else None}, as_json)
    raise typer.Exit(0 if is_good else 1)


def _read_bag(
    path: Path, topics: "TopicsConfig", collector_for: Callable[["TopicsConfig"], "Collector"]
) -> "Collector":
    from fod_ros.calibration.collecting import INPUTS
    from fod_ros.replay.bag import Bag
    from fod_ros.replay.streams import find_streams

    with Bag(path) as bag:
        streams = find_streams(bag, topics, INPUTS)
        if lacking := [key for key in INPUTS if key not in streams]:
            raise InputError(f"{path} has no {' and no '.join(lacking)} topic. Record it again, with that too.")
        keys, collector = {streams[key]: key for key in INPUTS}, collector_for(topics.model_copy(update=streams))
        for record in bag.records(keys):
            with suppress(InputError):
                collector.hear(keys[record.topic], bag.decode(record))
        collector.finish()
        for problem in bag.problems:
            tell(f"fod: {problem}")
    return collector
