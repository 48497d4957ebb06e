"""Middlebury's stereo pairs, as images, ROS-style cameras and true depth."""

import re
from pathlib import Path

import cv2
import numpy as np

from fod_ros import Camera, locate_by_stereo

BOX = 40


def load_pair(folder: Path) -> tuple[tuple[np.ndarray, np.ndarray, Camera, Camera], np.ndarray]:
    """The arguments that follow the boxes in locate_by_stereo, and the true depth in metres."""
    entries = (line.split("=") for line in (folder / "calib.txt").read_text().splitlines() if "=" in line)
    values = {key.strip(): np.array(re.findall(r"[-\d.]+", text), float) for key, text in entries}
    left, right = (cv2.imread(str(folder / f"im{number}.png")) for number in (0, 1))
    height, width = left.shape[:2]
    reach = values["cam0"][0] * values["baseline"][0] / 1000
    cameras = (
        Camera(width, height, values[name], projection=np.column_stack((values[name].reshape(3, 3), (shift, 0, 0))))
        for name, shift in (("cam0", 0), ("cam1", -reach))
    )
    # OpenCV would scale the file's values.
    disparity = np.frombuffer((folder / "disp0GT.pfm").read_bytes()[-4 * width * height :], "<f4")
    disparity = np.where(np.isfinite(disparity), disparity, np.nan).reshape(height, width)[::-1]
    return (left, right, *cameras), reach / (disparity + values["doffs"][0])


def grid_boxes(depth: np.ndarray, side: int = BOX) -> tuple[np.ndarray, np.ndarray]:
    """Every grid box from x = 80 on with truth for nine pixels in ten, and its median depth."""
    rows, columns = range(0, depth.shape[0] - side + 1, side), range(80, depth.shape[1] - side + 1, side)
    parts = {(x, y, x + side, y + side): depth[y : y + side, x : x + side] for y in rows for x in columns}
    known = {box: np.nanmedian(part) for box, part in parts.items() if np.isfinite(part).mean() >= 0.9}
    return np.array(list(known), float), np.array(list(known.values()))


def accuracy(folders: list[Path], side: int = BOX) -> dict[str, float]:
    columns = []
    for pair, depth in map(load_pair, folders):
        boxes, truth = grid_boxes(depth, side)
        points = locate_by_stereo(boxes, *pair)
        columns.append((np.abs(points.xyz[:, 2] - truth), points.sigma, truth))
    table = np.hstack(columns)
    known = np.isfinite(table[1])
    error, sigma, truth = table[:, known]
    return {
        "boxes": len(known),
        "answered": known.mean(),
        "median_error": np.median(error / truth),
        "median_sigma": np.median(sigma / truth),
        "within_two_sigma": np.mean(error <= 2 * sigma),
        "beyond_five_sigma": np.mean(error > 5 * sigma),
    }
