"""The road office's report of a patrol's journal: GeoJSON, CSV, and a page with the route and the finds."""

import csv
import io
import json
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.cells.highway_patrol.archive import Archive
from fod_ros.cells.highway_patrol.events import ROUTE
from fod_ros.cells.highway_patrol.ledger import FORMAT_VERSION, STATUSES, Find, nearest_milepost
from fod_ros.cells.highway_patrol.matching import match
from fod_ros.cells.highway_patrol.survey import OBJECT
from fod_ros.cells.highway_patrol.truth_file import read_truth
from fod_ros.core.files import write_atomically
from fod_ros.core.geodesy import Position, displacement
from fod_ros.core.types import SECOND
from fod_ros.datasets.metrics import rates
from fod_ros.journal.store import read_journal
from fod_ros.reports.page import jpeg_uri, write_page

_OWN = (
    "number",
    "status",
    "latitude",
    "longitude",
    "radius_m",
    "size_m",
    "height_m",
    "offset_m",
    "lane",
    "bearing_deg",
)
_COLUMNS = (
    *("number", "class", "status", "placed", *_OWN[2:], "milepost", "milepost_distance_m"),
    *("first_seen", "last_seen", "passes", "views", "score", "model_simulated_only", "photo", "note", "format_version"),
)
# A true object's own position is taken to be this good, m.
_TRUTH_ERROR = 3.0
_MAP = (900, 480)


def write_report(journal: Path, folder: Path, truth: Path | None = None) -> dict[str, Any]:
    archive, objects = Archive(journal), read_truth(truth) if truth else None
    everything = list(archive.ledger.finds.values())
    finds, posts = ([each for each in everything if each.is_milepost == is_post] for is_post in (False, True))
    stretches = [entry.data for entry in read_journal(journal, (ROUTE,))]
    route = [each["points"] for each in stretches if len(each["points"]) > 1]
    rows, photos = {}, {}
    for find in everything:
        if jpeg := archive.photos(find).get(OBJECT):
            write_atomically(folder / "photos" / f"{find.number}.jpg", jpeg)
            photos[find.number] = jpeg_uri(jpeg)
        rows[find.number] = _row(archive, find, posts, has_photo=bool(jpeg))
    debris, mileposts = ([rows[each.number] for each in some] for some in (finds, posts))
    statuses = Counter(each.status for each in finds)
    figures = {
        "finds": len(finds),
        **{status: statuses[status] for status in STATUSES},
        "not_placed": sum(not each.position for each in finds),
        "mileposts": len(posts),
        "patrolled_km": round(sum(each["length_m"] for each in stretches) / 1000, 3),
    }
    scored = {} if objects is None else _rates(finds, objects)
    lines = {"type": "MultiLineString", "coordinates": [[point[::-1] for point in line] for line in route]}
    contents = {
        "finds.csv": _table(debris),
        "finds.geojson": _geojson([_point(row) for row in debris]),
        "mileposts.geojson": _geojson([_point(row) for row in mileposts]),
        "route.geojson": _geojson([{"type": "Feature", "geometry": lines, "properties": {}}] * bool(route)),
    }
    for name, content in contents.items():
        write_atomically(folder / name, content)
    page = {"finds": debris, "mileposts": mileposts, "photos": photos, "map": _map(route, everything)}
    write_page(
        folder / "report.html", "highway_patrol.html", journal=journal.name, figures=figures, rates=scored, **page
    )
    files = {"report": folder / "report.html", "geojson": folder / "finds.geojson", "csv": folder / "finds.csv"}
    return {**figures, **scored, **files}


def _row(archive: Archive, find: Find, posts: Sequence[Find], has_photo: bool) -> dict[str, Any]:
    first, last = (
        datetime.fromtimestamp(time / SECOND, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        for time in archive.times(find)
    )
    post, distance = nearest_milepost(find, posts)
    values = {
        **vars(find),
        "class": find.kind,
        "placed": bool(find.position),
        "milepost": post,
        "milepost_distance_m": distance,
        "first_seen": first,
        "last_seen": last,
        "photo": f"photos/{find.number}.jpg" if has_photo else None,
        "note": archive.notes.get(find.number, ""),
        "format_version": FORMAT_VERSION,
    }
    return {column: values[column] for column in _COLUMNS}


def _rates(finds: Sequence[Find], objects: Sequence[Position]) -> dict[str, Any]:
    """As the road crews count them, over all finds, however they are marked. One that is not placed cannot be right."""
    misfits = [
        abs(displacement(find.position, at)) / np.hypot(find.radius_m or 0, _TRUTH_ERROR) if find.position else np.inf
        for find in finds
        for at in objects
    ]
    right = len(match(np.reshape(misfits, (len(finds), len(objects)))).pairs)
    figures = rates(len(objects), len(finds), right)
    crews = {name: figures[name] for name in ("a_rate", "f_rate", "m_rate", "miss_rate")}
    return {"true_objects": len(objects), "right_finds": right, **crews}


def _table(rows: Sequence[dict[str, Any]]) -> bytes:
    def as_text(value: object) -> object:
        """A spreadsheet would run what begins so as a formula."""
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    writer = csv.writer(stream := io.StringIO())
    writer.writerows([_COLUMNS, *(map(as_text, row.values()) for row in rows)])
    return stream.getvalue().encode("utf-8-sig")


def _point(row: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]} if row["placed"] else None
    return {"type": "Feature", "id": row["number"], "geometry": geometry, "properties": row}


def _geojson(features: Sequence[dict[str, Any]]) -> bytes:
    collection = {"type": "FeatureCollection", "format_version": FORMAT_VERSION, "features": features}
    return json.dumps(collection, ensure_ascii=False, allow_nan=False).encode()


def _map(route: Sequence[Sequence[Position]], finds: Sequence[Find]) -> dict[str, Any] | None:
    """In pixels, to one scale, with north up."""
    marked = [(find, find.position) for find in finds if find.position]
    if not (positions := [*(point for line in route for point in line), *(at for _, at in marked)]):
        return None

    def metres(position: Position) -> complex:
        return displacement(positions[0], position).conjugate()

    spread = np.array([metres(each) for each in positions]).view(float).reshape(-1, 2)
    middle, scale = (
        complex(*(spread.min(0) + spread.max(0)) / 2),
        0.9 * min(_MAP / np.maximum(np.ptp(spread, axis=0), 50)),
    )

    def pixel(position: Position) -> tuple[float, float]:
        at = (metres(position) - middle) * scale + complex(*_MAP) / 2
        return round(at.real, 1), round(at.imag, 1)

    bar = 10 ** int(np.log10(300 / scale))
    lines = [" ".join("{},{}".format(*pixel(point)) for point in line) for line in route]
    return {"size": _MAP, "lines": lines, "marks": [(f, *pixel(at)) for f, at in marked], "bar": (bar, bar * scale)}
