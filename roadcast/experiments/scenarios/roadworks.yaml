description: >-
  Road works close a lane in a town, and a road-side unit announces them. Vehicles whose route leads there take
  a detour if it is short enough, or else hand over to the driver until they are past.
map: {kind: grid, size_m: 1200, block_m: 300}
demand: {vehicles: 150}
duration: 480
warmup: 60
events:
  - kind: road_works
    start: 60
    end: 360
    speed_limit: 8.3
    place: &works {edge: B2C2, from_m: 80, to_m: 220}
apps:
  - use: roadcast.experiments.notices:RoadsideNotice
    settings: {cause: road_works, start: 60, end: 360, place: *works}
