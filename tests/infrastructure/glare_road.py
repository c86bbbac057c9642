"""A small closed-loop scenario on real SUMO: glare on the middle of a straight road."""

import pandas as pd
import yaml

from tests import roads

GLARE = {"kind": "glare", "start": 130, "end": 190, "place": {"edge": "road", "from_m": 500, "to_m": 1000}}


def write_scenario(folder):
    configuration = roads.straight(folder, roads.flow(1.5), lanes=2)
    settings = {"map": configuration.name, "step": 0.5, "duration": 230, "warmup": 120, "events": [GLARE]}
    parts = {"fleet": {"connected": 1, "automated": 0.5}, "radio": {"model": "simple"}}
    (folder / "road.yaml").write_text(yaml.safe_dump(settings | parts))
    return folder / "road.yaml"


def assert_same_verdicts(one, other):
    for name in ("alerts", "region_windows"):
        pd.testing.assert_frame_equal(one.table(name), other.table(name), check_exact=True)
    assert one.metrics["alerts_raised"] == other.metrics["alerts_raised"]
