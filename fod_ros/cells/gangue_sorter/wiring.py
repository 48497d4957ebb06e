"""The sorter's own messages."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.tracker import Lumps
from fod_ros.core.config import FramesConfig
from fod_ros.core.errors import InputError
from fod_ros.drivers.plc.host import PlcReport, Pulses
from fod_ros.drivers.plc.registers import WORD
from fod_ros.wire import channels, incoming
from fod_ros.wire.outgoing import Outgoing, packed

_LUMP_CODES = {"ids": "q", "class_ids": "i", "xyz": "d", "sigma": "f", "size": "f", "last_seen": "q"}
_LUMP_CODES |= {"extent": "d", "agreement": "d", "views": "i"}
_PULSE_CODES = {"gates": "H", "starts": "q", "ends": "q"}


def _write_lumps(outgoing: Outgoing, lumps: Lumps, _: int) -> Any:
    columns = {name: packed(code, getattr(lumps, name)) for name, code in _LUMP_CODES.items()}
    header = outgoing.header(lumps.stamp, lumps.frame_id)
    return outgoing.make("fod_ros/Lumps", header=header, is_final=lumps.is_final.tolist(), **columns)


def _read_lumps(message: Any, frames: FramesConfig) -> Lumps:
    tracks, extent = incoming.tracks(message, frames), np.asarray(message.extent)
    columns = np.asarray(message.agreement), np.asarray(message.views), np.asarray(message.is_final, bool)
    if {2 * len(each) for each in (tracks, *columns)} != {len(extent)} or not ((extent > 0) & (extent < 100)).all():
        raise InputError("Lumps needs two extents above zero, and one value in each other array, for each lump.")
    agreement, views, is_final = columns
    return Lumps(**vars(tracks), extent=extent.reshape(-1, 2), agreement=agreement, views=views, is_final=is_final)


def _write_pulses(outgoing: Outgoing, order: Pulses, now: int) -> Any:
    columns = {name: packed(code, getattr(order, name)) for name, code in _PULSE_CODES.items()}
    return outgoing.make("fod_ros/Pulses", header=outgoing.header(now), run=order.run, epoch=order.epoch, **columns)


def _read_pulses(message: Any) -> Pulses:
    gates, starts, ends = (np.asarray(getattr(message, name), np.int64) for name in _PULSE_CODES)
    if not len(gates) == len(starts) == len(ends) or not ((ends > starts) & (ends - starts < WORD)).all():
        raise InputError(f"Pulses needs a start for each gate, and an end from 1 to {WORD - 1} counts later.")
    return Pulses(bool(message.run), int(message.epoch), gates, starts, ends)


def _write_report(outgoing: Outgoing, report: PlcReport, _: int) -> Any:
    values = asdict(report)
    return outgoing.make("fod_ros/PlcStatus", header=outgoing.header(values.pop("stamp")), **values)


def _read_report(message: Any) -> PlcReport:
    return PlcReport(incoming.stamp_of(message), *(getattr(message, each.name) for each in fields(PlcReport)[1:]))


PULSES = channels.Channel("pulses", "plc/pulses", "fod_ros/Pulses", _write_pulses, _read_pulses, 100, periodic=False)
REPORTS = channels.Channel("plc", "plc/status", "fod_ros/PlcStatus", _write_report, _read_report, 5)


def wiring(config: SorterConfig) -> channels.Wiring:
    lumps = channels.Channel("tracks", "lumps", "fod_ros/Lumps", _write_lumps, lambda m: _read_lumps(m, config.frames))
    return channels.Wiring(lumps, (REPORTS, channels.odometry(config), channels.INPUTS), (PULSES, channels.OUTPUTS))
