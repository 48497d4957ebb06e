"""What the trainer and the exporter need of a network, whatever its architecture."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

_PIXEL_MEAN = 114.0
_PIXEL_STD = 57.5


class Network(nn.Module, ABC):
    """`trunk` holds the backbone's stages, from the input on. `predict` holds the layers that know the classes."""

    trunk: nn.ModuleList
    predict: nn.Module
    # How many of each candidate's outputs come before its class logits.
    classless_outputs: int

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """From BGR pixels in 0..255, channels first, to a raw grid for each head."""
        features = [(pixels - _PIXEL_MEAN) / _PIXEL_STD]
        for stage in self.trunk:
            features.append(stage(features[-1]))
        return self.grids(features)

    @abstractmethod
    def grids(self, features: list[Tensor]) -> list[Tensor]:
        """`features` ends with those at strides 8, 16 and 32."""

    @abstractmethod
    def candidates(self, grids: list[Tensor]) -> Tensor:
        """batch x (4 + classes) x candidates: corners in pixels, then scores."""

    @abstractmethod
    def loss(self, grids: list[Tensor], truths: list[Tensor]) -> Tensor:
        """Each photo's truth has a row per object: four corners and a class."""


def cell_centres(grid: Tensor, stride: int) -> Tensor:
    """The pixel at the centre of each grid cell, as 2 x cells."""
    rows, columns = (torch.arange(size, device=grid.device, dtype=torch.float32) for size in grid.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack((x, y)).flatten(1) + 0.5) * stride
