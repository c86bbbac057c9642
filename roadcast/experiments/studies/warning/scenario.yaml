name: warning
description: Low sun on the last part of a motorway, where a lorry with a radio has stopped.
map: {kind: motorway, length_m: 3000, lanes: 2, both_directions: false}
demand: {vehicles: 60}
duration: 300
warmup: 120
fleet: {automated: 0.5}
roadside: {count: 4}
record: {trajectory_period_s: null}
events:
  - kind: glare
    start: 120
    place: {edge: eastbound, from_m: 1700, to_m: 2700}
  - kind: stopped_vehicle
    start: 120
    place: {edge: eastbound, from_m: 2300}
    connected: true
