description: >-
  On a motorway, assertive drivers change into short gaps. Automated vehicles predict it from their sensors and open
  the gap. Set decisions.cut_in.enabled to false for the other half of the pair.
map: {kind: motorway, length_m: 2000, lanes: 3, both_directions: false}
demand:
  routes: [cut-in.rou.xml]
duration: 240
warmup: 40
sumo:
  # With sublanes a follower reacts once the other vehicle reaches its path. With --lanechange.duration it would
  # know of the change from its first instant, and there would be nothing to predict.
  args: [--lateral-resolution, "0.4"]
fleet:
  connected: 0.5
  automated: 0.5
monitor:
  enabled: false
decisions:
  cut_in:
    enabled: true
