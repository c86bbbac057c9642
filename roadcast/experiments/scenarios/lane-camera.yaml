description: >-
  Low sun on a motorway. Lane cameras lose confidence, so their vehicles hand control back, and the monitor warns
  those behind.
map: {kind: motorway, length_m: 3000, lanes: 2, both_directions: false}
demand:
  vehicles: 60
duration: 240
warmup: 120
fleet:
  automated: 0.5
lane_camera:
  share: 1
monitor:
  detector:
    metrics:
      - {name: lane_confidence, cause: sensors_degraded}
events:
  - kind: glare
    start: 140
    place: {edge: eastbound, from_m: 1600, to_m: 2400}
