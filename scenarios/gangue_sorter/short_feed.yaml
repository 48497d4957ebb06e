cell: gangue_sorter
about: The default belt for three seconds, with its stop, its restart and the encoder's wrap.
worlds: mujoco
set:
  sim.feed: {seconds: 3}
limits:
  gangue_removed: {min: 0.97}
  coal_lost: {max: 0.01}
  gangue_removed_by_count: {min: 0.9}
  decided_twice: {max: 0}
  pulses_on_time: {min: 0.99}
