description: >-
  Five junctions on one street: a two-way stop, a give-way, right before left, traffic lights and a slip road. Some
  drivers break the rules, and connected vehicles brake when that would end in a collision. Compare with
  --set intersections.action=none.
map: intersection/street.net.xml
demand:
  routes: [intersection/street.rou.xml]
duration: 300
radio:
  beacon_hz: 10
fleet:
  automated: 0.2
monitor:
  enabled: false
violations:
  runs: 0.08
  overlooks: 0.08
intersections:
  enabled: true
  commit:
    enabled: true
