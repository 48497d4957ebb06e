import numpy as np
import pytest

from fod_ros import Detections
from fod_ros.datasets.metrics import rates, score
from fod_ros.datasets.mistakes import confusion, worst_photos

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
    assert (scores.at(0.75)["precision"], scores.at(0.75)["recall"]) == (0.5, 0.5)
    assert scores.at(scores.best_confidence())["recall"] == 1


def test_a_second_box_on_an_object_is_false():
    figures = score([boxes([A])], [boxes([A, A], [0.9, 0.8])]).at(0.5)
    assert (figures["precision"], figures["recall"]) == (0.5, 1)


def test_a_loose_box_counts_only_at_low_overlaps():
    scores = score([boxes([A])], [boxes([(0, 0, 10, 6.2)])])
    assert (scores.ap50, scores.ap) == pytest.approx((1, 0.3))


@pytest.mark.parametrize("found", [boxes([]), boxes([A], class_id=1)])
def test_nothing_or_the_wrong_class_scores_zero(found):
    assert score([boxes([A])], [found]).ap50 == 0


def test_the_road_crews_rates_are_the_papers():
    figures = rates(objects=818, detections=297, right=259)
    assert [round(100 * figures[key], 1) for key in ("a_rate", "f_rate", "m_rate", "miss_rate")] == [
        87.2,
        12.8,
        63.7,
        68.3,
    ]


def test_results_are_given_by_size_and_by_class():
    large = (0, 0, 200, 200)
    scores = score([boxes([A]), boxes([large], class_id=2)], [boxes([]), boxes([large], class_id=2)])
    assert {size: each["ap50"] for size, each in scores.by_size().items()} == {"small": 0, "medium": None, "large": 1}
    assert {name: each["ap50"] for name, each in scores.by_class("abc").items()} == {"a": 0, "c": 1}


def test_confusions_and_the_worst_photos_are_found():
    truths = [boxes([A]), boxes([A, B]), boxes([])]
    found = [boxes([A, B], [0.9, 0.1]), boxes([A], class_id=1), boxes([ELSEWHERE], [0.6])]
    assert confusion(score(truths, found), 0.5, classes=2).tolist() == [[1, 1, 1], [0, 0, 0], [1, 0, 0]]
    worst = worst_photos(score(truths, found), 0.5, count=5)
    assert [(each.index, len(each.missed), len(each.false)) for each in worst] == [(1, 2, 1), (2, 0, 1)]
