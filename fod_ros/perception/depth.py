"""Where the object in each box is, from a depth image aligned to the colour image.

A box also holds holes, background, and whatever hangs in front. The object is taken to be the layer of depth
that fills the box and ends at its edge: leaves and background carry on outside it.
"""

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array, Points
from fod_ros.perception.sightlines import BOX_ERROR, Sightlines

# Samples lie on a grid over the box and its surroundings, in half-widths from its centre.
_AXIS = np.linspace(-1.4, 1.4, 23)
_U, _V = (plane.ravel() for plane in np.meshgrid(_AXIS, _AXIS))
_RADIUS = np.hypot(_U, _V)
_BODY = _RADIUS < 0.9
_SURROUND = (np.maximum(np.abs(_U), np.abs(_V)) > 1.15) & (_RADIUS < 1.7)
_SAMPLE_U, _SAMPLE_V = (np.concatenate((plane[_BODY], plane[_SURROUND])) for plane in (_U, _V))
_BODY_COUNT = int(_BODY.sum())
# The visible surface is fitted as a tilted dome: a ball and a flat face are both cases of it.
_TERMS = np.column_stack((np.ones(_BODY_COUNT), 1 - np.sqrt(1 - _RADIUS[_BODY] ** 2), _U[_BODY], _V[_BODY]))
_PRODUCTS = (_TERMS[:, :, None] * _TERMS[:, None, :]).reshape(_BODY_COUNT, 16)
_STIFFNESS = np.diag((1e-9, 0.05, 0.5, 0.5))
_CANDIDATES = np.linspace(0.04, 0.96, 12)
_LEAST_READINGS = 0.1
_LEAST_LAYER = 0.15
_RANGE_ERROR = 0.002
_PLAUSIBLE_RANGE = (0.02, 200.0)


def unit_of(depth: Array) -> float:
    """It follows the type, as in REP 118."""
    return 0.001 if depth.dtype == np.uint16 else 1.0


def metres_per_unit(depth: Array, camera: Camera) -> float:
    """Checks a depth image against its camera."""
    if depth.shape != (camera.height, camera.width):
        raise InputError(
            f"The depth image is {'x'.join(map(str, depth.shape[::-1]))}, but the camera is calibrated at "
            f"{camera.width}x{camera.height}. Use depth aligned to colour, and the calibration for that resolution."
        )
    if depth.dtype != np.uint16 and depth.dtype.kind != "f":
        raise InputError(f"Depth must be uint16 millimetres or float metres, not {depth.dtype}.")
    unit = unit_of(depth)
    sparse = depth[::16, ::16]
    readings = sparse[(sparse > 0) & np.isfinite(sparse)]
    median = float(np.median(readings)) * unit if readings.size else 1.0
    if not _PLAUSIBLE_RANGE[0] < median < _PLAUSIBLE_RANGE[1]:
        raise InputError(
            f"The depth image's median range is {median:g} m, which is implausible. "
            "Check its unit: uint16 is read as millimetres, and float as metres."
        )
    return unit


def locate_by_depth(boxes: Array, depth: Array, camera: Camera) -> Points:
    """The near surface of each box's object, on the ray through the box's centre. NaN where depth cannot tell."""
    unit = metres_per_unit(depth, camera)
    lines = Sightlines.through(boxes, camera)
    ray, spread, angular_radius = lines.rays, lines.spreads, lines.angular_radii
    with np.errstate(invalid="ignore", divide="ignore"):
        ranges = _sample(depth, lines.centres, lines.halves) * unit
        ranges *= np.sqrt(
            1 + (ray[:, :1] + spread[:, :1] * _SAMPLE_U) ** 2 + (ray[:, 1:2] + spread[:, 1:] * _SAMPLE_V) ** 2
        )
        body = ranges[:, :_BODY_COUNT]
        readings = np.isfinite(body).sum(axis=1)
        layer, doubt = _choose_layer(body, ranges[:, _BODY_COUNT:], angular_radius)
        distance, fit_error, on_surface = _fit_surface(body, layer, _thickness(layer, angular_radius))
        seen_share = on_surface / readings
        size = lines.widths_at(distance)
        # What is hidden may pull the box's centre off the object's.
        sideways = lines.longest_of(size) * (BOX_ERROR + 0.15 * (1 - seen_share) + lines.edge_error)
        sigma = np.sqrt(sideways**2 + fit_error**2 + (_RANGE_ERROR * distance) ** 2 + doubt**2)
        known = (
            (readings >= _LEAST_READINGS * _BODY_COUNT) & (seen_share >= _LEAST_LAYER) & (lines.halves > 0).all(axis=1)
        )
    z, sigma, size = np.where(known, (distance / lines.ray_lengths, sigma, size), np.nan)
    return Points(ray * z[:, None], sigma, size)


