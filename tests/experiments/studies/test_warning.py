from roadcast import Scenario, run
from roadcast.experiments.studies.warning import ARMS, MONITOR, NO_RADIO, SCENARIO, VEHICLES_ONLY


def test_vehicles_warn_each_other_of_the_lorry_but_only_the_monitor_notices_the_glare():
    results = {arm: run(Scenario.load(SCENARIO, {"duration": 200} | changes)) for arm, changes in ARMS.items()}
    slowed = {arm: "warned" in set(result.table("commands")["reason"]) for arm, result in results.items()}
    assert slowed == {NO_RADIO: False, VEHICLES_ONLY: True, MONITOR: True}
    exposure = {arm: result.metrics["impaired_automated_km"] for arm, result in results.items()}
    assert exposure[MONITOR] < 0.5 * min(exposure[NO_RADIO], exposure[VEHICLES_ONLY])
