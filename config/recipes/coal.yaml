# Lei, Xiao and Zhang: YOLOv3-M, for coal and gangue. docs/papers.md says where this is our reading.
arch: yolov3-m
input_size: 416
epochs: 530  # The paper stopped at 2,000 steps of 64, on 240 photos.
batch: 64
subdivisions: 16
optimiser: sgd
rate: 1e-3
momentum: 0.9
weight_decay: 5e-4
schedule: step
drops: [0.8, 0.9]
backbone_rate: 1
ema: false
mosaic: 0
tilt_degrees: 0
anchors: coco

ablation:
  yolov3: {arch: yolov3}
  yolov3-a: {arch: yolov3-a}
  yolov3-m: {arch: yolov3-m}
