"""In the peer's environment: exports YOLO models to ONNX, and writes the boxes that Ultralytics gets from each."""

import json
import os
import sys
from pathlib import Path

import cv2
import torch
from ultralytics import YOLO

EXPORTS = {
    "yolov5n": ("yolov5n", {}),
    "yolov8n": ("yolov8n", {}),
    "yolov8n_with_nms": ("yolov8n", {"nms": True}),
    "yolo11n": ("yolo11n", {}),
    "yolo11n_dynamic": ("yolo11n", {"dynamic": True}),
    "yolo26n": ("yolo26n", {}),
    "yolo26n_end_to_end": ("yolo26n", {"nms": False, "imgsz": (256, 320)}),
}


def enliven(network: torch.nn.Module, photos: list[Path]) -> None:
    """Untrained weights give every candidate one score. These give tens of boxes, in several classes."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.fill_(0.3)
            layer.bias.data.fill_(0.3)
        elif isinstance(layer, torch.nn.Conv2d) and layer.bias is not None:
            is_class = layer.out_channels == 80
            torch.nn.init.normal_(layer.weight, std=0.12 if is_class else 0.1)
            layer.bias.data.fill_(-2.8 if is_class else 2.0)
    batch = cv2.dnn.blobFromImages([cv2.imread(str(photo)) for photo in photos], 1 / 255, (320, 320), swapRB=True)
    with torch.no_grad():
        network.train()(torch.from_numpy(batch))


def main() -> None:
    folder, *photos = map(Path, sys.argv[1:])
    os.chdir(folder)
    found = {}
    for name, (architecture, options) in EXPORTS.items():
        torch.manual_seed(0)
        model = YOLO(f"{architecture}.yaml")
        enliven(model.model, photos)
        file = Path(model.export(format="onnx", simplify=False, **{"imgsz": 320, **options})).rename(f"_{name}.onnx")
        exported = YOLO(file, task="detect")
        found[file.name] = [exported.predict(photo, verbose=False)[0].boxes.data.tolist() for photo in photos]
    Path("found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main()
