# YOLOv4 with SPPF and SiLU, for objects on power lines. docs/papers.md says where this is our reading.
arch: yolov4-sppf
input_size: 416
epochs: 100
batch: 8
optimiser: adam
rate: 1e-3
weight_decay: 5e-4
schedule: restarts
cycles: 3
label_smoothing: 0.005
backbone_rate: 1
ema: false
mosaic: 0.5
tilt_degrees: 0
vertical_flip: false
anchors: keep_large

ablation:
  yolov4: {arch: yolov4, anchors: coco}
  anchors: {arch: yolov4, anchors: keep_large}
  sppf: {arch: yolov4, anchors: keep_large, pooling: sppf}
  yolov4-sppf: {arch: yolov4-sppf, anchors: keep_large}
