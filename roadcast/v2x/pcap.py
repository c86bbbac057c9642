"""A capture file of CAMs and DENMs: ASN.1 (UPER) in BTP-B and GeoNetworking, on Ethernet, without signatures."""

import math
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyproj

from roadcast.base.errors import MissingExtra
from roadcast.cosim.fleet import Kind
from roadcast.maps.network import Network
from roadcast.v2x.messages import Cause, Hazard
from roadcast.v2x.radio.state import MS, SECOND, Content, Net, Record

ITS_EPOCH_S = 1_072_915_200
"""1 January 2004. A capture begins then, so that its timestamps equal those inside the messages."""
_GEONETWORKING, _CAM_PORT, _DENM_PORT = 0x8947, 2001, 2002
_STATION_TYPES = {Kind.MOTOR_VEHICLE: 5, Kind.BICYCLE: 2, Kind.PERSON: 1, Kind.OTHER: 0, Kind.ROADSIDE_UNIT: 15}
_CAUSE_CODES = {
    Cause.HARD_BRAKING: (99, 1),
    Cause.STOPPED_VEHICLE: (94, 0),
    Cause.LOST_GRIP: (6, 0),
    Cause.LOW_VISIBILITY: (18, 0),
    Cause.ROAD_WORKS: (3, 0),
    Cause.OBJECT_ON_ROAD: (10, 0),
    Cause.SLOW_TRAFFIC: (1, 0),
}
"""Any other cause is sent as 99, a dangerous situation."""
_RELEVANCE = {50: "50m", 100: "100m", 200: "200m", 500: "500m", 1000: "1000m", 5000: "5km", 10_000: "10km"}
_UNPROJECTED = pyproj.Proj("+proj=tmerc +lat_0=0 +lon_0=0 +ellps=WGS84")
"""A map without a projection is laid with its origin at 0 degrees north and east."""


class Capture:
    def __init__(self, path: Path, network: Network | None, hazard_of: Callable[[int], Hazard]) -> None:
        try:
            from pycrate_asn1dir import ITS_CAM_2, ITS_DENM_3
        except ImportError as error:
            raise MissingExtra("pcap", error) from None
        self._cam, self._denm = ITS_CAM_2.CAM_PDU_Descriptions.CAM, ITS_DENM_3.DENM_PDU_Descriptions.DENM
        self._network, self._hazard_of = network, hazard_of
        self._sources: dict[int, tuple[int, Record]] = {}
        self._file = path.open("wb")
        self._file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1))

    def close(self) -> None:
        self._file.close()

    def write(self, net: Net) -> None:
        for frame in net.captures[: net.run["captures"]]:
            packet = self._beacon(net, frame) if frame["content"] == Content.CAM else self._warning(net, frame)
            ethernet = (
                b"\xff" * 6
                + _address(net.poses["pseudonym"][frame["sender"]])
                + struct.pack("!H", _GEONETWORKING)
                + packet
            )
            seconds, microseconds = divmod(int(frame["start"]), SECOND)
            self._file.write(struct.pack("<4I", ITS_EPOCH_S + seconds, microseconds, *[len(ethernet)] * 2) + ethernet)

    def _place(self, x: float, y: float) -> tuple[int, int]:
        """Latitude and longitude in tenths of a microdegree."""
        geographic = self._network is not None and self._network.is_geographic
        lon, lat = self._network.to_lon_lat(x, y) if self._network and geographic else _UNPROJECTED(x, y, inverse=True)
        return round(float(lat) * 1e7), round(float(lon) * 1e7)

    def _source(self, pseudonym: int, state: Record, time: int) -> bytes:
        """GeoNetworking's long position vector."""
        return struct.pack(
            "!H6sIiiHH",
            _STATION_TYPES[Kind(state["kind"])] << 10,
            _address(pseudonym),
            time // MS % 2**32,
            *self._place(state["x"], state["y"]),
            _centimetres(state["speed"]),
            _bearing(state["heading"]),
        )

    def _beacon(self, net: Net, frame: Record) -> bytes:
        beacon = net.beacons[frame["ref"] % len(net.beacons)]
        kind, pseudonym, sent = Kind(beacon["kind"]), int(beacon["pseudonym"]), int(beacon["sent"])
        motion = ("rsuContainerHighFrequency", {}) if kind == Kind.ROADSIDE_UNIT else _vehicle_container(beacon)
        basic = {
            "stationType": _STATION_TYPES[kind],
            "referencePosition": _position(*self._place(beacon["x"], beacon["y"])),
        }
        content = {
            "generationDeltaTime": sent // MS % 65536,
            "camParameters": {"basicContainer": basic, "highFrequencyContainer": motion},
        }
        body = self._cam.to_uper({"header": _header(2, pseudonym), "cam": content})
        return _packet(0x50, frame, 1, 1, self._source(pseudonym, beacon, sent) + bytes(4), _CAM_PORT, body)

    def _warning(self, net: Net, frame: Record) -> bytes:
        hazard, area = self._hazard_of(int(frame["ref"])), net.packets[frame["packet"]]
        if frame["hops"] == 1:
            self._sources[int(frame["packet"])] = int(area["serial"]), net.poses[frame["sender"]].copy()
        # A relay keeps the source's header. If only the relay is traced, the source was not seen.
        serial, source = self._sources.get(int(frame["packet"]), (-1, None))
        source = source if serial == area["serial"] else net.poses[frame["sender"]]
        centre = hazard.area.shape.centroid
        management: dict[str, Any] = {
            "actionID": {"originatingStationID": hazard.origin, "sequenceNumber": hazard.sequence % 65536},
            "detectionTime": round(hazard.detected * 1000),
            # Receivers tell versions apart by this time.
            "referenceTime": round(hazard.detected * 1000) + hazard.version,
            "eventPosition": _position(*self._place(centre.x, centre.y)),
            "relevanceDistance": next(
                (f"lessThan{name}" for metres, name in _RELEVANCE.items() if area["half_length"] <= metres), "over10km"
            ),
            "validityDuration": math.ceil(min(max(hazard.expires - hazard.detected, 0), 86400)),
            "stationType": _STATION_TYPES[Kind(source["kind"])],
        }
        content: dict[str, Any] = {"management": management}
        if hazard.cancelled:
            management["termination"] = "isCancellation"
        else:
            cause, detail = _CAUSE_CODES.get(hazard.cause, (99, 0))
            content["situation"] = {"informationQuality": 0, "eventType": {"causeCode": cause, "subCauseCode": detail}}
        body = self._denm.to_uper({"header": _header(1, int(source["pseudonym"])), "denm": content})
        extended = (
            struct.pack("!HH", area["serial"] % 65536, 0)
            + self._source(int(source["pseudonym"]), source, int(area["created"]))
            + struct.pack(
                "!iiHHHH",
                *self._place(area["x"], area["y"]),
                min(math.ceil(area["half_length"]), 65535),
                0 if area["round"] else min(math.ceil(area["half_width"]), 65535),
                0 if area["round"] else _bearing(math.atan2(area["sin"], area["cos"])) // 10,
                0,
            )
        )
        limit = net.config.hop_limit
        return _packet(0x40 + (not area["round"]), frame, limit - frame["hops"] + 1, limit, extended, _DENM_PORT, body)


