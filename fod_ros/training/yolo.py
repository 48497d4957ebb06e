"""The anchor-based detectors of the four papers: a backbone, a neck, and three heads of three anchors."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou

from fod_ros.training import box_losses
from fod_ros.training.backbones import backbone, timm_weights
from fod_ros.training.matching import answering_cells, suited_anchors
from fod_ros.training.necks import DarknetNeck, SlimNeck
from fod_ros.training.network import Network, cell_centres
from fod_ros.training.recipe import YoloRecipe

_STRIDES = (8, 16, 32)
# How many cells wide the range of a box's centre is, at each stride.
_CENTRE_REACH = {"yolov3": (1.0, 1.0, 1.0), "yolov4": (1.2, 1.1, 1.05), "yolov5": (2.0, 2.0, 2.0)}
_IGNORED_OVERLAP = 0.7
_IOU_LOSS_WEIGHT = 5.0


class Yolo(Network):
    classless_outputs = 5
    anchors: Tensor

    def __init__(self, recipe: YoloRecipe, classes: int, pretrained: bool = False) -> None:
        super().__init__()
        self._recipe, self._outputs = recipe, self.classless_outputs + classes
        self.register_buffer("anchors", torch.tensor(recipe.anchors, dtype=torch.float32), persistent=False)
        self.trunk, channels = backbone(recipe)
        if pretrained:
            # Extra pairs and SE blocks have no published weights.
            self.trunk.load_state_dict(timm_weights(recipe.backbone), strict=False)
        self.neck = (DarknetNeck if recipe.neck in ("fpn", "pan") else SlimNeck)(channels, recipe)
        heads = [nn.Conv2d(count, 3 * self._outputs, 1) for count in self.neck.channels]
        for head in heads:
            nn.init.normal_(head.weight, std=0.01)
            head.get_parameter("bias").data.zero_()[4 :: self._outputs] = math.log(0.005)
        self.predict = nn.ModuleList(heads)

    def grids(self, features: list[Tensor]) -> list[Tensor]:
        return [head(level) for head, level in zip(self.predict.children(), self.neck(features[-3:]), strict=True)]

    def candidates(self, grids: list[Tensor]) -> Tensor:
        levels = []
        for level, grid in enumerate(grids):
            boxes, logits = self._decode(grid, level)
            scores = logits.sigmoid()
            levels.append(torch.cat((boxes, scores[:, :, :1] * scores[:, :, 1:]), dim=2).transpose(1, 2).flatten(2))
        return torch.cat(levels, dim=2)

    def _decode(self, grid: Tensor, level: int) -> tuple[Tensor, Tensor]:
        """Corners, and the logits of objectness and then the classes. Each is batch x anchors x values x cells."""
        raw = grid.float().reshape(grid.shape[0], 3, self._outputs, -1)
        head, stride = self._recipe.head, _STRIDES[level]
        centres = cell_centres(grid, stride) + (raw[:, :, :2].sigmoid() - 0.5) * (_CENTRE_REACH[head][level] * stride)
        growth = (2 * raw[:, :, 2:4].sigmoid()).square() if head == "yolov5" else raw[:, :, 2:4].clamp(max=4.0).exp()
        halves = growth * (self.anchors[3 * level : 3 * level + 3, :, None] / 2)
        return torch.cat((centres - halves, centres + halves), dim=2), raw[:, :, 4:]

    def loss(self, grids: list[Tensor], truths: list[Tensor]) -> Tensor:
        recipe, objects = self._recipe, torch.cat(truths)
        photo_of = torch.cat([truth.new_full((len(truth),), photo) for photo, truth in enumerate(truths)]).long()
        centres, sizes = box_losses.centres_and_sizes(objects)
        suited = suited_anchors(sizes, self.anchors, recipe.head)
        total, matches = objects.new_zeros(()), 0
        for level, (grid, stride) in enumerate(zip(grids, _STRIDES, strict=True)):
            boxes, logits = self._decode(grid, level)
            rows, anchors = suited[:, 3 * level : 3 * level + 3].nonzero().T
            cells, pairs = answering_cells(centres[rows] / stride, grid.shape[3], grid.shape[2], recipe.head)
            photos, anchors, truth = photo_of[rows[pairs]], anchors[pairs], objects[rows[pairs]]
            predicted = boxes[photos, anchors, :, cells]

            presence, counted = torch.zeros_like(logits[:, :, 0]), self._background(boxes.detach(), truths)
            quality = box_losses.paired_iou(predicted.detach(), truth[:, :4]) if recipe.head == "yolov5" else 1.0
            presence[photos, anchors, cells], counted[photos, anchors, cells] = quality, 1.0
            wanted = class_targets(truth[:, 4], self._outputs - self.classless_outputs, recipe.label_smoothing)
            total = total + recipe.head_weights[level] * (
                self._box_loss(predicted, truth[:, :4], stride).sum()
                + functional.binary_cross_entropy_with_logits(logits[:, :, 0], presence, counted, reduction="sum")
                + functional.binary_cross_entropy_with_logits(
                    logits[photos, anchors, 1:, cells], wanted, reduction="sum"
                )
            )
            matches += len(cells)
        return total / max(matches, 1)

    def _background(self, boxes: Tensor, truths: list[Tensor]) -> Tensor:
        """1 where a candidate counts as background. Darknet spares those that already fit an object well."""
        counted = torch.ones_like(boxes[:, :, 0])
        for photo, truth in enumerate(truths if self._recipe.head != "yolov5" else ()):
            if len(truth):
                overlap = box_iou(truth[:, :4], boxes[photo].transpose(0, 1).flatten(1).T).amax(dim=0)
                counted[photo] = (overlap <= _IGNORED_OVERLAP).view(3, -1)
        return counted

    def _box_loss(self, predicted: Tensor, truth: Tensor, stride: int) -> Tensor:
        recipe = self._recipe
        if recipe.box_loss in ("ciou", "alpha_ciou"):
            alpha = recipe.alpha if recipe.box_loss == "alpha_ciou" else 1
            return _IOU_LOSS_WEIGHT * box_losses.alpha_ciou(predicted, truth, alpha)
        shares = (box_losses.centres_and_sizes(truth)[1] / recipe.input_size).clamp(max=1)
        weights = 2 - shares.prod(dim=1)
        if recipe.box_loss == "fs_fl":
            weights = box_losses.size_factor(shares) * box_losses.layer_factor(stride)
        loss: Tensor = weights * box_losses.squared_error(predicted, truth, stride)
        return loss


def class_targets(class_ids: Tensor, classes: int, smoothing: float) -> Tensor:
    is_own = class_ids[:, None] == torch.arange(classes, device=class_ids.device)
    return is_own * (1 - smoothing) + smoothing / classes
