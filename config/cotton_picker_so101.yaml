# The cotton picker with the five-joint SO-101, which reaches only the near edge of a row. The URDF is yours to bring:
#   fod sim cotton_picker --config cotton_picker_so101 --set arm.urdf=path/to/so101_new_calib.urdf

arm:
  urdf: so101_new_calib.urdf
  mount: {xyz: [0, 0.15, 0.50], rpy: [0, 0, 1.570796]}
  tip: gripper_frame_link
  home: [0, -0.9, 0.9, 0, 0]
  link_radius: 0.025

picker:
  workspace: {low: [-0.13, 0.46, 0.57], high: [0.13, 0.55, 0.70]}
  standoff: 0.03

platform:
  row_length: 2.0

sim:
  row: {start: 0.12, distance: [0.4, 0.46], height: [0.58, 0.69]}
