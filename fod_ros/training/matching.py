"""Which anchors, in which cells, answer for each object: the rules of YOLOv3, v4 and v5."""

import torch
from torch import Tensor

_YOLOV4_OVERLAP = 0.213
_YOLOV5_RATIO = 4.0


def suited_anchors(sizes: Tensor, anchors: Tensor, head: str) -> Tensor:
    """objects x anchors: whether the anchor answers for the object. The best always does."""
    shared = sizes[:, None].minimum(anchors).prod(dim=2)
    overlap = shared / (sizes.prod(dim=1)[:, None] + anchors.prod(dim=1) - shared)
    suited = torch.zeros_like(overlap, dtype=torch.bool).scatter_(1, overlap.argmax(dim=1, keepdim=True), True)
    if head == "yolov4":
        return suited | (overlap > _YOLOV4_OVERLAP)
    if head == "yolov5":
        ratio = sizes[:, None] / anchors
        return suited | (ratio.maximum(1 / ratio).amax(dim=2) < _YOLOV5_RATIO)
    return suited


def answering_cells(centres: Tensor, columns: int, rows: int, head: str) -> tuple[Tensor, Tensor]:
    """For centres in cells: each answering cell's number, and the row of the centre that it answers for."""
    limit = torch.tensor((columns, rows), device=centres.device)
    cells = centres.long().minimum(limit - 1)[None]
    if head == "yolov5":
        # The nearer neighbour across and the nearer one down answer too.
        towards = torch.where(centres - cells[0] < 0.5, -1, 1)
        cells = cells + torch.tensor(((0, 0), (1, 0), (0, 1)), device=centres.device)[:, None] * towards
    inside = ((cells >= 0) & (cells < limit)).all(dim=2)
    return (cells[..., 1] * columns + cells[..., 0])[inside], inside.nonzero()[:, 1]
