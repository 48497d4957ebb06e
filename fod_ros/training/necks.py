"""The feature pyramids of the YOLO family. Each takes and gives features at strides 8, 16 and 32."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fod_ros.training.backbones import repeats
from fod_ros.training.blocks import Coordinates, CrossStage, Spp, Sppf, conv
from fod_ros.training.recipe import YoloShape

_POOLS = {"spp": Spp, "sppf": Sppf}


def _enlarged_beside(coarse: Tensor, fine: Tensor) -> Tensor:
    return torch.cat((functional.interpolate(coarse, scale_factor=2.0), fine), dim=1)


def _alternating(inputs: int, outputs: int, pairs: int, activation: str) -> nn.Sequential:
    layers = nn.Sequential(conv(inputs, outputs, activation))
    for _ in range(pairs):
        layers.extend([conv(outputs, 2 * outputs, activation, 3), conv(2 * outputs, outputs, activation)])
    return layers


def _fusion(inputs: int, outputs: int, shape: YoloShape) -> nn.Module:
    activation, half = shape.activation, outputs // 2
    inputs += 2 * shape.coord_conv
    block: nn.Module
    if shape.neck == "c3_pan":
        units = (conv(half, half, activation, kernel) for _ in range(repeats(1, shape)) for kernel in (1, 3))
        block = CrossStage(inputs, outputs, half, activation, nn.Sequential(*units))
    elif shape.neck == "plain_pan":
        block = nn.Sequential(conv(inputs, half, activation), conv(half, outputs, activation, 3))
    else:
        block = _alternating(inputs, outputs, repeats(2, shape), activation)
    return nn.Sequential(Coordinates(), block) if shape.coord_conv else block


class DarknetNeck(nn.Module):
    """YOLOv3's top-down pyramid; with lateral convolutions and a way back up, YOLOv4's PANet."""

    def __init__(self, channels: list[int], shape: YoloShape) -> None:
        super().__init__()
        activation, pan, halves = shape.activation, shape.neck == "pan", [count // 2 for count in channels]
        self.channels = channels
        self.top = _fusion(channels[2], halves[2], shape)
        if shape.pooling != "none":
            self.top = nn.Sequential(
                _alternating(channels[2], halves[2], 1, activation),
                _POOLS[shape.pooling](),
                _alternating(4 * halves[2], halves[2], 1, activation),
            )
        self.narrow = nn.ModuleList(conv(halves[i + 1], halves[i], activation) for i in (0, 1))
        self.lateral = nn.ModuleList(conv(channels[i], halves[i], activation) if pan else nn.Identity() for i in (0, 1))
        self.down = nn.ModuleList(_fusion((2 if pan else 3) * halves[i], halves[i], shape) for i in (0, 1))
        self.halve = nn.ModuleList(conv(halves[i], halves[i + 1], activation, 3, 2) for i in (0, 1) if pan)
        self.up = nn.ModuleList(_fusion(channels[i], halves[i], shape) for i in (1, 2) if pan)
        self.widen = nn.ModuleList(conv(half, 2 * half, activation, 3) for half in halves)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        levels = [*features[:2], self.top(features[2])]
        for i in (1, 0):
            levels[i] = self.down[i](_enlarged_beside(self.narrow[i](levels[i + 1]), self.lateral[i](levels[i])))
        for i, (halve, fuse) in enumerate(zip(self.halve, self.up, strict=True)):
            levels[i + 1] = fuse(torch.cat((halve(levels[i]), levels[i + 1]), dim=1))
        return [widen(level) for widen, level in zip(self.widen, levels, strict=True)]


class SlimNeck(nn.Module):
    """YOLOv5's PAN, whose way back up meets the narrowed features. RoadNetV2 fuses with plain convolutions."""

    def __init__(self, channels: list[int], shape: YoloShape) -> None:
        super().__init__()
        activation, deepest = shape.activation, channels[2]
        self.top: nn.Module = nn.Identity()
        if shape.pooling != "none":
            self.top = nn.Sequential(
                conv(deepest, deepest // 2, activation), _POOLS[shape.pooling](), conv(2 * deepest, deepest, activation)
            )
        # RoadNetV2 is slimmer at stride 32, where most of a neck's weights are.
        self.channels = [*channels[:2], channels[1] if shape.neck == "plain_pan" else deepest]
        self.narrow = nn.ModuleList(conv(channels[i + 1], channels[i], activation) for i in (0, 1))
        self.down = nn.ModuleList(_fusion(2 * channels[i], channels[i], shape) for i in (0, 1))
        self.halve = nn.ModuleList(conv(channels[i], channels[i], activation, 3, 2) for i in (0, 1))
        self.up = nn.ModuleList(_fusion(2 * channels[i], self.channels[i + 1], shape) for i in (0, 1))

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        levels = [*features[:2], self.top(features[2])]
        for i in (1, 0):
            levels[i + 1] = self.narrow[i](levels[i + 1])
            levels[i] = self.down[i](_enlarged_beside(levels[i + 1], levels[i]))
        for i in (0, 1):
            levels[i + 1] = self.up[i](torch.cat((self.halve[i](levels[i]), levels[i + 1]), dim=1))
        return levels
