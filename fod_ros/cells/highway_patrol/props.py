"""The meshes and textures of the things on and beside a simulated road. Each stands on z = 0."""

from collections.abc import Sequence

import cv2
import numpy as np

from fod_ros.core.types import Array
from fod_ros.sim.scene import Colour, Shape, grid_mesh, two_sided

Random = np.random.Generator
Mesh = tuple[Array, Array, Array]
_WRAPS = ("mottle", "mottle", "print", "stripes")


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh[0]) for mesh in meshes)])
    vertices, _, uv = (np.vstack(column) for column in zip(*meshes, strict=True))
    return vertices, np.vstack([mesh[1] + start for mesh, start in zip(meshes, starts, strict=False)]), uv


def block(low: Sequence[float], high: Sequence[float]) -> Mesh:
    """Each face has its own vertices, so that it is shaded flat."""
    sides = []
    for axis in range(3):
        for far in (0, 1):
            square = np.roll([[(far, a, b) if far else (far, b, a) for b in (0, 1)] for a in (0, 1)], axis, axis=-1)
            sides.append(grid_mesh(low + square * np.subtract(high, low)))
    return joined(sides)


def turned(profile: Sequence[tuple[float, float]] | Array, sectors: int = 12) -> Mesh:
    """Radii and heights, spun about z. The profile runs from the top, down the outside."""
    radii, heights = np.array(profile).T[..., None]
    angles = np.linspace(0, 2 * np.pi, sectors + 1)
    return grid_mesh(np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), axis=-1))


def lump(random: Random, roughness: float, rings: int = 7) -> Mesh:
    polar = np.linspace(0.05, np.pi - 0.05, rings)
    vertices, faces, uv = turned(np.column_stack((np.sin(polar), np.cos(polar))), rings + 3)
    bumps = np.sin(vertices @ random.normal(0, 2.2, (3, 4)) + random.uniform(0, 6, 4)).sum(axis=1)
    return vertices * (1 + roughness * bumps)[:, None], faces, uv


def fitted(mesh: Mesh, extent: Sequence[float] | Array) -> Mesh:
    low, high = mesh[0].min(axis=0), mesh[0].max(axis=0)
    return ((mesh[0] - low) / (high - low) - (0.5, 0.5, 0)) * extent, mesh[1], mesh[2]


def shade(random: Random, colour: Sequence[float], least: float, most: float) -> Colour:
    red, green, blue = (np.multiply(colour, random.uniform(least, most)) * random.uniform(0.93, 1.07, 3)).clip(0, 1)
    return red, green, blue


def debris(random: Random, size: float) -> tuple[str, Shape]:
    """Its kind, and a shape whose longest side is `size`."""
    between, grey, cube = random.uniform, (1, 1, 1), block((0, 0, 0), (1, 1, 1))
    bright, rubber = shade(random, between(0.1, 1, 3).tolist(), 0.7, 1.1), shade(random, grey, 0.06, 0.18)
    wood, wrap = shade(random, (0.8, 0.62, 0.4), 0.55, 1.15), str(random.choice(_WRAPS))
    kinds = ["carton", "rock", "bag", "drum", "cone", *["tyre", "tread", "timber"] * (size > 0.45)]
    kind = str(random.choice(kinds))
    sides: tuple[float, float, float]
    if kind == "carton":
        mesh, sides, colour = cube, (1, between(0.5, 0.9), between(0.35, 0.8)), wood if between() < 0.6 else bright
    elif kind == "timber":
        mesh, sides, colour, wrap = cube, (1, between(0.14, 0.3), between(0.12, 0.2)), wood, "mottle"
    elif kind == "rock":
        mesh, sides = lump(random, 0.1), (1, between(0.6, 0.9), between(0.45, 0.7))
        colour, wrap = shade(random, (1, 0.95, 0.88), 0.3, 0.8), "mottle"
    elif kind == "bag":
        mesh, sides = lump(random, 0.14), (1, between(0.5, 0.9), between(0.4, 0.7))
        colour = (rubber, bright, shade(random, grey, 0.8, 1))[random.integers(3)]
    elif kind == "tyre":
        ring = np.linspace(np.pi / 2, -1.5 * np.pi, 8)
        mesh = turned(np.column_stack((1 + 0.32 * np.cos(ring), np.sin(ring))), 14)
        sides, colour, wrap = (1, 1, between(0.25, 0.35)), rubber, "mottle"
    elif kind == "tread":
        bend = np.linspace(0, between(1.5, 3.5), 9)
        edge = np.column_stack((np.cos(bend), np.sin(bend), 0 * bend))
        top = 1.1 * edge + np.outer(between(0.6, 1, len(bend)), (0, 0, 1))
        mesh, sides = two_sided(*grid_mesh(np.stack((edge, top)))), (1, between(0.25, 0.5), between(0.15, 0.28))
        colour, wrap = rubber, "mottle"
    else:
        taper, girth = (0.15 if kind == "cone" else between(0.85, 1.2)), between(0.45, 0.75)
        mesh = turned(((0.01, 1), (taper, 1), (taper, 0.99), (1, 0.01), (1, 0), (0.01, 0)))
        sides, colour = (girth, girth, 1), shade(random, (1, 0.35, 0.08), 0.8, 1) if kind == "cone" else bright
        if between() < 0.6:
            mesh, sides = (np.roll(mesh[0], 1, axis=1), *mesh[1:]), (1, girth, girth)
    return kind, Shape(kind, *fitted(mesh, np.multiply(sides, size)), colour, wrap)


