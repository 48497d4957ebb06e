cell: cotton_picker
about: A keep-out lies across the top of the workspace. The bolls under it are picked, and the arm stays out.
seeds: [1]
set:
  platform.row_length: 0.8
  sim.perception: truth
  arm.keep_out:
    - {low: [-3, -3, -1], high: [3, 3, 0.26]}
    - {low: [0.36, 0.03, 0], high: [0.48, 0.12, 0.70]}
    - {low: [-1, 0.55, 0.76], high: [1, 1.2, 0.90]}
limits:
  picked_bolls: {min: 2}
