"""Quicker stand-ins for layers on which torch would spend half of each training step on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Depthwise(torch.autograd.Function):
    """Gradients as forward convolutions: torch's own, for strided and 5x5 layers, take a slow reference path."""

    @staticmethod
    def forward(context: Any, image: Tensor, weight: Tensor, stride: int) -> Tensor:
        context.save_for_backward(image, weight)
        context.stride = stride
        return functional.conv2d(image, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (gradient,), (image, weight), stride = gradients, context.saved_tensors, context.stride
        batch, channels, height, width = image.shape
        kernel = weight.shape[-1]
        spread = gradient
        if stride > 1:
            spread = torch.zeros_like(image)
            spread[:, :, ::stride, ::stride] = gradient
        image_gradient = functional.conv2d(spread, weight.flip(2, 3), padding=kernel // 2, groups=channels)

        # Each photo's each channel becomes a group of its own, filtered by its own output gradient.
        planes = image.permute(2, 3, 0, 1).reshape(1, height, width, -1).permute(0, 3, 1, 2)
        filters = gradient.reshape(-1, 1, *gradient.shape[2:])
        taps = functional.conv2d(planes, filters, padding=kernel // 2, dilation=stride, groups=batch * channels)
        weight_gradient = taps[:, :, :kernel, :kernel].reshape(batch, *weight.shape).sum(0)
        return image_gradient, weight_gradient, None


class _QuickDepthwise(nn.Conv2d):
    def forward(self, image: Tensor) -> Tensor:
        if not self.training:
            return super().forward(image)
        result: Tensor = _Depthwise.apply(image, self.weight.to(image.dtype), self.stride[0])
        return result


class _Mish(torch.autograd.Function):
    """With p the sigmoid and q = p (2 - p), tanh(softplus) is q / (2 - q): one exponential in place of three."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        sigmoid = features.sigmoid()
        q = (2 - sigmoid).mul_(sigmoid)
        gate = q.div_(2 - q)
        context.save_for_backward(torch.ops.aten.tanh_backward(sigmoid.mul_(features), gate).add_(gate))
        return gate.mul_(features)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        gradient: Tensor = gradients[0] * context.saved_tensors[0]
        return gradient


class _QuickMish(nn.Mish):
    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = _Mish.apply(features)
        return result


def speed_up_on_cpu(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Mish:
            layer.__class__ = _QuickMish
        elif type(layer) is nn.Conv2d and layer.groups > 1 and (layer.stride[0] > 1 or layer.kernel_size[0] > 3):
            layer.__class__ = _QuickDepthwise
