description: An automated fleet in a town, with frequent faults, noisy self-tests and a patch of ice.
map: {kind: grid, size_m: 1600, block_m: 400, lanes: 2, speed_limit_m_s: 16.7}
demand: {vehicles: 60}
duration: 700
step: 0.5
fleet: {automated: 1.0}
radio: {model: simple}
monitor: {enabled: false}
record: {trajectory_period_s: null}
decisions:
  # So that every detour is the choice of the method under test.
  rerouting: {enabled: false}
faults:
  help_after_s: 120
  self_test_noise: 0.25
  gauge_noise: 0.2
  glitches_per_hour: 2
events:
  - {kind: brake_fault, share: 0.08, within_s: 100, end: 500}
  - {kind: steering_fault, share: 0.08, within_s: 100, end: 500}
  - {kind: energy_loss, share: 0.08, within_s: 60, end: 500}
  - {kind: sensor_fault, share: 0.08, strength: 0.6, start: 100, end: 400}
  - {kind: ice, start: 100, end: 400, place: {x: 800, y: 800, radius_m: 150}}
