"""What kites, balloons, film, nests and birds look like. Each is made about its tie, with x along the wire."""

import colorsys
from dataclasses import dataclass

import numpy as np

from fod_ros.cells.line_clearer.simulated.meshes import Mesh, as_texture, ball, joined, mottle, rod, tube
from fod_ros.core.types import Array
from fod_ros.sim.scene import Colour, Shape, grid_mesh, two_sided

PLAIN = "plain"
_WHITE = (1.0, 1.0, 1.0)
_FILMS = ((0.95, 0.95, 0.97), (0.85, 0.88, 0.92), (0.1, 0.1, 0.12), (0.45, 0.65, 0.9), (0.9, 0.75, 0.78))


@dataclass(frozen=True)
class Prop:
    """`outline` holds the points that a label's box encloses."""

    shapes: list[Shape]
    textures: dict[str, Array]
    outline: Array


def make_prop(kind: str, name: str, random: np.random.Generator) -> Prop:
    return {"kite": _kite, "balloon": _balloons, "trash": _film, "nest": _nest}[kind](name, random)


def bird(name: str, perch: Array, random: np.random.Generator) -> Shape:
    size, way = random.uniform(0.8, 1.5), np.array((1, random.choice((-1, 1)), 1))

    def at(y: float, z: float) -> Array:
        return np.asarray(perch + size * way * (0, y, z))

    body, head = ball(at(0, 0.07), size * np.array((0.04, 0.06, 0.05))), ball(at(0.05, 0.13), [size * 0.026] * 3)
    tail, beak = rod(at(-0.04, 0.06), at(-0.15, 0), size * 0.012), rod(at(0.06, 0.13), at(0.1, 0.125), size * 0.006)
    shade = random.uniform(0.05, 0.45)
    return Shape(name, *joined((body, head, tail, beak)), (shade, shade * 0.9, shade * 0.8), PLAIN)


def _bright(random: np.random.Generator) -> Colour:
    return colorsys.hsv_to_rgb(random.random(), random.uniform(0.6, 1), random.uniform(0.75, 1))


def _string(name: str, ends: Array) -> Shape:
    strings = [tube(((0, 0, 0), end), 0.002, 3) for end in ends]
    return Shape(name, *joined(strings), (0.9, 0.9, 0.85), PLAIN)


def _kite(name: str, random: np.random.Generator) -> Prop:
    drop, height, width = random.uniform((0.08, 0.32, 0.3), (0.18, 0.5, 0.55))
    down, across = np.meshgrid(np.linspace(0, 1, 7), np.linspace(-1, 1, 5), indexing="ij")
    # A diamond is widest a third of the way down, and a delta near its foot.
    girth = np.interp(down, (0, random.choice((1 / 3, 1 / 2, 5 / 6)), 1), (0.02, 1, 0.02)) * across * width / 2
    sail = np.stack((0.3 * (np.abs(girth) - width / 6), girth, -drop - down * height), axis=-1)
    v, u = np.mgrid[0:1:64j, 0:1:64j]
    bands = random.integers(2, 7)
    panels = ((u * 2).astype(int) + 2 * (v > 1 / 3), v * bands, u * bands, (v + np.abs(u - 0.5)) * bands)
    palette = np.array([_bright(random) if random.random() < 0.85 else _WHITE for _ in range(12)])
    cloth = palette[panels[random.integers(4)].astype(int)] * np.where(np.abs(u - 0.5) < 0.02, 0.3, 1)[..., None]
    fall = np.linspace(0, 1, 7)
    tail = np.column_stack((0 * fall, 0.03 * np.sin(fall * 9), -drop - height - fall * random.uniform(0.05, 0.25)))
    shapes = [
        Shape(name, *two_sided(*grid_mesh(sail)), _WHITE, name),
        Shape(name, *tube(tail, 0.006, 3), _bright(random), PLAIN),
        _string(name, sail[0, 2:3]),
    ]
    return Prop(shapes, {name: as_texture(cloth)}, sail.reshape(-1, 3))


def _balloons(name: str, random: np.random.Generator) -> Prop:
    count = random.choice((1, 1, 2, 3))
    radius, drop = random.uniform(0.12, 0.18) / count**0.3, random.uniform(0.08, 0.18)
    sides = (np.arange(count) - (count - 1) / 2) * 1.3 * radius
    centres = np.column_stack((0 * sides, sides, -drop - radius * (1.2 + 0.9 * (np.arange(count) % 2))))
    meshes = [ball(centre, (radius, radius, 1.2 * radius), taper=0.18) for centre in centres]
    shapes = [Shape(name, *mesh, _bright(random), PLAIN) for mesh in meshes]
    return Prop([*shapes, _string(name, centres)], {}, joined(meshes)[0])


def _film(name: str, random: np.random.Generator) -> Prop:
    """Gathered where it is caught, and spreading below."""
    height, width = random.uniform((0.35, 0.22), (0.62, 0.45))
    down, across = np.meshgrid(np.linspace(0, 1, 9), np.linspace(-1, 1, 9), indexing="ij")
    spread = np.interp(down, (0, 0.12, 0.5, 1), (0.04, 0.12, 1, random.uniform(0.4, 1))) * random.uniform(
        0.8, 1, (9, 1)
    )
    folds = 0.04 * np.sin(across * random.uniform(3, 7) + random.uniform(0, 6)) * spread
    hem = random.uniform(0.72, 1, 9)
    sheet = np.stack((folds, across * spread * width / 2, -down * height * hem), axis=-1)
    sheet += random.normal(0, 0.012, sheet.shape) * spread[..., None]
    creases = np.repeat(mottle(random, 64, (8, 20))[:16], 4, axis=0)
    shape = Shape(name, *two_sided(*grid_mesh(sheet)), _FILMS[random.integers(len(_FILMS))], name)
    return Prop([shape], {name: as_texture(0.65 + 0.45 * creases)}, sheet.reshape(-1, 3))


def _nest(name: str, random: np.random.Generator) -> Prop:
    radii = random.uniform(0.16, 0.24) * np.array((1, 1, random.uniform(0.55, 0.8)))
    centre, twigs = np.array((0, 0, radii[2] / 3)), list[Mesh]()
    for _ in range(70):
        out = random.normal(size=3)
        out /= np.linalg.norm(out)
        lie = np.cross(out, random.normal((0, 0, 1), 0.6)) * radii * 0.45
        twigs.append(tube((centre + out * radii * 0.9 - lie, centre + out * radii + lie), 0.005, 3))
    red, green, blue = random.uniform(0.3, 0.6) * np.array((1, random.uniform(0.7, 0.85), random.uniform(0.45, 0.6)))
    shapes = [
        Shape(name, *ball(centre, radii * 0.88), (red, green, blue), name),
        Shape(name, *joined(twigs[::2]), (red * 1.3, green * 1.3, blue * 1.3), PLAIN),
        Shape(name, *joined(twigs[1::2]), (red / 2, green / 2, blue / 2), PLAIN),
    ]
    return Prop(shapes, {name: as_texture(0.2 + mottle(random, 64, (16, 32)))}, ball(centre, radii * 1.1)[0])
