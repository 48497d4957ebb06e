"""fodnet: a MobileNetV4 trunk, a depthwise pyramid and one anchor-free head, all friendly to int8."""

import math

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from fod_ros.training.aligned_loss import aligned_loss
from fod_ros.training.blocks import conv, separable
from fod_ros.training.network import Network, cell_centres
from fod_ros.training.recipe import FodNetRecipe

_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
# Channels that leave the trunk's stages, by stride.
_TRUNK_CHANNELS = {8: 64, 16: 96, 32: 128}


class FodNet(Network):
    classless_outputs = 4

    def __init__(self, recipe: FodNetRecipe, classes: int, pretrained: bool = False) -> None:
        super().__init__()
        self._recipe, width = recipe, recipe.width
        trunk = timm.create_model(_BACKBONE, pretrained=pretrained, drop_path_rate=recipe.drop_path)
        stages = list(trunk.get_submodule("blocks").children())
        stem = trunk.get_submodule("conv_stem")
        # The published weights expect RGB; reordering them once spares every frame a channel swap.
        stem.get_parameter("weight").data = stem.get_parameter("weight").data.flip(1)
        # Stage n ends at stride 2 ** (n + 1).
        self.trunk = nn.ModuleList([nn.Sequential(stem, trunk.get_submodule("bn1")), *stages[:4]])

        strides = [stride for stride in (32, 16, 8) if stride >= recipe.stride]
        self.lateral = nn.ModuleList(conv(_TRUNK_CHANNELS[stride], width, "relu") for stride in strides)
        self.smooth = nn.ModuleList(separable(width, width, "relu", 5 if stride > 8 else 3) for stride in strides[1:])
        self.head = nn.Sequential(*(separable(width, width, "relu", 3) for _ in range(2)))
        self.predict = nn.Conv2d(width, 4 + classes, 1)
        nn.init.normal_(self.predict.weight, std=0.01)
        with torch.no_grad():
            bias = self.predict.get_parameter("bias")
            bias[:4] = math.log(2.0)
            bias[4:] = math.log(0.01)

    def grids(self, features: list[Tensor]) -> list[Tensor]:
        merged = self.lateral[0](features.pop())
        for lateral, smooth in zip(self.lateral[1:], self.smooth, strict=True):
            merged = smooth(lateral(features.pop()) + functional.interpolate(merged, scale_factor=2.0))
        return [self.predict(self.head(merged))]

    def candidates(self, grids: list[Tensor]) -> Tensor:
        boxes, logits, _ = self._decode(grids[0])
        return torch.cat((boxes, logits.sigmoid()), dim=1)

    def loss(self, grids: list[Tensor], truths: list[Tensor]) -> Tensor:
        return aligned_loss(*self._decode(grids[0]), truths, self._recipe.stride, self._recipe.focal)

    def _decode(self, grid: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Corner boxes (batch x 4 x cells), logits (batch x classes x cells) and the cells' centres."""
        flat, centres = grid.float().flatten(2), cell_centres(grid, self._recipe.stride)
        reach = flat[:, :4].clamp(max=6.0).exp() * self._recipe.stride
        return torch.cat((centres - reach[:, :2], centres + reach[:, 2:]), dim=1), flat[:, 4:], centres
