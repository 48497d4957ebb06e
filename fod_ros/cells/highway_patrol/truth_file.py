"""The objects that were really on the road: a CSV file with latitude and longitude columns, or GeoJSON points."""

import csv
import io
import json
import re
from pathlib import Path

from fod_ros.core.errors import InputError
from fod_ros.core.files import read_text
from fod_ros.core.geodesy import Position, position_of

_NAMES = (("latitude", "lat"), ("longitude", "lon", "lng", "long"))


def read_truth(path: Path) -> list[Position]:
    text = read_text(path)
    if not (objects := _of_geojson(path, text) if text.lstrip().startswith("{") else _of_table(path, text)):
        raise InputError(f"{path} lists no objects, so there are no rates to give. Check the file.")
    return objects


def _of_geojson(path: Path, text: str) -> list[Position]:
    try:
        features = [each for each in json.loads(text)["features"] if each["geometry"]]
        points = [each["geometry"]["coordinates"] for each in features if each["geometry"]["type"] == "Point"]
        return [_position(f"{path}, point {n}", str(point[1]), str(point[0])) for n, point in enumerate(points, 1)]
    except (json.JSONDecodeError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a GeoJSON FeatureCollection of points: {error!r}.") from None


def _of_table(path: Path, text: str) -> list[Position]:
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            # Any rows above the header are a title.
            for row in rows:
                words = [re.split(r"[^a-z]", cell.strip().lower())[0] for cell in row]
                columns = [[at for at, word in enumerate(words) if word in names] for names in _NAMES]
                if all(columns):
                    if sum(map(len, columns)) > 2:
                        raise InputError(f"{path} has several latitude or longitude columns. Keep one of each.")
                    return [
                        _position(f"{path}, line {rows.line_num}", *("".join(each[at : at + 1]) for (at,) in columns))
                        for each in rows
                        if "".join(each).strip() and each != row and _fits(path, rows.line_num, each, row)
                    ]
        except csv.Error as error:
            raise InputError(f"{path}, line {rows.line_num}: {error}. Save it again as CSV.") from None
    raise InputError(f"{path} needs a header row with the columns latitude and longitude; or give GeoJSON.")


def _fits(path: Path, line: int, row: list[str], header: list[str]) -> bool:
    if "".join(row[len(header) :]).strip():
        raise InputError(f"{path}, line {line} has more values than the header. Write decimals with a point.")
    return True


def _position(where: str, latitude: str, longitude: str) -> Position:
    try:
        position = position_of(
            *(float(each.replace(",", ".").replace("\u2212", "-")) for each in (latitude, longitude))
        )
    except ValueError:
        position = None
    if not position:
        raise InputError(f"{where}: '{latitude}', '{longitude}' is not a latitude and a longitude in decimal degrees.")
    return position
