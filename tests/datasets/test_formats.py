"""Each format as its tool writes it. Every set here has one box, from (40, 15) to (60, 35) of a 100x50 photo."""

import json

import numpy as np
import pytest
from PIL import Image

from fod_ros import InputError
from fod_ros.datasets.reading import open_dataset, read_dataset
from fod_ros.perception.photos import photo_size, read_photo

YOLO_LINE = "1 0.5 0.5 0.2 0.4\r\n"


def voc(name="矸石", size=(100, 50), box=(40, 15, 60, 35), filename="old name.jpg"):
    corners = "".join(
        f"<{key}>{value}</{key}>" for key, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    return (
        f'<annotation verified="yes">\r\n<filename>{filename}</filename><path>D:\\数据\\{filename}</path>\r\n'
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>\r\n"
        f"<object><name>{name}</name><difficult>0</difficult><bndbox>{corners}</bndbox></object>\r\n</annotation>"
    )


def coco(**changes):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "upload\\照片.JPG", "width": 100, "height": 50}],
            "categories": [
                {"id": 0, "name": "all", "supercategory": "none"},
                {"id": 90, "name": "矸石", "supercategory": "all"},
            ],
            "annotations": [{"id": 1, "image_id": 7, "category_id": 90, "bbox": [40, 15, 20, 20], **changes}],
        }
    )