def _sample(depth: Array, centres: Array, halves: Array) -> Array:
    columns = np.floor(centres[:, :1] + halves[:, :1] * _SAMPLE_U).astype(np.intp)
    rows = np.floor(centres[:, 1:] + halves[:, 1:] * _SAMPLE_V).astype(np.intp)
    inside = (columns >= 0) & (columns < depth.shape[1]) & (rows >= 0) & (rows < depth.shape[0])
    values = depth[rows * inside, columns * inside].astype(np.float32)
    # The largest uint16 is how some cameras say "too far".
    return np.where(inside & (values > 0) & (values < 65535), values, np.float32(np.nan))


def _thickness(distance: Array, angular_radius: Array) -> Array:
    """Half the depth of one layer: enough for a ball's curve and a stereo camera's noise."""
    return np.asarray(distance * (0.4 * angular_radius.clip(max=0.1) + 0.005 + 0.004 * distance.clip(max=10)))


def _choose_layer(body: Array, surround: Array, angular_radius: Array) -> tuple[Array, Array]:
    """The range of the likeliest layer, and the error to expect from a rival being the true one."""
    counts = np.isfinite(body).sum(axis=1, keepdims=True)
    candidates = np.take_along_axis(np.sort(body, axis=1), (_CANDIDATES * counts).astype(np.intp), axis=1)
    thickness = _thickness(candidates, angular_radius[:, None]).astype(np.float32)

    def members(samples: Array) -> Array:
        return np.asarray(
            np.count_nonzero(np.abs(samples[:, None] - candidates[..., None]) < thickness[..., None], axis=2)
        )

    inside = members(body) / counts
    outside = members(surround) / surround.shape[1]
    score = np.nan_to_num(inside**1.5 / (0.06 + outside.clip(max=0.3)))
    best = score.argmax(axis=1)[:, None]
    layer = np.take_along_axis(candidates, best, axis=1)
    apart = np.abs(candidates - layer)
    odds = (score / score.max(axis=1, keepdims=True, initial=0)) ** 4 * (apart > 2 * thickness)
    return layer[:, 0], (apart * np.sqrt(odds / (1 + odds))).max(axis=1, initial=0)


def _fit_surface(body: Array, layer: Array, thickness: Array) -> tuple[Array, Array, Array]:
    """The range at the box's centre, its standard error, and how many samples lie on the surface."""
    offsets = np.nan_to_num(body - layer[:, None], nan=1e6)
    residuals = offsets
    for tolerance in (1.0, 0.8, 0.6):
        on_surface = (np.abs(residuals) < tolerance * thickness[:, None]).astype(float)
        covariance = np.linalg.inv((on_surface @ _PRODUCTS).reshape(-1, 4, 4) + _STIFFNESS)
        shape = (covariance @ ((on_surface * offsets) @ _TERMS)[..., None])[..., 0]
        residuals = offsets - shape @ _TERMS.T
    count = on_surface.sum(axis=1)
    variance = (on_surface * residuals**2).sum(axis=1) / count
    return layer + shape[:, 0], np.sqrt(variance * (covariance[:, 0, 0] + 0.1)), count
