import struct

import cv2
import numpy as np
import pytest

from fod_ros import InputError
from fod_ros.datasets.reading import read_dataset
from fod_ros.perception.photos import read_photo


@pytest.fixture
def data(tmp_path):
    def build(labels, names="[coal, 矸石]", photo="a.jpg"):
        for folder in ("images", "labels"):
            (tmp_path / folder).mkdir(exist_ok=True)
        for name in (photo, "background.png", "._a.jpg"):
            (tmp_path / "images" / name).write_bytes(
                cv2.imencode(".jpg", np.zeros((50, 100, 3), np.uint8))[1].tobytes()
            )
        (tmp_path / "labels" / photo).with_suffix(".txt").write_bytes(labels.encode())
        (tmp_path / "data.yaml").write_text(f"val: images\nnames: {names}\n")
        return read_dataset(tmp_path, ["val"])

    return build


@pytest.mark.parametrize(
    "labels",
    ["1 0.5 0.5 0.2 0.4\n", "\ufeff1 0.5 0.5 0.2 0.4\r\n\r\n", "  1.0\t.5  5e-1 0.2 0.4 ", "1 0.5 0.5 0.2 0.4\n" * 2],
)
def test_labels_read_the_same_however_they_were_saved(data, labels):
    dataset = data(labels, photo="a.b.JPG")
    labelled, background = dataset.splits["val"]
    assert labelled.pixel_boxes(read_photo(labelled.photo)) == pytest.approx(np.array([[40, 15, 60, 35]]), abs=1e-4)
    assert dataset.classes[labelled.class_ids[0]] == "矸石"
    assert len(background.boxes) == 0


def test_a_box_past_the_edge_is_clipped(data):
    assert data("0 0.95 0.5 0.2 0.4").splits["val"][0].boxes[0] == pytest.approx([0.85, 0.3, 1, 0.7])


def test_every_bad_line_is_listed_by_file_and_number(data):
    with pytest.raises(InputError) as failure:
        data("0 0.5 0.5 0.2 0.4\n2 0.5 0.5 0.2 0.4\n0 50 25 20 20\n0 0,5 0,5 0,2 0,4\n0 nan 0.5 0.2 0.4")
    for part in ("a.txt, line 2: class 2", "line 3: the position", "line 4: expected five", "line 5"):
        assert part in str(failure.value)


def test_classes_are_matched_by_name_and_never_by_order(data):
    dataset = data("0 0.5 0.5 0.2 0.4", names="{1: coal, 0: rock}")
    assert dataset.relabelled(("coal", "rock")).splits["val"][0].class_ids.tolist() == [1]
    with pytest.raises(InputError, match="'rock' is not one of"):
        dataset.relabelled(("coal",))


def test_a_split_with_no_labels_says_where_they_belong(data):
    with pytest.raises(InputError, match=r"labels/a\.txt"):
        data("")


def test_a_photo_is_turned_upright_by_its_exif_tag(tmp_path):
    image = np.zeros((40, 80, 3), np.uint8)
    image[:, :20] = 255
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0)
    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
    (tmp_path / "turned.jpg").write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    photo = read_photo(tmp_path / "turned.jpg")
    assert photo.shape == (80, 40, 3)
    assert photo[:16].min() > 200


def test_the_cotton_photos_have_their_stated_counts(shared_data):
    samples = read_dataset(shared_data / "cotton", ["val"]).splits["val"]
    assert (len(samples), sum(len(sample.boxes) for sample in samples)) == (115, 2577)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("background.TXT", "", "rename"),
        ("background.png.txt", "", "rename"),
        ("classes.txt", "矸石\ncoal\n", "numbers"),
    ],
)
def test_labels_that_would_be_silently_misread_are_named(data, tmp_path, name, text, cause):
    data("0 0.5 0.5 0.2 0.4")
    (tmp_path / "labels" / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path, ["val"])


def test_roboflows_paths_are_understood(data, tmp_path):
    data("0 0.5 0.5 0.2 0.4")
    (tmp_path / "data.yaml").write_text("val: ../images\nnames: [coal]\n")
    assert len(read_dataset(tmp_path, ["val"]).splits["val"]) == 2