@pytest.fixture
def tree(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                Image.new("RGB", (100, 50)).save(tmp_path / name, "JPEG")
            else:
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path

    return write


DARKNET = {
    "data/obj.data": "classes= 2\r\ntrain  = data/train.txt\r\nvalid  = data/train.txt\r\nnames = data/obj.names\r\n",
    "data/obj.names": "煤\r\n矸石\r\n",
    "data/train.txt": "C:\\Yolo_mark\\x64\\Release\\data/img/照片.JPG\r\n",
    "data/img/照片.JPG": None,
    "data/img/照片.txt": YOLO_LINE,
}
DEVKIT = {"JPEGImages/a.jpg": None, "SegmentationClass/a.png": None, "Annotations/a.xml": voc(filename="a.jpg")}
LAYOUTS = {
    "LabelImg": ({"照片.JPG": None, "照片.xml": voc()}, "", "all"),
    "LabelImg, with no size": (
        {"a.jpg": None, "a.xml": "\ufeff" + voc(size=(0, 0), box=(60.0, 35, 40, 15))},
        "",
        "all",
    ),
    "LabelImg, since shrunk": ({"a.jpg": None, "a.xml": voc(size=(200, 100), box=(80, 30, 120, 70))}, "", "all"),
    "XML declared as GBK": (
        {"a.jpg": None, "a.xml": ('<?xml version="1.0" encoding="GBK"?>' + voc()).encode("gbk")},
        "",
        "all",
    ),
    "VOC devkit": ({**DEVKIT, "ImageSets/Main/val.txt": "a\n", "ImageSets/Main/dog_val.txt": "a -1\n"}, "", "val"),
    "VOC, by its Annotations": (DEVKIT, "Annotations", "all"),
    "VOC in split folders": ({"验证集/a.jpg": None, "验证集/a.xml": voc()}, "", "val"),
    "LabelImg as YOLO": ({"a.jpg": None, "a.txt": YOLO_LINE, "classes.txt": "煤\n矸石\n"}, "", "all"),
    "YOLO outlines": ({"a.jpg": None, "a.txt": "1 .4 .3 .6 .3 .5 .7", "classes.txt": "煤\n矸石\n"}, "", "all"),
    "LabelImg, saving elsewhere": (
        {"图/a.jpg": None, "标/a.txt": YOLO_LINE, "标/classes.txt": "煤\n矸石", "x.yaml": "a: 1"},
        "",
        "all",
    ),
    "CVAT's lists": ({**DEVKIT, "ImageSets/Main/Validation.txt": "a", "ImageSets/Main/trainval.txt": "a"}, "", "val"),
    "a day called test": ({"belt_test_3/a.jpg": None, "belt_test_3/a.xml": voc()}, "", "all"),
    "COCO, also unsplit": ({"照片.JPG": None, "val.json": coco(), "annotations.json": coco()}, "", "val"),
    "Yolo_mark": (DARKNET, "data", "all"),
    "Yolo_mark's list": (DARKNET, "data/train.txt", "all"),
    "COCO": ({"val2017/照片.JPG": None, "annotations/instances_val2017.json": coco()}, "", "val"),
    "COCO, by its file": ({"img/照片.JPG": None, "annotations/a.json": coco()}, "annotations/a.json", "all"),
    "Roboflow's COCO": ({"valid/照片.JPG": None, "valid/_annotations.coco.json": coco()}, "", "val"),
}


@pytest.mark.parametrize(("files", "path", "split"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_format_is_recognised_from_the_path(tree, files, path, split):
    dataset = read_dataset(tree(files) / path)
    ((name, (sample,)),) = dataset.splits.items()
    assert (name, dataset.classes[sample.class_ids[0]]) == (split, "矸石")
    assert sample.boxes == pytest.approx(np.array([[0.4, 0.3, 0.6, 0.7]]))
    assert "all" not in dataset.classes


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_boxes_stay_on_their_object_whether_or_not_the_tool_obeyed_exif(tmp_path, turn, suffix):
    stored, exif, photo = Image.new("RGB", (100, 50)), Image.Exif(), tmp_path / f"a{suffix}"
    stored.paste("white", (8, 8, 40, 24))
    exif[0x0112] = turn
    stored.save(photo, exif=exif)
    upright = read_photo(photo)
    assert photo_size(photo) == upright.shape[1::-1]
    rows, columns = np.nonzero(upright[..., 0] > 128)
    seen = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    for size, box in [(upright.shape[1::-1], seen), *[((100, 50), (8, 8, 40, 24))] * (turn > 4)]:
        (tmp_path / "a.xml").write_text(voc(size=size, box=box), encoding="utf-8")
        assert read_dataset(tmp_path).samples[0].pixel_boxes(upright)[0] == pytest.approx(seen, abs=0.01)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.jpg": None, "a.xml": voc(box=(1, 2, "x", 4))}, r"a\.xml, line 4: an <object>"),
        ({"a.jpg": None, "a.xml": voc()[:-9]}, r"a\.xml, line 5: this is not well-formed"),
        ({"a.jpg": None, "a.xml": voc().encode("gbk")}, "UTF-8"),
        ({"a.jpg": None, "a.xml": voc(size=(100, 100))}, "100x100, but a.jpg is 100x50"),
        ({"a.jpg": None, "b.xml": voc()}, "no photo named b"),
        ({"a.jpg": None, "a.png": None, "a.xml": voc()}, "could be"),
        ({"a.jpg": None, "a.xml": voc(), "a.txt": YOLO_LINE, "classes.txt": "x"}, "both VOC"),
        ({"a.jpg": None, "a.txt": YOLO_LINE, "classes.txt": "煤\n矸石".encode("gbk")}, "not UTF-8"),
        ({"a.jpg": None, "a.xml": voc(), "b.jpg": None, "b.txt": YOLO_LINE, "classes.txt": "x"}, "both VOC"),
        ({"images/val/a.jpg": None, "data.yaml": "val: val/images\nnames: [x]"}, "no photos"),
        ({"train/照片.JPG": None, "train.json": coco(), "val.json": coco()}, "labelled twice"),
        ({"\udcd5\udcd5.jpg": None, "classes.txt": "x"}, "convmv"),
        ({"a.jpg": None, "a.txt": YOLO_LINE}, "classes.txt"),
        ({**DARKNET, "data/train.txt": "\ndata/img/gone.jpg"}, r"train\.txt, line 2: there is no photo"),
        ({"照片.JPG": None, "a.json": coco(category_id=3)}, "annotation 1 has an unlisted"),
        ({"照片.JPG": None, "a.json": coco(bbox=[1, 2, 3])}, "annotations.0.bbox"),
        ({"照片.JPG": None, "a.json": coco()[:-5]}, "line 1"),
        ({"照片.JPG": None, "a.json": '{"shapes": []}'}, "not COCO"),
    ],
)
def test_what_is_broken_or_ambiguous_is_named(tree, files, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(tree(files) / ("data" if "data/obj.data" in files else ""))


def test_namesakes_in_different_splits_keep_their_own_labels(tree):
    files = {f"images/{split}/1.jpg": None for split in ("train", "val")}
    dataset = read_dataset(
        tree({**files, "xml/train/1.xml": voc("a"), "xml/val/1.xml": voc("b"), "images/val/2.jpg": None})
    )
    assert {split: [s.class_ids.tolist() for s in samples] for split, samples in dataset.splits.items()} == {
        "train": [[0]],
        "val": [[1], []],
    }


def test_mended_labels_are_noted_by_line(tree):
    lines = YOLO_LINE * 2 + "0 0.99 0.5 0.2 0.2\n0 0.5 0.5 0 0.1"
    problems = open_dataset(tree({"a.jpg": None, "a.txt": lines, "classes.txt": "煤\n矸石"})).problems
    assert [(problem.line, problem.fatal) for problem in problems] == [(2, False), (3, False), (4, False)]


def test_each_folder_is_read_by_its_own_list_and_unused_classes_bind_no_model(tree):
    files = {"1/a.jpg": None, "1/a.txt": YOLO_LINE, "1/classes.txt": "dog\ncoal"}
    dataset = read_dataset(tree({**files, "2/a.jpg": None, "2/a.txt": YOLO_LINE, "2/classes.txt": "cat\nrock"}))
    assert [sample.class_ids[0] for sample in dataset.relabelled(("rock", "coal")).samples] == [1, 0]
