cell: gangue_sorter
about: Flaps on a full belt, told to spare coal. With priority clean they lose about one lump of it in twelve.
worlds: mujoco
config: gangue_sorter_flaps
set:
  sim.feed: {seconds: 4}
  sim.perception: truth
  sorter.priority: yield
limits:
  coal_lost_by_count: {max: 0.02}
  gangue_removed_by_count: {min: 0.7}
