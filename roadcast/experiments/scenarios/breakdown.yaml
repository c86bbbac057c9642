description: >-
  Brakes, steering and batteries fail on a motorway. Automated vehicles notice through noisy self-tests, and pull over
  or stop at once; after help has come, they drive on.
map: {kind: motorway, length_m: 5000, lanes: 3, both_directions: false}
demand: {vehicles: 70}
duration: 420
fleet: {automated: 1.0}
faults: {help_after_s: 120, self_test_noise: 0.2}
events:
  - {kind: brake_fault, share: 0.03, end: 240}
  - {kind: steering_fault, share: 0.04, weak_s: 15, end: 240}
  - {kind: energy_loss, share: 0.03, range_left_m: 3000, end: 240}
