"""What a patrol's journal gives back for other work: its false finds as training photos, and its captures."""

import json
from pathlib import Path

import cv2
import numpy as np
import yaml

from fod_ros.cells.highway_patrol.archive import Archive
from fod_ros.cells.highway_patrol.events import CALIBRATED, CAPTURED
from fod_ros.cells.highway_patrol.ledger import FALSE
from fod_ros.cells.highway_patrol.survey import OBJECT, SURROUNDINGS
from fod_ros.core.files import write_atomically
from fod_ros.datasets.writing import write_scene
from fod_ros.journal.store import read_journal, read_photos

# The trainer scales a photo to the model's input, so crops go on strips as wide as the shipped model's.
_STRIP = (288, 1280)


def write_negatives(archive: Archive, folder: Path, with_surroundings: bool) -> int:
    """A photo with no labels for each find marked false: its crop at the scale it was seen, repeated across a strip."""
    written = 0
    for find in archive.ledger.finds.values():
        if find.status == FALSE and (jpeg := archive.photos(find).get(SURROUNDINGS if with_surroundings else OBJECT)):
            crop = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
            margins = np.maximum(np.subtract(_STRIP, crop.shape[:2]), 0)
            # Its own edge is drawn out around it, since a hard frame would be learnt in place of the thing.
            gap = 0 if with_surroundings else 48
            tile = cv2.copyMakeBorder(crop, gap, gap, gap, gap, cv2.BORDER_REPLICATE)
            strip = cv2.copyMakeBorder(tile, 0, margins[0], 0, margins[1], cv2.BORDER_WRAP)
            height, width = np.maximum(_STRIP, tile.shape[:2])
            write_scene(
                folder, f"false_{find.number:06}.png", strip[:height, :width], np.empty((0, 4)), np.empty(0, int)
            )
            written += 1
    return written


def write_captures(journal: Path, folder: Path, first: int, count: int | None) -> int:
    """Each one's images and readings, in a folder for each calibration. Captures are counted from 1."""
    number, written, place = 0, 0, folder
    cameras: dict[str, object] = {}
    for entry in read_journal(journal, (CALIBRATED, CAPTURED)):
        if entry.name == CALIBRATED:
            place, cameras = folder / f"calibration_{entry.number}", entry.data["cameras"]
        elif (number := number + 1) >= first and written != count:
            for eye, values in cameras.items() if not place.exists() else ():
                write_atomically(place / f"{eye}.yaml", yaml.safe_dump(values, default_flow_style=None).encode())
            for eye, jpeg in read_photos(journal, entry.number).items():
                write_atomically(place / f"{number:07}_{eye}.jpg", jpeg)
            write_atomically(place / f"{number:07}.json", json.dumps({"stamp": entry.stamp, **entry.data}).encode())
            written += 1
    return written
