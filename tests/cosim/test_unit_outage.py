import pytest

from roadcast import InputError, Service, run
from tests import roads


def reporting(folder, **outage):
    return roads.scenario(
        roads.straight(folder, roads.flow(3), length=500, speed=14),
        duration=90,
        radio__model="simple",
        roadside__units=[{"x": 250, "y": 0, "name": "gate"}],
        events=[{"kind": "unit_outage", "start": 30, "end": 60, **outage}],
    )


@pytest.mark.parametrize("outage", [{"units": ["gate"]}, {"place": {"x": 240, "y": 0}}])
def test_no_report_reaches_the_server_while_the_only_unit_is_off(tmp_path, outage):
    heard_at = []

    class Listener(Service):
        def step(self, sim):
            heard_at.extend(sim.clock.now for _ in sim.v2x.server_inbox)

    run(reporting(tmp_path, **outage), services=[Listener()])
    assert min(heard_at) < 30 and max(heard_at) > 60
    assert not [time for time in heard_at if 30.5 < time < 60]


def test_an_outage_of_an_unknown_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no road-side unit is named 'gaet'.*gate"):
        run(reporting(tmp_path, units=["gaet"]))
