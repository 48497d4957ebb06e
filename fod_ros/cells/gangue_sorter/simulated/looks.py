"""How coal, gangue and the belt look, and what dust, light and motion do to a picture of them."""

from pathlib import Path

import cv2
import numpy as np

from fod_ros.cells.gangue_sorter.simulated.config import OpticsConfig
from fod_ros.cells.gangue_sorter.simulated.feed import CLASSES
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array
from fod_ros.perception.photos import read_photo

TEXELS = 512
# The side of a lump's texture, m.
TEXTURE_SIZE = 0.5
# Mean grey of a lump and its spread from lump to lump, for coal and gangue, as in the photos that models/coal.md names.
GREYS = np.array(((84.0, 17.0), (95.0, 16.0)))
TEXTURE_GREY = 130.0
_KINDS = 6
_DUST_GREY = 105
_HAZES = 8


def surfaces(folder: str | None, random: np.random.Generator) -> list[list[Array]]:
    """RGB textures of each class. All have the same mean, and no colour."""
    if folder:
        greys = [_read(Path(folder) / name) for name in CLASSES]
    else:
        greys = [[make(random) for _ in range(_KINDS)] for make in (_coal, _gangue)]
    return [[_rgb(grey * TEXTURE_GREY / max(grey.mean(), 1e-3)) for grey in some] for some in greys]


def belt_surface(random: np.random.Generator) -> Array:
    """Worn rubber, streaked with fines."""
    wear = 0.1 * _noise(random, 60, 2) + 0.08 * _noise(random, 14, 9) + 0.05 * _noise(random, 0.7, 0.7)
    return _rgb(random.uniform(38, 55) * (1 + wear + 0.5 * (_noise(random, 0.9, 0.9) > 2.8)))


def _coal(random: np.random.Generator) -> Array:
    """Bright and dull bands, broken by cleats into small faces that glint."""
    bands = _noise(random, random.uniform(4, 14), random.uniform(1, 2.2))
    grain = _noise(random, *random.uniform(0.7, 1.3, 2))
    glints = np.maximum(_noise(random, 1.1, 0.9) + 0.4 * bands - 1.1, 0)
    return np.asarray(np.exp(0.13 * bands + 0.17 * grain + 0.07 * _noise(random, 14, 14)) + 0.7 * glints)


def _gangue(random: np.random.Generator) -> Array:
    """Matt shale: a fine grain, soft mottles, faint bedding and a few pale stains."""
    bedding, mottles = _noise(random, 25, random.uniform(2, 5)), _noise(random, *random.uniform(5, 12, 2))
    stains = (_noise(random, 9, 9) + 0.3 * _noise(random, 2, 2) - 1.3).clip(0, 0.4)
    return np.asarray(np.exp(0.05 * bedding + 0.09 * mottles + 0.06 * _noise(random, 0.7, 0.7)) + 0.6 * stains)


def _noise(random: np.random.Generator, along: float, across: float) -> Array:
    """Of unit spread, smoothed over these many texels, and with no seam when it repeats."""
    u, v = np.fft.rfftfreq(TEXELS) * along, np.fft.fftfreq(TEXELS)[:, None] * across
    spectrum = np.fft.rfft2(random.standard_normal((TEXELS, TEXELS), np.float32))
    field = np.fft.irfft2(spectrum * np.exp(-2 * np.pi**2 * (u * u + v * v)).astype(np.float32))
    return np.asarray((field - field.mean()) / field.std())


def _read(folder: Path) -> list[Array]:
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() in (".png", ".jpg", ".jpeg")]
    if not 0 < len(paths) <= 64:
        raise InputError(f"sim.feed.textures_folder: {folder} must hold from 1 to 64 PNG or JPEG pictures.")
    return [cv2.resize(read_photo(path), (TEXELS, TEXELS), interpolation=cv2.INTER_AREA).mean(axis=2) for path in paths]


def _rgb(grey: Array) -> Array:
    return np.repeat(grey.clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


class Optics:
    """Lamps that light the belt unevenly, dust on the window and in the air, and blur along the belt."""

    def __init__(self, config: OpticsConfig, shape: tuple[int, int], random: np.random.Generator) -> None:
        def cloud(cells: int) -> Array:
            field = cv2.resize(random.random((cells, cells), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
            return np.asarray((field - field.min()) / np.ptp(field))

        self._exposure, self._random = config.exposure_ms / 1000, random
        light = 1 + config.uneven_light * (2 * cloud(4) - 1)
        specks = cv2.GaussianBlur((random.random(shape) < 2e-4).astype(np.float32), (0, 0), 2.5)
        light *= 1 - (60 * config.dust * specks).clip(0, 0.8)
        self._veils = []
        for _ in range(_HAZES):
            haze = config.dust * cloud(7) ** 2
            self._veils.append((_rgb(128 * light * (1 - haze)), _rgb(_DUST_GREY * light * haze)))

    def develop(self, colour: Array, pixels_a_second: Array) -> Array:
        smear = pixels_a_second * self._exposure
        if (reach := int(np.ceil(np.abs(smear).max() / 2))) > 0:
            path, grid = np.linspace(-0.5, 0.5, 8 * reach + 1)[:, None] * smear, np.arange(-reach, reach + 1)
            columns, rows = (1 - np.abs(path.T[..., None] - grid)).clip(0)
            colour = cv2.filter2D(colour, -1, rows.T @ columns / len(path))
        gain, veil = self._veils[self._random.integers(_HAZES)]
        return cv2.add(cv2.multiply(colour, gain, scale=1 / 128), veil)
