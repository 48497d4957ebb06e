"""Fixes from NMEA 0183's GGA and RMC sentences, of any talker."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, time
from typing import Any

import pynmea2

from fod_ros.core.geodesy import Fix, position_of
from fod_ros.core.types import SECOND

DAY = 86_400 * SECOND
# Loggers put their own stamps before a sentence and after it. One with no checksum may have been cut short.
_SENTENCE = re.compile(r"\$[A-Z]{2}(?:GGA|RMC),[^$*]*\*[0-9A-Fa-f]{2}")
_BEGUN = re.compile(r"\$[A-Z]{2}(?:GGA|RMC),")
# The others are none, dead reckoning, manual input and simulation.
_MEASURED_QUALITIES = (1, 2, 3, 4, 5, 9)
_UNMEASURED_MODES = ("N", "E", "M", "S")


class NmeaReader:
    """Stamps are UTC, in Unix time once an RMC has given the date. `error` is that of a fix at an HDOP of 1."""

    def __init__(self, error: float) -> None:
        self._error, self._stamp = error, 0
        self.damaged = 0
        self.is_dated = False

    def read(self, line: str) -> Fix | None:
        """None for any other line, and for a damaged one, which is counted."""
        if not (found := _SENTENCE.search(line)):
            self.damaged += bool(_BEGUN.search(line))
            return None
        try:
            return self._fix(pynmea2.parse(found[0]))
        except (ValueError, TypeError, AttributeError):
            self.damaged += 1
            return None

    def _fix(self, sentence: Any) -> Fix:
        if not isinstance(clock := sentence.timestamp, time):
            self._stamp += 1
            return Fix(self._stamp)
        of_day = ((clock.hour * 60 + clock.minute) * 60 + clock.second) * SECOND + round(clock.microsecond, -3) * 1000
        is_gga, altitude, error = sentence.sentence_type == "GGA", None, None
        if is_gga:
            is_valid = sentence.gps_qual in _MEASURED_QUALITIES
            error = self._error * float(sentence.horizontal_dil or 0) or None
            if sentence.altitude is not None:
                altitude = float(sentence.altitude) + float(sentence.geo_sep or 0)
        else:
            is_valid = sentence.status == "A" and "".join(sentence.data[11:12]) not in _UNMEASURED_MODES
        is_valid = is_valid and sentence.lat and sentence.lon and sentence.lat_dir and sentence.lon_dir
        position = position_of(sentence.latitude, sentence.longitude) if is_valid else None
        # A receiver with no fix may not know the date.
        if position and not is_gga and isinstance(sentence.datestamp, date):
            self._stamp, self.is_dated = (sentence.datestamp - date(1970, 1, 1)).days * DAY + of_day, True
        else:
            self._stamp = nearest_day(of_day, self._stamp)
        return Fix(self._stamp, position, altitude, error)


def nearest_day(stamp: int, near: int) -> int:
    """The same time of day, on the day that brings it nearest."""
    return stamp + round((near - stamp) / DAY) * DAY


def read_sentences(lines: Iterable[str], error: float) -> tuple[list[Fix], int]:
    """One fix for each moment, in the log's order; and the number of damaged sentences.

    A log that begins before the receiver knew the time begins with a fix stamped 0.
    """
    reader, fixes, was_dated = NmeaReader(error), list[Fix](), False
    head: list[Fix] = []
    for fix in filter(None, map(reader.read, lines)):
        if not fix.position and fix.stamp < SECOND // 1000 and not was_dated:
            head = [Fix(0)] * (not fixes) or head
            continue
        if reader.is_dated and not was_dated and fixes:
            shift = nearest_day(fixes[-1].stamp, fix.stamp) - fixes[-1].stamp
            fixes = [replace(each, stamp=each.stamp + shift) for each in fixes]
        was_dated = reader.is_dated
        if fixes and fixes[-1].stamp == fix.stamp:
            other = fixes.pop()
            fix = Fix(
                fix.stamp, other.position and fix.position, other.altitude or fix.altitude, other.error or fix.error
            )
        fixes.append(fix)
    return head + fixes, reader.damaged
