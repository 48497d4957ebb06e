"""Every setting of a training run: the network, its loss, the optimiser, the schedule and the augmentation."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from fod_ros.core.settings import Settings
from fod_ros.datasets.anchors import RULES
from fod_ros.perception.letterbox import GRID

Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[float, Field(gt=0, le=8192)]
Activation = Literal["leaky", "silu", "mish", "relu"]


def _rule_or_sizes(value: Any) -> Any:
    pairs = isinstance(value, list | tuple) and all(isinstance(p, list | tuple) and len(p) == 2 for p in value)
    if value not in RULES and not (pairs and len(value) == 9):
        raise ValueError(f"give {', '.join(RULES)}, or nine [width, height] pairs, smallest first.")
    return value


class Augmentation(Settings):
    crop: int = Field(256, ge=64, le=4096, multiple_of=GRID, description="Longest side of the training crops, px.")
    final_crop: int = Field(320, ge=64, le=4096, multiple_of=GRID, description="The same, for the last 15 %.")
    zoom: float = Field(1.5, ge=1, description="Crops are scaled up or down by at most this factor.")
    stretch: float = Field(1.15, ge=1, description="Each axis is stretched by at most this factor.")
    tilt_degrees: float = Field(12, ge=0, le=180, description="Half the crops are turned by up to this much.")
    shift: Share = Field(0.0, description="Crops may pass the photo's edge by this share of their size.")
    flip: bool = Field(True, description="Mirror half the crops left to right.")
    vertical_flip: bool = Field(False, description="Mirror half the crops top to bottom.")
    colour: Share = Field(1.0, description="Strength of the changes in tint, saturation and brightness.")
    blur: Share = Field(0.15, description="Share of photos blurred.")
    noise: Share = Field(0.1, description="Share of photos given pixel noise.")
    mosaic: Share = Field(0.4, description="Share of crops tiled from four photos.")
    mixup: Share = Field(0.25, description="Share of crops blended with another, until the last 15 %.")
    paste: Share = Field(0.0, description="Share of photos given an object cut from another.")
    paste_region: tuple[Share, Share, Share, Share] = Field(
        (0, 0, 1, 1), description="Where pasted objects go: left, top, right and bottom, as shares of the photo."
    )


class Optimisation(Settings):
    epochs: float | None = Field(None, gt=0, description="The run's length, unless --minutes or --steps gives it.")
    batch: int = Field(16, ge=1, le=1024, description="Crops in a step, over all processes.")
    subdivisions: int = Field(1, ge=1, description="A step's crops pass in this many parts, to save memory.")
    optimiser: Literal["adamw", "adam", "sgd"] = Field("adamw", description="adamw, adam or sgd.")
    rate: float = Field(3.5e-3, gt=0, description="The peak learning rate.")
    momentum: float = Field(0.9, gt=0, lt=1, description="SGD's momentum, or Adam's first beta.")
    weight_decay: float = Field(0.15, ge=0, description="Decay on convolution weights. adam and sgd want about 5e-4.")
    schedule: Literal["cosine", "step", "restarts"] = Field("cosine", description="cosine, step or restarts.")
    drops: tuple[Share, ...] = Field((0.8, 0.9), description="step: shares of the run at which the rate falls tenfold.")
    cycles: int = Field(3, ge=1, le=20, description="restarts: cosine cycles, each twice as long as the last.")
    warm_up: Share = Field(0.03, description="Share of the run over which the rate rises.")
    warm_up_steps: int | None = Field(None, ge=1, description="Warm-up ends at this step, if that is sooner.")
    warm_up_momentum: float | None = Field(None, gt=0, lt=1, description="The momentum with which warm-up starts.")
    ema: bool = Field(True, description="Export a moving average of the weights, rather than the last.")


class Transfer(Settings):
    pretrained: bool = Field(True, description="Start from ImageNet weights, fetched from huggingface.co once.")
    backbone_rate: float = Field(0.35, ge=0, description="A trained backbone's rate, as a share of `rate`.")
    frozen_stages: int = Field(2, ge=0, le=5, description="Trained stages kept as they are, from the input on.")
    frozen_share: Share = Field(0.0, description="A trained backbone is frozen whole for this share of the run.")


class Training(Augmentation, Transfer, Optimisation):
    input_size: int = Field(512, ge=64, le=4096, multiple_of=GRID, description="Long side the network sees, px.")


class FodNetShape(Settings):
    stride: Literal[8, 16] = Field(8, description="Spacing of the head's grid, px.")
    width: int = Field(64, ge=8, le=512, description="Channels in the pyramid and the head.")


class FodNetRecipe(FodNetShape, Training):
    arch: Literal["fodnet"] = Field("fodnet", description="The architecture.")
    focal: bool = Field(True, description="Quality focal loss on classes, rather than plain BCE.")
    drop_path: float = Field(0.1, ge=0, lt=1, description="Chance that the deepest residual block is skipped.")


class YoloShape(Settings):
    width: float = Field(1.0, ge=1 / 32, le=2, description="Channels, as a multiple of the full-size network's.")
    depth: float = Field(1.0, gt=0, le=3, description="Repeated blocks, as a multiple of the full-size network's.")
    backbone: Literal["darknet", "cspdarknet", "c3"] = Field("darknet", description="darknet, cspdarknet or c3.")
    light_focus: bool = Field(False, description="Light-Focus in place of the first stride-2 convolution.")
    c3_cd: bool = Field(False, description="C3_CD blocks, with CoT, in place of the backbone's residual units.")
    se: bool = Field(False, description="Squeeze-and-excitation in every residual unit of the backbone.")
    extra_pairs: int = Field(0, ge=0, le=8, description="More 1x1 and 3x3 pairs in the backbone, at stride 4.")
    pooling: Literal["none", "spp", "sppf"] = Field("none", description="none, spp or sppf.")
    neck: Literal["fpn", "pan", "c3_pan", "plain_pan"] = Field("fpn", description="fpn, pan, c3_pan or plain_pan.")
    coord_conv: bool = Field(False, description="Each of the neck's fusions starts with a CoordConv.")
    backbone_activation: Activation = Field("leaky", description="leaky, silu, mish or relu.")
    activation: Activation = Field("leaky", description="The same, for the neck and the head.")
    head: Literal["yolov3", "yolov4", "yolov5"] = Field("yolov3", description="Whose box coding and anchor matching.")


class YoloRecipe(YoloShape, Training):
    arch: str = Field(description="The architecture, which sets the defaults of these keys.")
    anchors: Annotated[str | tuple[tuple[Side, Side], ...], BeforeValidator(_rule_or_sizes)] = Field(
        "kmeans", description="kmeans, keep_large, coco, or nine [width, height] pairs in input pixels."
    )
    box_loss: Literal["squared", "fs_fl", "ciou", "alpha_ciou"] = Field(
        "squared", description="squared, fs_fl, ciou or alpha_ciou."
    )
    alpha: float = Field(2.5, ge=1, le=10, description="Alpha-CIoU's power.")
    head_weights: tuple[Side, Side, Side] = Field((1, 1, 1), description="The small, medium and large heads' losses.")
    label_smoothing: float = Field(0.0, ge=0, lt=1, description="The share of a class target spread over all classes.")


Recipe = FodNetRecipe | YoloRecipe


def shape_of(recipe: Recipe) -> dict[str, Any]:
    """The settings that two networks must share for one's weights to fit the other."""
    keys = (FodNetShape if isinstance(recipe, FodNetRecipe) else YoloShape).model_fields
    return recipe.model_dump(include={"arch", *keys})
