description: >-
  Low sun blinds the sensors on the eastbound exit of a Berlin motorway interchange, where a lorry has stopped.
  The map and its demand ship with SUMO; map data (c) OpenStreetMap contributors.
map: sumo:game/A10KW.sumocfg
step: 0.1
duration: 660
warmup: 300
sumo:
  # As shipped, the map is a game: its demand is more than the roads carry, and its two signals on the side roads
  # wait for a player. With half the demand and working signals, traffic is stationary.
  # The signals take the place of the game's own additional files: its outputs, and 17 buildings.
  args: [--scale, "0.5", --additional-files, glare-signals.add.xml]
fleet:
  automated: 0.5
events:
  - kind: glare
    start: 300
    end: 600
    place: {edge: "264308376"}
    sun_azimuth_deg: 100
  - kind: stopped_vehicle
    start: 300
    end: 600
    place: {edge: "264308376", from_m: 600}
