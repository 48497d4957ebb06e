"""Depthwise gradients computed as forward convolutions.

On a CPU, torch takes a slow reference path for the gradients of strided and 5x5 depthwise layers, where it
would spend half of each training step.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Depthwise(torch.autograd.Function):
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
        if not self.training or image.is_cuda:
            return super().forward(image)
        result: Tensor = _Depthwise.apply(image, self.weight.to(image.dtype), self.stride[0])
        return result


def speed_up_depthwise(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.groups > 1 and (layer.stride[0] > 1 or layer.kernel_size[0] > 3):
            layer.__class__ = _QuickDepthwise
