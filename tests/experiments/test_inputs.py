import pytest

from roadcast.experiments.workers.inputs import fingerprint, input_files
from tests import roads


@pytest.mark.parametrize(
    "name",
    ["map.net.xml", "map.rou.xml", "included.xml", "extra.xml", "units.csv", "app.py", "helper.py", "data/a.txt"],
)
def test_a_change_to_any_file_that_a_run_reads_changes_its_fingerprint(tmp_path, name):
    road = roads.straight(tmp_path, "", additional='<include href="included.xml"/>')
    (tmp_path / "data").mkdir()
    files = {"included.xml": "<a/>", "extra.xml": "<a/>", "units.csv": "", "app.py": "import helper", "helper.py": ""}
    for file, text in (files | {"data/a.txt": "", "unrelated.txt": ""}).items():
        (tmp_path / file).write_text(text)
    scenario = roads.scenario(
        road,
        roadside__file=tmp_path / "units.csv",
        apps=[f"{tmp_path}/app.py:A"],
        sumo__args=[f"--weight-files={tmp_path}/extra.xml"],
    )

    def after_changing(file):
        with (tmp_path / file).open("a") as stream:
            stream.write("\n")
        return fingerprint(scenario.model_dump(mode="json"), input_files(scenario, [tmp_path / "data"]))

    assert after_changing("unrelated.txt") == after_changing("unrelated.txt") != after_changing(name)
