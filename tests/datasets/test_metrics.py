import numpy as np
import pytest

from fod_ros import Detections
from fod_ros.datasets.metrics import score

A, B, ELSEWHERE = (0, 0, 10, 10), (20, 20, 30, 30), (50, 50, 60, 60)


def boxes(corners, scores=None, class_id=0):
    count = len(corners)
    return Detections(
        np.array(corners, float).reshape(-1, 4), np.array(scores or [1.0] * count), np.full(count, class_id)
    )


def test_a_curve_worked_by_hand():
    scores = score([boxes([A, B]), boxes([])], [boxes([A, B], [0.9, 0.7]), boxes([ELSEWHERE], [0.8])])
    # Precision is 1 at the 51 recalls up to 0.5, and 2/3 at the other 50.
    assert scores.ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert scores.precision_and_recall(0.75) == (0.5, 0.5)
    assert scores.best_confidence() == 0.7


def test_a_second_box_on_an_object_is_false():
    assert score([boxes([A])], [boxes([A, A], [0.9, 0.8])]).precision_and_recall(0.5) == (0.5, 1)


def test_a_loose_box_counts_only_at_low_overlaps():
    scores = score([boxes([A])], [boxes([(0, 0, 10, 6.2)])])
    assert (scores.ap50, scores.ap) == pytest.approx((1, 0.3))


@pytest.mark.parametrize("found", [boxes([]), boxes([A], class_id=1)])
def test_nothing_or_the_wrong_class_scores_zero(found):
    assert score([boxes([A])], [found]).ap50 == 0
