"""The papers' losses between predicted and true corner boxes, a row for each pair."""

import math

import torch
from torch import Tensor

_TINY = 1e-7
_SIZE_GAIN = 4
_LAYER_GAIN = 2


def centres_and_sizes(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2, boxes[..., 2:4] - boxes[..., :2]


def paired_iou(first: Tensor, second: Tensor) -> Tensor:
    shared = (first[:, 2:].minimum(second[:, 2:]) - first[:, :2].maximum(second[:, :2])).clamp(min=0).prod(dim=1)
    areas = (first[:, 2:] - first[:, :2]).prod(dim=1) + (second[:, 2:] - second[:, :2]).prod(dim=1)
    return shared / (areas - shared + _TINY)


def alpha_ciou(predicted: Tensor, truth: Tensor, alpha: float) -> Tensor:
    """He et al., 2021. At alpha 1 it is the CIoU loss."""
    (centre, size), (true_centre, true_size) = centres_and_sizes(predicted), centres_and_sizes(truth)
    overlap = paired_iou(predicted, truth)
    hull = predicted[:, 2:].maximum(truth[:, 2:]) - predicted[:, :2].minimum(truth[:, :2])
    distance = (centre - true_centre).square().sum(dim=1) / (hull.square().sum(dim=1) + _TINY)
    aspect = 4 / math.pi**2 * (torch.atan2(*true_size.T) - torch.atan2(*size.T)).square()
    trade_off = (aspect / (1 - overlap + aspect + _TINY)).detach()
    loss: Tensor = 1 - overlap**alpha + distance**alpha + (trade_off * aspect) ** alpha
    return loss


def squared_error(predicted: Tensor, truth: Tensor, stride: int) -> Tensor:
    """In Darknet's terms: the centre in cells, and the logarithm of the size."""
    (centre, size), (true_centre, true_size) = centres_and_sizes(predicted), centres_and_sizes(truth)
    return (((centre - true_centre) / stride).square() + (size / true_size + _TINY).log().square()).sum(dim=1)


def size_factor(shares: Tensor) -> Tensor:
    """The coal paper's Fs, from each true box's width and height as shares of the image."""
    factor: Tensor = _SIZE_GAIN / (1 + shares.sum(dim=1).exp())
    return factor


def layer_factor(stride: int) -> float:
    """The coal paper's Fl."""
    return _LAYER_GAIN / (1 + math.exp(-1 / stride))
