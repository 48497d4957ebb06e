import numpy as np
import pytest
import torch
from torchvision.ops import box_iou

from fod_ros.perception.suppression import iou, suppress


def test_overlaps_equal_torchvisions():
    first, second = np.sort(np.random.default_rng(0).uniform(0, 50, (2, 20, 2, 2)), axis=2).reshape(2, 20, 4)
    assert iou(first, second) == pytest.approx(box_iou(torch.tensor(first), torch.tensor(second)).numpy())


def test_an_object_gets_one_class_and_the_weighted_mean_of_its_boxes():
    rows = [(0, 0, 10, 10, 0.1, 0.8), (1, 0, 11, 10, 0.4, 0.0), (50, 50, 60, 60, 0.5, 0.0), (80, 0, 90, 9, 0.2, 0.0)]
    found = suppress(np.array(rows, np.float32).T, confidence=0.5)
    assert found.class_ids.tolist() == [1, 0]
    assert found.boxes == pytest.approx(np.array([(0.2, 0, 10.2, 10), (50, 50, 60, 60)]))


def test_asking_for_fewer_boxes_gives_exactly_the_best_of_them():
    random = np.random.default_rng(0)
    corners = random.uniform(0, 300, (2, 4000))
    candidates = np.vstack((corners, corners + 60, random.random((1, 4000)) / 4)).astype(np.float32)
    every, some = suppress(candidates, 0.005), suppress(candidates, 0.005, most=100)
    assert len(every) > len(some) == 100
    assert (some.boxes == every.boxes[:100]).all()
