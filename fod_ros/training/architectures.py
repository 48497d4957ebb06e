"""Each architecture, as the switches that it sets. Listing them needs no torch."""

from dataclasses import dataclass
from typing import Any

from fod_ros.core.errors import InputError, choices


@dataclass(frozen=True)
class Architecture:
    """`parameters` is at full size with two classes. A test holds it to the network that the switches build."""

    switches: dict[str, Any]
    parameters: int


_YOLOV3 = {"backbone": "darknet", "neck": "fpn", "head": "yolov3", "box_loss": "squared"}
_YOLOV3_A = _YOLOV3 | {"extra_pairs": 2}
_YOLOV4 = {
    "backbone": "cspdarknet",
    "backbone_activation": "mish",
    "pooling": "spp",
    "neck": "pan",
    "head": "yolov4",
    "box_loss": "ciou",
}
_YOLOV5S = {
    "backbone": "c3",
    "backbone_activation": "silu",
    "activation": "silu",
    "pooling": "sppf",
    "neck": "c3_pan",
    "head": "yolov5",
    "box_loss": "ciou",
}
_ROADNETV2 = _YOLOV5S | {
    "light_focus": True,
    "c3_cd": True,
    "neck": "plain_pan",
    "coord_conv": True,
    "box_loss": "alpha_ciou",
    "head_weights": (4, 1, 0.4),
}

ARCHITECTURES = {
    "fodnet": Architecture({}, 1_176_806),
    "yolov3": Architecture(_YOLOV3, 61_529_119),
    "yolov3-a": Architecture(_YOLOV3_A, 61_693_727),
    "yolov3-m": Architecture(_YOLOV3_A | {"box_loss": "fs_fl"}, 61_693_727),
    "yolov4": Architecture(_YOLOV4, 63_943_071),
    "yolov4-se": Architecture(_YOLOV4 | {"se": True}, 64_163_243),
    "yolov4-sppf": Architecture(
        _YOLOV4 | {"pooling": "sppf", "activation": "silu", "anchors": "keep_large"}, 63_943_071
    ),
    "yolov5s": Architecture(_YOLOV5S, 7_025_023),
    "roadnetv2": Architecture(_ROADNETV2, 4_597_795),
}


def switches_of(name: Any) -> dict[str, Any]:
    if not isinstance(name, str) or name not in ARCHITECTURES:
        raise InputError(f"There is no architecture '{name}'. {choices(str(name), ARCHITECTURES)}")
    return {"arch": name, **ARCHITECTURES[name].switches}
