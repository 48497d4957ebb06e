"""A receiver that speaks NMEA on a serial port."""

from dataclasses import replace

import serial

from fod_ros.core.geodesy import Fix
from fod_ros.core.types import SECOND
from fod_ros.drivers.nmea import NmeaReader, nearest_day

_LONGEST_LINE = 1024
_RETRY = SECOND
_SILENCE = 3 * SECOND
# Later than this after the last read, what has arrived may have waited that long.
_STALLED = SECOND // 4


class SerialGps:
    """Opens the port when it can, and again after it is unplugged. `problem` says what is wrong now.

    Fixes are stamped `delay` before their first sentence's arrival; with no `delay`, by the receiver.
    """

    def __init__(self, port: str, baud: int, error: float, delay: int | None) -> None:
        self._name, self._baud, self._delay = port, baud, delay
        self._reader, self._unread = NmeaReader(error), b""
        self._port: serial.Serial | None = None
        self._tried = self._heard = self._polled = 0
        self._last: Fix | None = None
        self._error: float | None = None
        self.problem = ""

    @property
    def damaged(self) -> int:
        return self._reader.damaged

    def read(self, now: int) -> list[Fix]:
        """What has arrived, without waiting: one fix for each moment. Call it every few milliseconds."""
        was_stalled, self._polled = now - self._polled > _STALLED, now
        *lines, rest = (self._unread + self._arrived(now)).split(b"\n")
        self._unread, fixes = rest[-_LONGEST_LINE:], []
        for fix in filter(None, (self._reader.read(line.decode("latin-1")) for line in lines)):
            # RMC may come first, and states no error.
            self._heard, self._error = now, fix.error or self._error
            if self._last is None or nearest_day(self._last.stamp, fix.stamp) != fix.stamp:
                stamp = nearest_day(fix.stamp, now) if self._delay is None else now - self._delay
                fixes.append(replace(fix, stamp=stamp, error=self._error))
            self._last = fix
        if self._port and abs(now - self._heard) > _SILENCE:
            self.problem = f"No GGA or RMC sentences come from {self._name} at {self._baud} baud. Check gps.baud."
        elif self._port:
            self.problem = "The receiver has no fix." if self._last and not self._last.position else ""
        return fixes if self._delay is None else [] if was_stalled else fixes[-1:]

    def close(self) -> None:
        if self._port:
            self._port.close()
        self._port, self._unread = None, b""

    def _arrived(self, now: int) -> bytes:
        try:
            if not self._port and abs(now - self._tried) >= _RETRY:
                self._tried = self._heard = now
                self._port = serial.Serial(self._name, self._baud, timeout=0, exclusive=True)
            return bytes(self._port.read(2**16)) if self._port else b""
        except (OSError, ValueError) as error:
            self.close()
            self.problem = f"Cannot read {self._name}: {error}. Check gps.port, the cable and the group 'dialout'."
            return b""
