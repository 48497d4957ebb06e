"""Darknet-53, CSPDarknet-53 and YOLOv5's backbone, as lists of stages."""

import re

import timm
from torch import Tensor, nn

from fod_ros.training.blocks import C3Cd, CrossStage, LightFocus, Residual, conv
from fod_ros.training.recipe import YoloShape

TIMM_DARKNETS = {"darknet": "darknet53.c2ns_in1k", "cspdarknet": "cspdarknet53.ra_in1k"}
# Each stage halves the image. These are its channels, and its residual units.
_DARKNET_STAGES = ((64, 1), (128, 2), (256, 8), (512, 8), (1024, 4))
_C3_STAGES = ((32, 0), (64, 1), (128, 2), (256, 3), (512, 1))
_FROM_TIMM = (
    (r"^stem\.conv1", "0.0"),
    (r"^stages\.(\d)", lambda found: str(int(found[1]) + 1)),
    (r"conv_down", "0"),
    (r"conv_exp", "1.fork"),
    (r"conv_transition_b", "1.units.transition"),
    (r"conv_transition", "1.join"),
    (r"\.conv\.", ".0."),
    (r"\.bn\.", ".1."),
)


def scaled(channels: int, shape: YoloShape) -> int:
    return max(8, 8 * round(channels * shape.width / 8))


def repeats(count: int, shape: YoloShape) -> int:
    return max(1, round(count * shape.depth))


def backbone(shape: YoloShape) -> tuple[nn.ModuleList, list[int]]:
    """The stages, and the channels that leave the last three."""
    activation, darknet = shape.backbone_activation, shape.backbone != "c3"
    widths = [scaled(32, shape) if darknet else 3]
    stages = [nn.Sequential(conv(3, widths[0], activation, 3))] if darknet else []
    for index, (channels, units) in enumerate(_DARKNET_STAGES if darknet else _C3_STAGES):
        inputs, outputs = widths[-1], scaled(channels, shape)
        halving: nn.Module = conv(inputs, outputs, activation, 3 if units else 6, stride=2)
        if index == 0 and shape.light_focus:
            halving = LightFocus(inputs, outputs, activation)
        count = repeats(units, shape) + (shape.extra_pairs if index == 1 else 0)
        stages.append(nn.Sequential(halving, _body(shape, outputs, count, index == 0) if units else nn.Identity()))
        widths.append(outputs)
    return nn.ModuleList(stages), widths[-3:]


def _body(shape: YoloShape, channels: int, count: int, first: bool) -> nn.Module:
    activation, half = shape.backbone_activation, channels // 2
    if shape.c3_cd:
        # With these, RoadNetV2 comes to the paper's size and GFLOPs.
        return C3Cd(channels, layers=count + 1, growth=scaled(32, shape), activation=activation)
    inner = channels if shape.backbone == "darknet" or first else half
    units = nn.Sequential(*(Residual(inner, half, activation, shape.se) for _ in range(count)))
    if shape.backbone == "darknet":
        return units
    if shape.backbone == "cspdarknet":
        units.add_module("transition", conv(inner, inner, activation))
    return CrossStage(channels, channels, inner, activation, units)


def timm_weights(name: str) -> dict[str, Tensor]:
    return renamed_from_timm(timm.create_model(TIMM_DARKNETS[name], pretrained=True).state_dict(), name)


def renamed_from_timm(weights: dict[str, Tensor], name: str) -> dict[str, Tensor]:
    renamed = {}
    for key, tensor in weights.items():
        for pattern, replacement in _FROM_TIMM:
            key = re.sub(pattern, replacement, key)
        renamed[key.replace("blocks", "1" if name == "darknet" else "1.units")] = tensor
    # The published weights expect RGB.
    return renamed | {"0.0.0.weight": renamed["0.0.0.weight"].flip(1)}
