"""The blocks from which every architecture is put together."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

_ACTIVATIONS: dict[str, Callable[..., nn.Module]] = {
    "leaky": partial(nn.LeakyReLU, 0.1),
    "silu": nn.SiLU,
    "mish": nn.Mish,
    "relu": nn.ReLU,
}


def conv(
    inputs: int, outputs: int, activation: str | None, kernel: int = 1, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    layers = [
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    ]
    return nn.Sequential(*layers, _ACTIVATIONS[activation](inplace=True)) if activation else nn.Sequential(*layers)


def separable(inputs: int, outputs: int, activation: str, kernel: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, inputs, None, kernel, groups=inputs), conv(inputs, outputs, activation))


class SqueezeExcitation(nn.Module):
    """Hu et al., 2018. The two dense layers are 1x1 convolutions."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        squeezed = max(4, channels // 16)
        self.gate = nn.Sequential(
            nn.Conv2d(channels, squeezed, 1), nn.ReLU(), nn.Conv2d(squeezed, channels, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        scaled: Tensor = features * self.gate(features.mean((2, 3), keepdim=True))
        return scaled


class Residual(nn.Module):
    """Darknet's unit: a 1x1 and a 3x3 convolution, added to their input."""

    def __init__(self, channels: int, hidden: int, activation: str, se: bool) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(channels, hidden, activation), conv(hidden, channels, activation, 3)
        self.se = SqueezeExcitation(channels) if se else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = features + self.se(self.conv2(self.conv1(features)))
        return result


class CrossStage(nn.Module):
    """CSP and C3: of two branches of `hidden` channels, one passes `units`; then they are joined."""

    def __init__(self, inputs: int, outputs: int, hidden: int, activation: str, units: nn.Module) -> None:
        super().__init__()
        self.fork, self.units = conv(inputs, 2 * hidden, activation), units
        self.join = conv(2 * hidden, outputs, activation)
        self._hidden = hidden

    def forward(self, features: Tensor) -> Tensor:
        kept, passed = self.fork(features).split(self._hidden, dim=1)
        result: Tensor = self.join(torch.cat((kept, self.units(passed)), dim=1))
        return result


class Spp(nn.Module):
    """The input beside its 5, 9 and 13 pixel max-pools."""

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat((features, *(torch.max_pool2d(features, size, 1, size // 2) for size in (5, 9, 13))), dim=1)


class Sppf(nn.Module):
    """The same function as Spp, from three 5 pixel max-pools in series."""

    def forward(self, features: Tensor) -> Tensor:
        pooled = [features]
        for _ in range(3):
            pooled.append(torch.max_pool2d(pooled[-1], 5, 1, 2))
        return torch.cat(pooled, dim=1)


class LightFocus(nn.Module):
    """Slices the image 2x2, and gives each slice a depthwise-separable convolution of its own."""

    def __init__(self, inputs: int, outputs: int, activation: str) -> None:
        super().__init__()
        sliced = 4 * inputs
        self.each_slice = nn.Sequential(
            conv(sliced, sliced, None, 3, groups=sliced), conv(sliced, outputs, activation, groups=4)
        )

    def forward(self, image: Tensor) -> Tensor:
        slices = [image[:, :, row::2, column::2] for row in (0, 1) for column in (0, 1)]
        result: Tensor = self.each_slice(torch.cat(slices, dim=1))
        return result


class ContextualTransformer(nn.Module):
    """CoT (Li et al., 2021): keys that have seen their neighbours, plus values weighted by attention."""

    def __init__(self, channels: int, activation: str) -> None:
        super().__init__()
        self.keys, self.values = conv(channels, channels, activation, 3), conv(channels, channels, None)
        self.attention = nn.Sequential(
            conv(2 * channels, channels // 2, activation), nn.Conv2d(channels // 2, channels, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        keys = self.keys(features)
        result: Tensor = keys + self.attention(torch.cat((keys, features), dim=1)) * self.values(features)
        return result


class C3Cd(nn.Module):
    """Half the channels pass dense layers, each adding `growth` channels through a CoT, and then a transition."""

    def __init__(self, channels: int, layers: int, growth: int, activation: str) -> None:
        super().__init__()
        self._half = half = channels // 2
        self.dense = nn.ModuleList(
            nn.Sequential(conv(half + layer * growth, growth, activation), ContextualTransformer(growth, activation))
            for layer in range(layers)
        )
        self.transition = conv(half + layers * growth, half, activation)

    def forward(self, features: Tensor) -> Tensor:
        kept, grown = features.split(self._half, dim=1)  # type: ignore[no-untyped-call]
        for layer in self.dense:
            grown = torch.cat((grown, layer(grown)), dim=1)
        return torch.cat((kept, self.transition(grown)), dim=1)


class Coordinates(nn.Module):
    """Appends x and y, from -1 to 1 across the image, which makes the next convolution a CoordConv."""

    def forward(self, features: Tensor) -> Tensor:
        batch, _, height, width = features.shape
        y, x = ((2 * torch.arange(size, device=features.device).float() + 1) / size - 1 for size in (height, width))
        planes = torch.stack((x.expand(height, width), y[:, None].expand(height, width))).to(features.dtype)
        return torch.cat((features, planes.expand(batch, -1, -1, -1)), dim=1)
