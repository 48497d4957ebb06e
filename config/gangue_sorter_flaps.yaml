# Eight flaps in place of the nozzles: fod sim gangue_sorter --config gangue_sorter_flaps
gates:
  kind: flaps
  count: 8
  pitch: 0.125
  open_delay_ms: 50
  close_delay_ms: 40
  min_pulse_ms: 60
