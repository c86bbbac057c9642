description: >-
  A low sun rises ahead of the eastbound traffic on a short motorway that CARLA renders. The automated vehicles carry
  CARLA's cameras and lidars, so the monitor's alert rests on frames that have lost their detail. It needs a CARLA
  server, whose world it replaces.
map: {kind: motorway, length_m: 1200, lanes: 2, speed_limit_m_s: 22.2}
demand: {vehicles: 48}
duration: 180
warmup: 120
fleet: {automated: 0.5}
events:
  - {kind: glare, start: 120, sun_azimuth_deg: 90}
carla:
  host: localhost
  world: generate
  sensors:
    - vehicles: "*"
      automated_only: true
      most: 32
      camera: {width: 320, height: 180}
      semantic_lidar: {channels: 16, lower_deg: -6}
  view: {follow: "*", overlays: true}
