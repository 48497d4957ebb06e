"""How to train, with defaults that follow the size of the data's objects."""

from typing import Literal

import numpy as np
from pydantic import Field

from fod_ros.core.settings import Settings
from fod_ros.datasets.labelled import Sample
from fod_ros.perception.letterbox import GRID
from fod_ros.perception.photos import read_photo

_PHOTOS_MEASURED = 200
_LARGE_OBJECT_PX = 64
_SMALLEST_OBJECT_PX = 12
_DEFAULT_INPUT_PX = 512
_LARGEST_DEFAULT_INPUT_PX = 1280


class Recipe(Settings):
    input_size: int = Field(
        _DEFAULT_INPUT_PX, ge=64, le=4096, multiple_of=GRID, description="Long side the network sees, px."
    )
    stride: Literal[8, 16] = Field(8, description="Spacing of the head's grid, px.")
    width: int = Field(64, ge=8, le=512, description="Channels in the pyramid and the head.")
    crop: int = Field(256, ge=64, le=2048, multiple_of=GRID, description="Side of the training crops, px.")
    final_crop: int = Field(
        320, ge=64, le=2048, multiple_of=GRID, description="The same, for the last 15 % of the run."
    )
    batch: int = Field(16, ge=2, le=1024, description="Crops in a step.")
    rate: float = Field(3.5e-3, gt=0, description="AdamW's peak learning rate.")
    backbone_rate: float = Field(0.35, ge=0, description="The backbone's rate, as a share of `rate`.")
    weight_decay: float = Field(0.15, ge=0, description="AdamW's decay on convolution weights.")
    frozen_stages: int = Field(2, ge=0, le=5, description="Pretrained stages kept as they are, from the input on.")
    focal: bool = Field(True, description="Quality focal loss on classes, rather than plain BCE.")
    zoom: float = Field(1.5, ge=1, description="Crops are scaled up or down by at most this factor.")
    mosaic: float = Field(0.4, ge=0, le=1, description="Share of crops tiled from four photos.")
    mixup: float = Field(0.25, ge=0, le=1, description="Share of crops blended with another, until the last 15 %.")
    drop_path: float = Field(0.1, ge=0, lt=1, description="Chance that the deepest residual block is skipped.")
    pretrained: bool = Field(True, description="Start from ImageNet weights, fetched from huggingface.co once.")


def recipe_for(samples: list[Sample]) -> Recipe:
    labelled = [sample for sample in samples if len(sample.boxes)]
    shares, long_sides = [], []
    for sample in labelled[:: max(1, len(labelled) // _PHOTOS_MEASURED)]:
        photo = read_photo(sample.photo)
        boxes = sample.pixel_boxes(photo)
        long_sides.append(max(photo.shape))
        shares.extend(np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1)) / long_sides[-1])
    small, median = np.percentile(shares, (10, 50))

    def input_near(wanted: float) -> int:
        """Photos are never enlarged."""
        return max(64, round(min(wanted, float(np.median(long_sides)), _LARGEST_DEFAULT_INPUT_PX) / GRID) * GRID)

    side = input_near(max(_DEFAULT_INPUT_PX, _SMALLEST_OBJECT_PX / small))
    if median * side <= _LARGE_OBJECT_PX:
        return Recipe(input_size=side, crop=min(256, side), final_crop=min(320, side))
    # Large objects need the whole photo in view, and come few to a photo, so the backbone overfits quickly.
    side = input_near(max(384, _SMALLEST_OBJECT_PX / small))
    gentle = Recipe(stride=16, width=128, backbone_rate=0.1, frozen_stages=3, focal=False)
    return gentle.model_copy(update={"input_size": side, "crop": min(320, side), "final_crop": min(384, side)})