def _packet(kind: int, frame: Record, hops_left: int, hop_limit: int, extended: bytes, port: int, body: bytes) -> bytes:
    """Version 1, a lifetime of 5 s, and BTP-B next."""
    basic = struct.pack("!BBBB", 0x11, 0, 5 << 2 | 1, hops_left)
    common = struct.pack("!BBBBHBB", 0x20, kind, frame["category"], 0x80, len(body) + 4, hop_limit, 0)
    return basic + common + extended + struct.pack("!HH", port, 0) + body


def _address(pseudonym: int) -> bytes:
    return b"\x02\x00" + struct.pack("!I", pseudonym)


def _header(message: int, pseudonym: int) -> dict[str, int]:
    return {"protocolVersion": 2, "messageID": message, "stationID": pseudonym}


def _bearing(heading: float) -> int:
    """Tenths of a degree clockwise from north."""
    return round((90 - math.degrees(heading)) * 10) % 3600


def _centimetres(speed: float) -> int:
    return min(round(abs(float(speed)) * 100), 16382)


def _tenths(value: float, lowest: int, highest: int) -> int:
    return min(max(round(float(value) * 10), lowest), highest)


def _position(latitude: int, longitude: int) -> dict[str, Any]:
    unknown = {"semiMajorConfidence": 4095, "semiMinorConfidence": 4095, "semiMajorOrientation": 3601}
    altitude = {"altitudeValue": 800001, "altitudeConfidence": "unavailable"}
    return {"latitude": latitude, "longitude": longitude, "positionConfidenceEllipse": unknown, "altitude": altitude}


def _vehicle_container(beacon: Record) -> tuple[str, dict[str, Any]]:
    """What the simulation does not know has the standard's value for `unavailable`."""
    return "basicVehicleContainerHighFrequency", {
        "heading": {"headingValue": _bearing(beacon["heading"]), "headingConfidence": 127},
        "speed": {"speedValue": _centimetres(beacon["speed"]), "speedConfidence": 127},
        "driveDirection": "forward",
        "vehicleLength": {
            "vehicleLengthValue": _tenths(beacon["length"], 1, 1022),
            "vehicleLengthConfidenceIndication": "unavailable",
        },
        "vehicleWidth": _tenths(beacon["width"], 1, 61),
        "longitudinalAcceleration": {
            "longitudinalAccelerationValue": _tenths(beacon["acceleration"], -160, 160),
            "longitudinalAccelerationConfidence": 102,
        },
        "curvature": {"curvatureValue": 1023, "curvatureConfidence": "unavailable"},
        "curvatureCalculationMode": "unavailable",
        "yawRate": {"yawRateValue": 32767, "yawRateConfidence": "unavailable"},
    }
