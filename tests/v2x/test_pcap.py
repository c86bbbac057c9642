import shutil
import subprocess
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from roadcast.maps.area import Area
from roadcast.maps.network import Network
from roadcast.maps.sumo_tools import run_tool
from roadcast.v2x.messages import Cause
from tests.v2x.bench import CLEAN, Bench

pytestmark = pytest.mark.skipif(not shutil.which("tshark"), reason="needs tshark")
FIELDS = {
    "message": "its.messageID",
    "station": "its.stationID",
    "latitude": "its.latitude",
    "longitude": "its.longitude",
    "speed": "its.speedValue",
    "heading": "its.headingValue",
    "cause": "its.causeCode",
    "termination": "denm.termination",
    "source_latitude": "geonw.src_pos.lat",
    "source_longitude": "geonw.src_pos.long",
    "hops_left": "geonw.bh.rhl",
    "radius": "geonw.gxc.radius",
    "complaint": "_ws.expert",
}


def test_tshark_decodes_the_capture_with_the_right_positions(tmp_path):
    pytest.importorskip("pycrate_asn1dir")
    (tmp_path / "map.nod.xml").write_text(
        '<nodes><node id="a" x="13.4" y="52.5"/><node id="b" x="13.404" y="52.5"/></nodes>'
    )
    (tmp_path / "map.edg.xml").write_text('<edges><edge id="road" from="a" to="b"/></edges>')
    files = ["-n", tmp_path / "map.nod.xml", "-e", tmp_path / "map.edg.xml", "-o", tmp_path / "map.net.xml"]
    run_tool("netconvert", [*files, "--proj.utm"])
    network = Network(tmp_path / "map.net.xml")
    west, east = (network.net.getNode(name).getCoord() for name in "ab")

    bench = Bench(propagation=CLEAN, pcap=True, network=network, folder=tmp_path)
    car, unit = bench.add(*west, heading=np.radians(60)), bench.unit(*east)
    fast = bench.add(0, 5000, speed=12.34)
    areas = {"area": Area.circle(*east, 10), "relevance": Area.circle(*east, 499.9)}
    hazard = replace(bench.hazard(car, until=9), cause=Cause.STOPPED_VEHICLE, **areas)
    bench.v2x.warn(car, hazard)
    bench.run(1.5).v2x.warn(car, replace(hazard, version=1, cancelled=True))
    bench.run(0.5).v2x.close()

    command = ["tshark", "-r", tmp_path / "radio.pcap", "-T", "fields", *(f"-e{name}" for name in FIELDS.values())]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    frames = pd.read_csv(StringIO(output), sep="\t", names=list(FIELDS))
    assert len(frames) == bench.v2x.metrics()["frames_sent"]
    assert frames["complaint"].isna().all()
    beacons, warnings = frames.query("message == 2").groupby("station").first(), frames.query("message == 1")
    car, unit, fast = (beacons.loc[bench.v2x.pseudonym(row)] for row in (car, unit, fast))
    # Tenths of a microdegree: 2 is about 2 cm.
    for beacon, longitude in ((car, 134_000_000), (unit, 134_040_000)):
        for prefix in ("", "source_"):
            assert [beacon[f"{prefix}latitude"], beacon[f"{prefix}longitude"]] == pytest.approx(
                [525_000_000, longitude], abs=2
            )
    assert (car["heading"], fast["heading"], fast["speed"]) == (300, 900, 1234)
    assert warnings["longitude"].tolist() == pytest.approx([134_040_000] * 6, abs=2)
    assert warnings["source_longitude"].tolist() == pytest.approx([134_000_000] * 6, abs=2)
    assert warnings["hops_left"].tolist() == [32, 31] * 3
    assert set(warnings["radius"]) == {500}
    assert warnings["cause"].fillna(-1).tolist() == [94] * 4 + [-1] * 2
    assert warnings["termination"].notna().tolist() == [False] * 4 + [True] * 2
