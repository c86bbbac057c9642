import pytest

from roadcast.maps.junctions import Control, locate, point_at, read_junctions
from roadcast.maps.network import Network
from tests.junctions import crossing


def read(folder, kind, **more):
    network = Network(crossing(folder, kind, **more).with_name("map.net.xml"))
    junctions, number = read_junctions(network), network.edge_number

    def course(arms):
        return junctions.movements[number[f"{arms[0]}in"], number[f"{arms[1]}out"]]

    return junctions, course, lambda a, b: junctions.conflicts[junctions.courses[course(a)]["conflicts"] + course(b)]


def test_a_two_way_stop_has_its_signs_conflicts_and_right_of_way(tmp_path):
    junctions, course, conflict = read(tmp_path, "priority_stop")
    assert list(junctions.courses["control"][[course("sn"), course("we")]]) == [Control.STOP, Control.PRIORITY]
    assert conflict("sn", "we")["yields"] and not conflict("we", "sn")["yields"]
    assert conflict("se", "we")["merges"] and not conflict("ew", "we")["meets"]
    assert conflict("sn", "we")["leave_m"] < conflict("sn", "ew")["leave_m"]
    assert junctions.courses["wait_m"][course("es")] > 0
    way = junctions.courses[course("sw")]
    for place in (-60.0, 3.0, 25.0):
        assert locate(junctions.points, way, *point_at(junctions.points, way, place)) == pytest.approx(
            (place, 0), abs=1e-6
        )


def test_right_goes_before_left(tmp_path):
    _, _, conflict = read(tmp_path, "right_before_left")
    assert conflict("we", "sn")["yields"] and not conflict("sn", "we")["yields"]


def test_pavements_and_crossings_do_not_shift_the_right_of_way(tmp_path):
    _, _, conflict = read(tmp_path, "priority", options=["--sidewalks.guess", "--crossings.guess"])
    for side in ("sn", "ns", "sw", "se"):
        assert conflict(side, "we")["yields"] and not conflict("we", side)["yields"]


def test_on_bolognas_unsignalled_junctions_no_course_with_priority_yields(reference_data):
    junctions = read_junctions(Network(reference_data / "sumo/bologna-acosta/acosta_peds.net.xml"))
    assert len(junctions.ids) > 30 and junctions.signals
    for course in junctions.courses[junctions.courses["control"] == Control.PRIORITY]:
        first, last = junctions.junctions[course["junction"]][["first", "last"]]
        conflicts = junctions.conflicts[course["conflicts"] + first : course["conflicts"] + last]
        assert not (conflicts["meets"] & conflicts["yields"]).any()
