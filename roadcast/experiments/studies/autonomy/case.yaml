description: The CLoAS paper's case. A road-side unit at C warns John of an object that crosses the road at D.
map: {kind: motorway, length_m: 4200, lanes: 2, speed_limit_m_s: 13.9, both_directions: false}
demand: {routes: [case.rou.xml]}
duration: 330
fleet: {automated: 1.0, level4: 1.0}
monitor: {enabled: false}
roadside:
  units: [{edge: eastbound, from_m: 1500}]
radio:
  warnings: {hop_limit: 1}
decisions:
  autonomy:
    weight_spread: 0
    # As in the paper, the warning has its full weight at once, kilometres ahead.
    full_weight_s: 300
apps:
  - use: roadcast.experiments.notices:RoadsideNotice
    settings: {cause: object_on_road, danger: 0.75, place: {edge: eastbound, from_m: 3500, to_m: 3550}, radius_m: 3000}
