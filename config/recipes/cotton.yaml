# Liu, Bao and Meng: YOLOv4 with squeeze-and-excitation, for cotton. docs/papers.md says where this is our reading.
arch: yolov4-se
input_size: 416
epochs: 150
batch: 16
optimiser: adam
rate: 1e-3
weight_decay: 5e-4
frozen_share: 0.333
schedule: step
drops: [0.333, 0.667]
backbone_rate: 1
ema: false
mosaic: 1
noise: 0.3
anchors: kmeans

ablation:
  yolov4: {arch: yolov4, anchors: coco}
  anchors: {arch: yolov4, anchors: kmeans}
  yolov4-se: {arch: yolov4-se, anchors: kmeans}