def milepost(random: Random) -> list[Shape]:
    """A numbered plate on a post, facing back along x."""
    width, height, top = random.uniform(0.35, 0.5), random.uniform(0.3, 0.45), random.uniform(1.1, 1.45)
    face = np.array([[(-0.04, y, z) for y in (width / 2, -width / 2)] for z in (top, top - height)])
    return [
        Shape("milepost", *block((-0.03, -0.03, 0), (0.03, 0.03, top)), shade(random, (1, 1, 1), 0.5, 0.9), "mottle"),
        Shape(
            "milepost", *two_sided(*grid_mesh(face)), shade(random, (1, 1, 1), 0.85, 1), f"plate{random.integers(6)}"
        ),
    ]


def vehicle(random: Random) -> list[Shape]:
    """A car or, one time in four, a van."""
    is_van, paint = random.random() < 0.25, shade(random, random.uniform(0.15, 1, 3).tolist(), 0.3, 1.2)
    half, back, roof = (1.0, -2.7, 2.3) if is_van else (0.9, -2.2, 1.45)
    cabin = back + 0.02 if is_van else back + 0.6

    def pair(x: float, length: float, inner: float, outer: float, low: float, high: float) -> Mesh:
        return joined([block((x, y, low), (x + length, y + outer - inner, high)) for y in (inner, -outer)])

    body = [block((back, -half, 0.3), (-back, half, 0.95)), block((cabin, 0.1 - half, 0.95), (1, half - 0.1, roof))]
    wheels = [pair(x, 0.62, half - 0.22, half + 0.01, 0.01, 0.62) for x in (back + 0.5, -back - 1.1)]
    glass = block((cabin - 0.01, 0.2 - half, roof - 0.45), (cabin, half - 0.2, roof - 0.08))
    return [
        Shape("body", *joined(body), paint, "plain"),
        Shape("dark", *joined([*wheels, glass]), (0.07, 0.07, 0.08), "plain"),
        Shape("lamps", *pair(back - 0.01, 0.02, half - 0.35, half - 0.03, 0.72, 0.88), (0.8, 0.08, 0.05), "plain"),
        Shape("plate", *block((back - 0.01, -0.26, 0.45), (back, 0.26, 0.57)), (0.95, 0.95, 0.9), "print"),
        Shape("shadow", *block((back, -half - 0.1, 0.015), (-back, half + 0.1, 0.02)), (0.13, 0.13, 0.14), "plain"),
    ]


def _grain(random: Random, side: int, *octaves: tuple[float, float]) -> Array:
    """Around 0, and seamless. Each octave is a blur in texels and a strength."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(side), np.fft.fftfreq(side)))
    total = np.zeros((side, side))
    for blur, strength in octaves:
        spectrum = np.fft.rfft2(random.standard_normal((side, side)))
        layer = np.fft.irfft2(spectrum * np.exp(-2 * (np.pi * blur * frequency) ** 2))
        total += strength * (layer - layer.mean()) / layer.std()
    return total


def textures(random: Random) -> dict[str, Array]:
    rows, columns = np.mgrid[:64, :64]
    mottle = 0.85 + _grain(random, 64, (1, 0.04), (4, 0.07))
    label = np.where((abs(rows - 30) < 12) & (abs(columns - 32) < 20) & (_grain(random, 64, (1.5, 1)) > 0), 0.3, 1)
    wear = random.uniform(0.6, 1.5)
    shades = {
        "plain": np.ones((4, 4)),
        "asphalt": 0.8 + wear * _grain(random, 512, (0.7, 0.05), (3, 0.025), (14, 0.015), (50, 0.015)),
        "grass": 0.7 + _grain(random, 256, (0.8, 0.1), (3, 0.08), (14, 0.08)),
        "mottle": mottle,
        "print": mottle * label,
        "stripes": mottle * np.where(rows // 13 % 2, 0.55, 1.1),
        "grating": np.where((columns // 4 % 2 == 1) & (abs(rows - 32) % 28 > 3) & (abs(columns - 32) < 28), 0.15, 0.9),
    }
    images = {name: np.dstack([(255 * each.clip(0, 1)).astype(np.uint8)] * 3) for name, each in shades.items()}
    white, black = (240, 240, 240), (20, 20, 20)
    for number, ground in enumerate(
        ((10, 130, 70), (10, 130, 70), (20, 150, 90), (20, 70, 170), white, (235, 190, 20))
    ):
        plate, ink = np.full((64, 64, 3), ground, np.uint8), white if number < 4 else black
        cv2.rectangle(plate, (3, 3), (60, 60), ink, 2)
        cv2.putText(plate, str(random.integers(10, 99)), (10, 43), cv2.FONT_HERSHEY_SIMPLEX, 1.05, ink, 3)
        images[f"plate{number}"] = plate
    return images
