description: A lorry without a radio blocks a single lane, and the queue behind it warns those who approach.
map: {kind: motorway, length_m: 2000, lanes: 1, both_directions: false}
demand: {vehicles: 20}
duration: 60
events:
  - {kind: stopped_vehicle, start: 5, place: {edge: eastbound, from_m: 1500}}
apps:
  - use: queue_warning.py:QueueWarning
    share: 1.0
    settings: {approach_speed: 17}
