"""A sorter's guided measurements. Each gives the changes to its configuration; an Operator does the talking."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from fod_ros.calibration.belt import STANDING_VIEWS, BeltFit, BoardViews, counts_at, fit_belt, front_of, mount_of
from fod_ros.calibration.board import Board
from fod_ros.cells import find_cell
from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.plant import Session
from fod_ros.core.errors import InputError
from fod_ros.wire.ranging import Calibration

_MOST_CORNER_ERROR_PX, _MOST_SCALE_SIGMA, _MOST_DELAY_SIGMA_MS = 1.0, 0.001, 0.5
_STILL = 0.001
Changes = dict[str, Any]


class Operator(Protocol):
    def tell(self, words: str) -> None: ...

    def ask(self, instruction: str) -> None:
        """Returns once it has been carried out."""

    def watch(self, hear: Callable[[str, Any], None], is_done: Callable[[], bool]) -> None:
        """Passes on the camera's messages until that holds, or patience runs out."""


def fire_once(config: SorterConfig, gate: int, milliseconds: int, operator: Operator) -> dict[str, Any]:
    _require_live(config, [gate])
    operator.ask(f"Gate {gate} of the PLC at {config.plc.host}:{config.plc.port} will fire. Keep everyone clear of it.")
    with Session(config) as session:
        session.start()
        on, off = session.fire(gate, milliseconds)
    return {"simulated": session.report.is_simulated, "probe_on_ms": on, "probe_off_ms": off}


def time_gates(
    config: SorterConfig, gates: Sequence[int], milliseconds: int, repeats: int, operator: Operator
) -> tuple[dict[int, list[float]], Changes]:
    """Also gives the two delays of each gate that the probe followed. The others keep their old ones."""
    _require_live(config, gates)
    measured, keys = dict[int, list[float]](), ("open_delay_ms", "close_delay_ms")
    delays = np.column_stack([1000 * config.gates.each(key) for key in keys])
    for gate in gates:
        operator.ask(f"Fix the probe at gate {gate}, which will fire {repeats} times. Keep everyone clear of it.")
        with Session(config) as session:
            session.start()
            times = np.array([session.fire(gate, milliseconds) for _ in range(repeats)], float)
        if np.isnan(times).any():
            operator.tell(f"The probe did not follow gate {gate}. Check its place and wiring, or give a longer --ms.")
            continue
        delays[gate] = measured[gate] = times.mean(axis=0).round(1).tolist()
        operator.tell(f"Gate {gate} opens in {measured[gate][0]} ms, and closes in {measured[gate][1]} ms.")
    return measured, {"gates": dict(zip(keys, delays.T.round(1).tolist(), strict=True))}


def survey_belt(config: SorterConfig, board: Board, thickness: float, operator: Operator) -> tuple[BeltFit, Changes]:
    operator.tell("Stop the belt. Lay the board on its centre line, at the upstream edge of the camera's view.")
    with Session(config) as session:
        views = _standing_board(config, board, operator, "Now start the belt.", lambda seen: seen.has_passed)
        fit = fit_belt(views, session.counts(), np.append(board.size / 2, 0), thickness)
    belt = {"metres_per_count": float(f"{fit.metres_per_count:.6g}"), "camera_delay_ms": round(fit.camera_delay_ms, 2)}
    return fit, {"camera": {"frame": views.frame or config.camera.frame, "mount": mount_of(fit.camera)}, "belt": belt}


def is_tight(fit: BeltFit) -> bool:
    return (
        fit.corner_error_px <= _MOST_CORNER_ERROR_PX
        and fit.scale_sigma <= _MOST_SCALE_SIGMA
        and fit.delay_sigma_ms <= _MOST_DELAY_SIGMA_MS
    )


def pace_gates(
    config: SorterConfig, gates: Sequence[int], board: Board, thickness: float, short_by: float, operator: Operator
) -> tuple[dict[int, float], Changes]:
    """Also gives the distances that were measured. The other gates' are interpolated."""
    _require_gates(config, gates)
    if find_cell("gangue_sorter").has_example_mount(config) or not config.camera.mount:
        raise InputError("camera.mount is still the example's. Run fod calibrate belt, and give its file as --config.")
    scale, measured = config.belt.metres_per_count, dict[int, float]()
    operator.tell("Lay the board squarely on the belt, under the camera.")
    with Session(config) as session:
        views = _standing_board(config, board, operator, "", lambda seen: len(seen.stamps) >= STANDING_VIEWS)
        travels = scale * counts_at(np.array(views.stamps), session.counts(), config.belt.camera_delay_ms / 1000)
        outline = np.array(((0, 0), (1, 0), (0, 1), (1, 1))) * board.size
        front = front_of(views, config.camera.mount.pose, outline, thickness, travels)
        for gate in sorted(gates):
            where = f"{short_by} m short of" if short_by else "level with"
            operator.ask(f"Jog the belt until the front edge of the chequered pattern is {where} gate {gate}.")
            counts = session.counts()[1]
            if np.ptp(counts[-3:]) * scale > _STILL:
                raise InputError("The belt is still moving. Let it stand before pressing Enter.")
            measured[gate] = round(float(front + scale * counts[-1] + short_by), 4)
    distances = np.interp(range(config.gates.count), list(measured), list(measured.values()))
    return measured, {"gates": {"distance": distances.round(4).tolist()}}


def _require_gates(config: SorterConfig, gates: Sequence[int]) -> None:
    for gate in gates:
        if not 0 <= gate < config.gates.count:
            raise InputError(f"There is no gate {gate}. They run from 0 to {config.gates.count - 1}.")


def _require_live(config: SorterConfig, gates: Sequence[int]) -> None:
    _require_gates(config, gates)
    if config.sorter.dry_run:
        raise InputError("sorter.dry_run is set, so nothing fires. Add --set sorter.dry_run=false.")


def _standing_board(
    config: SorterConfig, board: Board, operator: Operator, once_seen: str, is_enough: Callable[[BoardViews], bool]
) -> BoardViews:
    topics, told = config.ros.topics, False
    views = BoardViews(Calibration(topics.camera_info, config.camera.is_rectified(topics.image)), board)

    def is_done() -> bool:
        nonlocal told
        if len(views.stamps) >= STANDING_VIEWS and not told:
            told = True
            operator.tell(f"The board is seen. {once_seen}".strip())
        return is_enough(views)

    operator.watch(views.hear, is_done)
    if not told:
        reasons = [f"{count} x {reason}" for reason, count in views.refusals.most_common(3)]
        raise InputError("\n".join(("The board was not seen.", *(reasons or [f"No image came on {topics.image}."]))))
    return views
