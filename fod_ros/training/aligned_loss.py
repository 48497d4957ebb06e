"""Task-aligned assignment (Feng et al., TOOD, 2021), with a GIoU box loss and IoU-aware class targets."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss

_CELLS_PER_OBJECT = 9
_BOX_WEIGHT = 2.5


def assign(boxes: Tensor, scores: Tensor, centres: Tensor, truth: Tensor, stride: int) -> tuple[Tensor, Tensor, Tensor]:
    """For one photo: the cells that answer for an object, that object's row in `truth`, and their target score.

    `truth` has a row per object: four corners and a class.
    """
    # An object smaller than a cell would hold no cell's centre, and so never be learnt.
    middle = (truth[:, :2] + truth[:, 2:4]) / 2
    half = ((truth[:, 2:4] - truth[:, :2]) / 2).clamp(min=stride * 0.51)
    inside = ((centres[None] - middle[:, :, None]).abs() < half[:, :, None]).all(dim=1)
    overlap = box_iou(truth[:, :4], boxes.T).clamp(min=1e-3) * inside
    alignment = scores[truth[:, 4].long()].sqrt() * overlap**4
    best = alignment.topk(min(_CELLS_PER_OBJECT, alignment.shape[1]), dim=1).indices
    chosen = torch.zeros_like(inside).scatter_(1, best, True) & inside
    cells = chosen.any(dim=0).nonzero()[:, 0]
    owners = (overlap * chosen)[:, cells].argmax(dim=0)
    owned = torch.zeros_like(chosen)
    owned[owners, cells] = True
    scale = (overlap * owned).amax(dim=1) / (alignment * owned).amax(dim=1).clamp(min=1e-20)
    return cells, owners, alignment[owners, cells] * scale[owners]


def aligned_loss(
    boxes: Tensor, logits: Tensor, centres: Tensor, truths: list[Tensor], stride: int, focal: bool
) -> Tensor:
    scores = logits.detach().sigmoid()
    targets = torch.zeros_like(scores)
    matches = [boxes.new_zeros((0, 7))]
    for photo, truth in enumerate(truths):
        if len(truth):
            cells, owners, quality = assign(boxes[photo].detach(), scores[photo], centres, truth, stride)
            targets[photo, truth[owners, 4].long(), cells] = quality
            matches.append(torch.column_stack((torch.full_like(cells, photo), cells, quality, truth[owners, :4])))
    matched = torch.cat(matches)
    predicted = boxes[matched[:, 0].long(), :, matched[:, 1].long()]
    box_loss = (generalized_box_iou_loss(predicted, matched[:, 3:]) * matched[:, 2]).sum()
    class_loss = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    if focal:
        class_loss = 2 * class_loss * (logits.sigmoid() - targets).square()
    total: Tensor = (class_loss.sum() + _BOX_WEIGHT * box_loss) / targets.sum().clamp(min=1)
    return total
