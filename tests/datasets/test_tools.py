import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from faster_coco_eval import COCO
from hypothesis import given
from hypothesis import strategies as st
from shapes import write_shapes

from fod_ros.datasets.anchors import choose_anchors
from fod_ros.datasets.labelled import Sample
from fod_ros.datasets.likeness import near_duplicates, thumbnails
from fod_ros.datasets.reading import read_dataset
from fod_ros.datasets.splitting import split_samples
from fod_ros.datasets.synthesis import paste
from fod_ros.perception.photos import read_photo


def scene(seed):
    return cv2.resize(np.random.default_rng(seed).integers(30, 220, (6, 8, 3), np.uint8), (320, 240))


def saved(path, image, box=(0.1, 0.2, 0.3, 0.5), class_id=0):
    cv2.imwrite(str(path), image)
    return Sample(path, np.array([box]), np.array([class_id]))


def test_copies_are_found_though_resized_brightened_shifted_or_mirrored(tmp_path):
    samples = [saved(tmp_path / f"{seed}.png", scene(seed)) for seed in range(30)]
    samples += [
        saved(tmp_path / "small.jpg", cv2.resize(scene(0), (160, 120)), box=(0.7, 0.7, 0.9, 0.9)),
        saved(tmp_path / "bright.jpg", cv2.convertScaleAbs(scene(1), alpha=1.1, beta=10)),
        saved(tmp_path / "next.jpg", scene(2)[4:, 6:]),
        saved(tmp_path / "mirror.jpg", scene(3)[:, ::-1], box=(0.7, 0.2, 0.9, 0.5)),
    ]
    assert near_duplicates(samples, thumbnails(samples)[0]) == [(0, 30), (1, 31), (2, 32), (3, 33)]


def test_a_fixed_camera_does_not_make_different_objects_duplicates(tmp_path):
    samples = []
    for x in range(0, 300, 30):
        image = cv2.rectangle(scene(0), (x, 100), (x + 16, 116), (255, 255, 255), -1)
        samples.append(saved(tmp_path / f"{x}.png", image, np.divide((x, 100, x + 16, 116), (320, 240, 320, 240))))
    assert near_duplicates(samples, thumbnails(samples)[0]) == []


@pytest.mark.parametrize("seed", range(3))
def test_a_split_keeps_copies_together_and_shares_out_a_rare_class(tmp_path, seed):
    samples = [
        saved(tmp_path / f"{n}_{copy}.png", scene(n), class_id=int(n < 5)) for n in range(40) for copy in range(2)
    ]
    splits = split_samples(samples, {"train": 0.6, "val": 0.2, "test": 0.2}, seed)[0]
    assert {name: len(each) for name, each in splits.items()} == {"train": 48, "val": 16, "test": 16}
    assert sum(len({sample.photo.stem[:-2] for sample in each}) for each in splits.values()) == 40
    assert [sum(sample.class_ids[0] for sample in each) for each in splits.values()] == [6, 2, 2]


def test_kmeans_finds_planted_sizes_and_the_large_ones_can_stay_cocos():
    planted = np.array([(6, 6), (12, 6), (8, 20), (20, 20), (50, 14), (20, 60), (50, 50), (120, 40), (130, 130)])
    sizes = np.repeat(planted, 60, axis=0) * np.random.default_rng(1).uniform(0.95, 1.05, (540, 2))
    assert choose_anchors("kmeans", sizes, 416) == pytest.approx(planted, rel=0.03)
    assert choose_anchors("keep_large", sizes, 416) == pytest.approx(
        np.vstack((planted[:6], [(116, 90), (156, 198), (373, 326)])), rel=0.03
    )


@given(st.integers(0, 10**6), st.integers(8, 40), st.integers(8, 40))
def test_a_pasted_object_lies_in_its_box_and_its_box_in_the_region(seed, width, height):
    canvas, piece = np.zeros((200, 300, 3), np.uint8), np.full((height, width, 4), 255, np.uint8)
    box = paste(canvas, piece, (0.5, 0.25, 0.9, 0.75), np.empty((0, 4)), np.random.default_rng(seed))
    x, y, across, down = cv2.boundingRect(canvas[..., 0])
    assert box == pytest.approx((x, y, x + across, y + down))
    assert (box[:2] >= (150, 50)).all()
    assert (box[2:] <= (270, 150)).all()


