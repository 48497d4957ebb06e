import cv2
import numpy as np

from fod_ros import Detector

SMALL = (
    "--set",
    "pretrained=false",
    "--set",
    "batch=8",
    "--set",
    "crop=96",
    "--set",
    "final_crop=128",
    "--set",
    "mixup=0",
)


def write_shapes(folder, split, count, random):
    """Red discs and blue squares, named as renders are."""
    for kind in ("images", "labels"):
        (folder / kind / split).mkdir(parents=True)
    for number in range(count):
        image, lines = random.integers(60, 120, (96, 128, 3), np.uint8), []
        for class_id, column in enumerate(random.permutation([32, 96])):
            x, y, half = (
                int(column + random.integers(-12, 12)),
                int(random.integers(20, 76)),
                int(random.integers(10, 17)),
            )
            if class_id:
                cv2.rectangle(image, (x - half, y - half), (x + half, y + half), (230, 40, 40), -1)
            else:
                cv2.circle(image, (x, y), half, (40, 40, 230), -1)
            lines.append(f"{class_id} {x / 128} {y / 96} {half / 64} {half / 48}\n")
        cv2.imwrite(str(folder / "images" / split / f"fod_render_{number}.png"), image)
        (folder / "labels" / split / f"fod_render_{number}.txt").write_text("".join(lines))


def test_a_folder_of_photos_becomes_a_model_that_finds_its_classes(fod, tmp_path):
    random = np.random.default_rng(0)
    for split, count in (("train", 40), ("val", 10), ("test", 10)):
        write_shapes(tmp_path / "shapes", split, count, random)
    index = "train: images/train\nval: images/val\ntest: images/test\nnames: [disc, square]\n"
    (tmp_path / "shapes" / "data.yaml").write_text(index)

    trained = fod("train", "--data", "shapes", "--steps", 350, "--out", "run", "--threads", 1, *SMALL)
    scored = fod("eval", "--model", trained["model"], "--data", "shapes", "--split", "test")
    assert scored["backend"].endswith("int8")
    assert min(scored["metrics"]["ap50"], scored["metrics"]["recall"]) >= 0.85

    assert "--resume" in fod("train", "--data", "shapes", "--out", "run", status=2)["error"]
    tuned = fod("train", "--data", "shapes", "--from", "run", "--steps", 2, "--out", "tuned", "--threads", 1)
    assert tuned["ap50"]["float"] > 0.8
    fod("export", "run", "--out", "again.onnx")
    info = Detector(tmp_path / "again.onnx").info
    assert (info.classes, info.simulated_only) == (("disc", "square"), True)
