# The cotton picker with a UR5 and a 0.25 m nozzle. The URDF is yours to bring:
#   fod sim cotton_picker --config cotton_picker_ur5 --set arm.urdf=path/to/ur5_robot.urdf

arm:
  urdf: ur5_robot.urdf
  mount: {xyz: [0, -0.12, 0.40], rpy: [0, 0, 1.570796]}
  tip: tool0
  tool_offset: [0, 0, 0.25]
  home: [-0.4, -2.2, 2.3, -0.1, 1.17, 0]

picker:
  workspace: {low: [-0.33, 0.44, 0.45], high: [0.22, 0.88, 0.85]}

sim:
  row: {distance: [0.4, 0.78]}