def test_two_bursts_of_one_scene_are_linked(tmp_path):
    samples = [saved(tmp_path / f"{n}.png", scene(0)[:, 3 * (n // 20) :] + np.uint8(n % 20)) for n in range(40)]
    assert any(first < 20 <= second for first, second in near_duplicates(samples, thumbnails(samples)[0]))


def test_photos_that_are_all_alike_are_cut_into_runs_and_added_ones_move_few(tmp_path):
    splits, was_cut = split_samples(
        [saved(tmp_path / f"{n}.png", scene(0)) for n in range(40)], {"train": 0.8, "val": 0.2}, 0
    )
    assert (len(splits["val"]), was_cut) == (8, True)
    samples = [saved(tmp_path / f"{n}.png", scene(n)) for n in range(41)]
    before, after = (
        {s.photo for s in split_samples(some, {"train": 0.8, "val": 0.2}, 0)[0]["val"]}
        for some in (samples[1:], samples)
    )
    assert len(before & after) >= 7


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_labels_survive_conversion_through_every_format_and_the_source_is_untouched(fod, tmp_path):
    source = write_shapes(tmp_path / "形状", [("train", 5), ("val", 3)], names=("圆 & <b>", "方块"))
    before, expected = contents(source), read_dataset(source)
    for origin, kind in (("形状", "voc"), ("voc", "coco"), ("coco", "yolo")):
        assert fod("data", "convert", origin, "--to", kind, "--out", kind)["splits"] == {"train": 5, "val": 3}
    assert len(COCO(str(tmp_path / "coco/annotations/instances_val.json")).anns) == 6
    final = read_dataset(tmp_path / "yolo").relabelled(expected.classes)
    originals = {sample.photo.read_bytes(): sample for sample in expected.samples}
    for sample in final.samples:
        assert sample.boxes == pytest.approx(originals[sample.photo.read_bytes()].boxes, abs=1e-4)
        assert (sample.class_ids == originals.pop(sample.photo.read_bytes()).class_ids).all()
    assert not originals
    assert "nothing is overwritten" in fod("data", "split", "voc", "--out", "形状", status=2)["error"]
    assert contents(source) == before


def test_check_counts_and_lists_problems_and_leaks_and_split_mends_the_leak(fod, tmp_path):
    source = write_shapes(tmp_path / "set", [("train", 8), ("val", 3)], names=("<script>", "$方_块$"))
    assert fod("data", "check", "set")["classes"] == {"<script>": 11, "$方_块$": 11}
    shutil.copy(source / "images/train/fod_render_0.png", source / "images/val/copy.png")
    assert len(fod("data", "check", "set", status=1)["leaks"]) == 1
    fod("data", "split", "set", "--out", "new", "--val", 0.3)
    assert fod("data", "check", "new")["images"] == 12

    (source / "images/val/cut.jpg").write_bytes(b"\xff\xd8")
    (source / "labels/val/copy.txt").write_text("\n5 0.5 0.5 0.1 0.1")
    result = fod("data", "check", "set", status=1)
    assert (result["images"], result["boxes"]) == (13, 22)
    errors = [(Path(each["file"]).name, each["line"]) for each in result["problems"] if each["fatal"]]
    assert errors == [("copy.txt", 2), ("cut.jpg", None)]
    page = (tmp_path / result["report"]).read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "$方_块$" in page


def test_synth_makes_a_set_that_can_be_trained_on(fod, tmp_path):
    for folder in ("road", "cut/tyre"):
        (tmp_path / folder).mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "road/a.png"), np.zeros((200, 300, 3), np.uint8))
    cv2.imwrite(
        str(tmp_path / "cut/tyre/a.png"), cv2.circle(np.zeros((90, 90, 4), np.uint8), (30, 30), 25, (255,) * 4, -1)
    )
    command = ("data", "synth", "--backgrounds", "road", "--count", 5, "--region", 0, 0.5, 1, 1)
    assert fod(*command, "--cutouts", "cut", "--out", "made")["classes"] == ["tyre"]
    for sample in read_dataset(tmp_path / "made").samples:
        photo = read_photo(sample.photo)
        assert cv2.connectedComponents((photo[..., 0] > 90).astype(np.uint8))[0] - 1 == len(sample.boxes) > 0
        assert photo[:96].max() < 30
    assert fod(*command, "--data", "made", "--out", "again")["boxes"] >= 5
    assert len(fod("data", "anchors", "made")["anchors"]) == 9


def test_the_public_sets_have_their_stated_counts(fod, shared_data):
    assert fod("data", "check", shared_data / "powerline")["classes"] == {"nest": 235, "kite": 121, "balloon": 157}
