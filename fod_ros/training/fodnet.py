"""fodnet: a MobileNetV4 trunk, a depthwise pyramid and one anchor-free head, all friendly to int8."""

import math

import timm
import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
PIXEL_MEAN = 114.0
PIXEL_STD = 57.5
# Channels that leave the trunk's stages, by stride.
_TRUNK_CHANNELS = {8: 64, 16: 96, 32: 128}


class Spec(BaseModel, frozen=True):
    """Everything needed to rebuild a network around stored weights."""

    classes: tuple[str, ...]
    input_size: int
    stride: int
    width: int


def _conv(inputs: int, outputs: int, kernel: int = 1, groups: int = 1, relu: bool = True) -> nn.Sequential:
    layers = [
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    ]
    return nn.Sequential(*layers, nn.ReLU(inplace=True)) if relu else nn.Sequential(*layers)


def _separable(width: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(_conv(width, width, kernel, groups=width, relu=False), _conv(width, width))


class FodNet(nn.Module):
    """Takes BGR pixels in 0..255, channels first. Gives box distances and class logits on a grid."""

    def __init__(self, spec: Spec, pretrained: bool = False, drop_path: float = 0.0) -> None:
        super().__init__()
        self.spec = spec
        trunk = timm.create_model(BACKBONE, pretrained=pretrained, drop_path_rate=drop_path)
        stages = list(trunk.get_submodule("blocks").children())
        stem = trunk.get_submodule("conv_stem")
        # The published weights expect RGB; reordering them once spares every frame a channel swap.
        stem.get_parameter("weight").data = stem.get_parameter("weight").data.flip(1)
        # Stage n ends at stride 2 ** (n + 1).
        self.trunk = nn.ModuleList([nn.Sequential(stem, trunk.get_submodule("bn1")), *stages[:4]])

        strides = [stride for stride in (32, 16, 8) if stride >= spec.stride]
        self.lateral = nn.ModuleList(_conv(_TRUNK_CHANNELS[stride], spec.width) for stride in strides)
        self.smooth = nn.ModuleList(_separable(spec.width, 5 if stride > 8 else 3) for stride in strides[1:])
        self.head = nn.Sequential(_separable(spec.width, 3), _separable(spec.width, 3))
        self.predict = nn.Conv2d(spec.width, 4 + len(spec.classes), 1)
        nn.init.normal_(self.predict.weight, std=0.01)
        with torch.no_grad():
            bias = self.predict.get_parameter("bias")
            bias[:4] = math.log(2.0)
            bias[4:] = math.log(0.01)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.from_normalised((pixels - PIXEL_MEAN) / PIXEL_STD)

    def from_normalised(self, image: Tensor) -> Tensor:
        features = [image]
        for stage in self.trunk:
            features.append(stage(features[-1]))
        merged = self.lateral[0](features.pop())
        for lateral, smooth in zip(self.lateral[1:], self.smooth, strict=True):
            merged = smooth(lateral(features.pop()) + functional.interpolate(merged, scale_factor=2.0))
        grid: Tensor = self.predict(self.head(merged))
        return grid


def cell_centres(grid: Tensor, stride: int) -> Tensor:
    """The pixel at the centre of each grid cell, as 2 x cells."""
    rows, columns = (torch.arange(size, device=grid.device, dtype=torch.float32) for size in grid.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack((x, y)).flatten(1) + 0.5) * stride


def decode(grid: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """Corner boxes (batch x 4 x cells) and logits (batch x classes x cells), for the loss and for export alike."""
    flat = grid.float().flatten(2)
    centres = cell_centres(grid, stride)
    reach = flat[:, :4].clamp(max=6.0).exp() * stride
    return torch.cat((centres - reach[:, :2], centres + reach[:, 2:]), dim=1), flat[:, 4:]
