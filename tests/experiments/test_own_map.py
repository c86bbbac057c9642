"""From a map file to a scenario, its coverage and a run."""

import json

import jsonschema
import pytest
import yaml

from roadcast import InputError, Scenario, Simulation, run
from roadcast.experiments.catalogue import built_in_scenarios
from roadcast.experiments.reference import json_schema, settings_reference
from roadcast.experiments.report.coverage import write_coverage
from roadcast.experiments.report.run import write_run_report
from roadcast.experiments.starter import starter_scenario
from tests import roads
from tests.maps.extracts import write_osm


@pytest.mark.parametrize(
    "name",
    [
        "osm/berlin-neukoelln/berlin-neukoelln.osm",
        "opendrive/carla-town01/Town01.xodr",
        "opendrive/esmini-fabriksgatan/fabriksgatan.xodr",
    ],
)
def test_a_real_map_runs_with_traffic_and_messages(reference_data, name):
    folder = (reference_data / name).parent
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}
    metrics = run(Scenario.load(reference_data / name, {"duration": 40})).metrics
    assert min(metrics[name] for name in ("vehicles_arrived", "frames_received", "reports_received")) > 0
    assert before == {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def test_the_starter_scenario_fits_its_map_and_the_schema(tmp_path):
    file = tmp_path / "elsewhere" / "scenario.yaml"
    file.parent.mkdir()
    file.write_text(starter_scenario(str(write_osm(tmp_path / "my: town.osm")), file))
    jsonschema.validate(yaml.safe_load(file.read_text()), json_schema("scenario"))
    assert len(Simulation(Scenario.load(file)).world.events) == 1


def test_the_schema_takes_short_forms_and_refuses_a_misspelt_key():
    schema = jsonschema.Draft202012Validator(json_schema("scenario"))
    for path in built_in_scenarios().values():
        schema.validate(yaml.safe_load(path.read_text("utf-8")))
    schema.validate({"map": {"file": "a.osm", "left_hand": True}, "apps": ["a.py:A"]})
    assert not schema.is_valid({"map": "grid", "fleet": {"conected": 1}})


def test_the_reference_has_nested_keys_with_their_limits_and_defaults():
    reference = settings_reference()
    assert "## `events.N` of kind `glare`" in reference
    assert "| `connected` | number ≥ 0, ≤ 1 | `1.0` | The share of all motor vehicles" in reference


def test_the_coverage_map_measures_the_share_in_range_and_its_units_read_back(tmp_path):
    (tmp_path / "a.yaml").write_text(json.dumps({"map": "motorway", "duration": 5, "roadside": {"count": 2}}))
    placed = write_coverage(Scenario.load(tmp_path / "a.yaml"), tmp_path / "placed")
    assert placed == {"roadside_units": 2, "lane_share_covered": pytest.approx(2 * 600 / 3000, abs=0.02)}
    listed = Scenario.load(tmp_path / "a.yaml", {"roadside": {"file": tmp_path / "placed" / "units.csv"}})
    assert write_coverage(listed, tmp_path / "listed") == placed


def test_markup_in_a_name_or_an_id_stays_text_in_a_runs_report(tmp_path):
    # The markup goes into the stored table, so that the test does not depend on which ids SUMO accepts.
    road = roads.straight(tmp_path, roads.car("$a^$"), length=400)
    glare = {"kind": "glare", "strength": 1}
    lorry = {"kind": "stopped_vehicle", "place": {"edge": "road", "from_m": 300}}
    scenario = roads.scenario(road, name="<blink>x", duration=20, fleet__automated=1, events=[glare, lorry])
    result = run(scenario, out=tmp_path / "out", report=False)
    result.table("collisions").replace("$a^$", "<marquee>$a^$").to_parquet(result.folder / "collisions.parquet")
    write_run_report(result)
    page = (result.folder / "report.html").read_text("utf-8")
    for tag in ("blink", "marquee"):
        assert f"&lt;{tag}&gt;" in page
        assert f"<{tag}" not in page


def test_generated_traffic_is_not_cut_off_by_a_later_begin():
    with pytest.raises(InputError, match="generated traffic begins at 0 s"):
        run(Scenario(map="motorway", duration=5, sumo={"args": ["--begin", "100"]}))


def test_a_saved_scenario_loads_as_it_was(tmp_path):
    settings, file = Scenario.load("glare", {"fleet.automated": 0.3}), str(tmp_path / "mine.yaml")
    settings.save(file)
    assert Scenario.load(file).model_dump() == settings.model_dump()
