from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import Field

from roadcast.base.errors import InputError
from roadcast.base.settings import Settings, Share
from roadcast.experiments.yaml_input import build_settings, load_settings, parse_override
from roadcast.maps.places import Place
from roadcast.maps.sources import Grid, MapSource


class Fog(Settings):
    kind: Literal["fog"]
    start: float = 0
    visibility_m: float = 50
    place: Place | None = None


class Ice(Settings):
    kind: Literal["ice"]
    grip: float


class Fleet(Settings):
    connected: Share = 1.0


class Example(Settings):
    name: str = ""
    map: MapSource = Grid()
    duration: float = 600
    passive: bool = False
    fleet: Fleet = Fleet()
    events: tuple[Annotated[Fog | Ice, Field(discriminator="kind")], ...] = ()


@pytest.fixture
def load(tmp_path):
    def load(text, overrides=None):
        (tmp_path / "a.yaml").write_bytes(text.encode())
        return load_settings(Example, tmp_path / "a.yaml", overrides)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "duration: 100\npassive: true\nfleet:\n  connected: 0.5\n",
        "\ufeff---\r\nduration: 1e2  # seconds\r\npassive: Yes\r\nfleet.connected: .5\r\nevents:\r\n",
        "duration:\xa0100\npassive: true\nfleet:\n\xa0\xa0connected: 0.5\n",
        '{"duration": "100", "passive": true, "fleet": {"connected": 0.50}}',
        "duration: 0100\npassive: on\nfleet:\n  <<: {connected: 0.5}\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_typed(load, text):
    assert load(text) == Example(duration=100, passive=True, fleet=Fleet(connected=0.5))


@pytest.mark.parametrize("word", ["1.10", "1_0", "010", "no", "-264308376", "2024-01-02", "1e5", "12:30"])
def test_an_id_that_looks_like_something_else_stays_as_typed(load, word):
    example = load(f"name: {word}\nevents:\n- kind: fog\n  place:\n    edge: {word}\n")
    assert example.name == example.events[0].place.edge == word
    assert load("name: a", dict([parse_override(f"name={word}")])).name == word


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nfleet:\n  conected: 1\n", "line 3: unknown key 'fleet.conected'. Did you mean 'connected'"),
        ("Duration: 5\n", "line 1.*Did you mean 'duration'"),
        ("name: a\nconnected: 1\n", "line 2.*Did you mean 'fleet.connected'"),
        ("events:\n- kind: fog\n- kind: ice\n  grp: 1\n", "line 4.*'events.1.grp'. Did you mean 'grip'"),
        ("events:\n- kind: Fogg\n", "line 2.*Did you mean 'fog'"),
        ("events:\n- knd: fog\n", "line 2.*Did you mean 'kind'"),
        ("events:\n- kind: ice\n", "line 2: events.0.grip is missing"),
        ("map:\n  kind: motorway\n  lenght_m: 1\n", "line 3.*Did you mean 'length_m'"),
        ("map: nowhere.osm\n", "line 1: map: .*nowhere.osm does not exist"),
        ("map: {kind: grid, size_m: 1e9}\n", "map.size_m.*50000"),
        ("fleet: {connected: 50}\n", "fleet.connected.*share runs from 0 to 1"),
        ("duration: 1,5\n", "point for decimals"),
        ("duration: 15:00\n", "plain number"),
        ("duration: 1\nname: a\nduration: 2\n", "line 3: duration is given twice"),
        ("fleet: {connected: 1}\nfleet.connected: 0\n", "given twice"),
        ("fleet:\n\tconnected: 1\n", "line 2.*indent with spaces"),
        ("", "must hold keys"),
        ("name: !!python/object/apply:os.getcwd []\nduration: !!python/name:os.getcwd ''", "not valid YAML"),
        ("name: " + "[" * 5000, "nested"),
        ("name: &a [*a]", "nested"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "200,000 values"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_gets_one_message_with_its_line(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_overrides_reach_into_lists_and_leave_the_data_alone():
    data = {"events": [{"kind": "fog"}]}
    example = build_settings(Example, data, {"events.0.start": 5, "fleet.connected": 0.25})
    assert (example.events[0].start, example.fleet.connected) == (5, 0.25)
    assert data == {"events": [{"kind": "fog"}]}


@pytest.mark.parametrize(
    ("key", "message"),
    [("flet.connected", "override flet.connected.*Did you mean 'fleet'"), ("events.3.start", "list of 1")],
)
def test_a_bad_override_is_named(load, key, message):
    with pytest.raises(InputError, match=message):
        load("events: [{kind: fog}]", {key: 1})


def test_a_path_is_relative_to_where_it_was_written(load, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for path in (tmp_path / "a.osm", Path("a.osm")):
        path.touch()
    assert load("map: a.osm").map == tmp_path / "a.osm"
    assert load("map: a.osm", {"map": "a.osm"}).map == tmp_path / "here" / "a.osm"


def test_a_map_that_ships_with_sumo_is_stored_by_its_portable_name(load):
    example = load("map: sumo:game/A10KW.sumocfg")
    assert example.map.is_file()
    assert example.model_dump(mode="json")["map"] == "sumo:game/A10KW.sumocfg"
