# Zhu, Li, Zhang and Luo: RoadNetV2, for debris on highways. docs/papers.md says where this is our reading.
arch: roadnetv2
input_size: 640
epochs: 200
batch: 16
optimiser: sgd
rate: 0.01
momentum: 0.937
weight_decay: 5e-4
schedule: cosine
warm_up: 0.2
warm_up_steps: 3000
warm_up_momentum: 0.8
ema: true
tilt_degrees: 0
paste: 0.25  # The paper added 500 pasted scenes to 1,533 photos.
paste_region: [0.3, 0.6, 0.7, 0.92]
anchors: [[11, 6], [17, 7], [15, 11], [25, 10], [27, 18], [39, 15], [46, 29], [73, 47], [107, 72]]

ablation:
  yolov5s: {arch: yolov5s, paste: 0}
  synthesis: {arch: yolov5s}
  light-focus: {arch: yolov5s, light_focus: true}
  c3-cd: {arch: yolov5s, light_focus: true, c3_cd: true}
  coordconv: {arch: yolov5s, light_focus: true, c3_cd: true, neck: plain_pan, coord_conv: true}
  roadnetv2: {arch: roadnetv2}
