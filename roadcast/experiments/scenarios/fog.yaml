description: >-
  A fog bank lies on a motorway for four minutes. Automated vehicles leave their domain and hand over, all drivers
  slow down, and once the monitor has noticed, those behind hand over before they reach it.
map: {kind: motorway, length_m: 5000, lanes: 3, both_directions: false}
demand: {vehicles: 120}
duration: 660
warmup: 300
events:
  - kind: fog
    start: 300
    end: 540
    visibility_m: 70
    place: {edge: eastbound, from_m: 2500, to_m: 3700}
