"""Trains YOLO26n for a time, in the peer's environment, and writes its boxes on `val` for training_speed.py."""

import json
import sys
import time
from pathlib import Path

import torch
from ultralytics import YOLO


def main() -> None:
    data, minutes, folder = Path(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3])
    model, clock = YOLO("yolo26n.yaml"), {}

    def begin(_: object) -> None:
        torch.set_num_threads(1)
        clock["start"] = time.process_time()

    model.add_callback("on_train_start", begin)
    model.add_callback("on_train_batch_end", lambda _: clock.update(end=time.process_time()))
    # All in the peer's favour: the photos' own size, no validation on the way, and an update for every batch.
    favours = {"imgsz": 512, "val": False, "cache": "ram", "nbs": 16, "plots": False}
    own = model.train(data=data, time=minutes / 60, device="cpu", workers=0, project=folder, name="peer", **favours)
    found = {
        Path(each.path).name: each.boxes.data.tolist()
        for each in model.predict(model.trainer.data["val"], imgsz=512, conf=0.001, verbose=False, stream=True)
    }
    result = {"cpu_minutes": (clock["end"] - clock["start"]) / 60, "own_ap50": own.box.map50, "found": found}
    (folder / "peer.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
