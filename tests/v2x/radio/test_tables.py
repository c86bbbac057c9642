import numpy as np
import pytest
from scipy import stats

from roadcast.base.errors import InputError
from roadcast.v2x.radio.tables import error_table, path_loss_db
from roadcast.v2x.settings import PropagationSettings
from tests.v2x.bench import CLEAN, Bench


def loss(metres, **settings):
    return path_loss_db(PropagationSettings(**settings), np.array(metres, float))


def powers(seconds=20, speed=0, **propagation):
    bench = Bench(propagation=propagation, beacon_hz=100, trace=["s0"])
    bench.add(0, speed=speed), bench.add(50, speed=speed)
    trace = bench.run(seconds).table("radio_trace")
    return trace.assign(db=trace["power_dbm"].astype(float) - (23 - loss(50)))


def test_winner_b1_bends_at_its_breakpoint_and_stays_above_free_space():
    settings = {"path_loss": "winner-b1", "antenna_height_m": 1.0, "frequency_ghz": 5.89}
    assert loss([10, 100, 1000], **settings) == pytest.approx([67.82, 89.64, 129.64], abs=0.01)


def test_two_ray_has_a_null_and_ends_in_the_fourth_power():
    # The reflection is one wavelength longer at 2 * 1.5**2 / 0.0508 = 88.6 m.
    null, beside, far, further = loss([88.6, 150, 1e4, 1e5], path_loss="two-ray")
    assert null > beside + 3
    assert further - far == pytest.approx(40, abs=0.1)


def test_nakagami_fading_has_the_gamma_distribution():
    factors = 10 ** (powers(nakagami_m=2)["db"].dropna() / 10)
    assert stats.kstest(factors, stats.gamma(2, scale=0.5).cdf).statistic < 0.03


def test_shadowing_is_the_same_both_ways_until_an_end_moves():
    assert powers(2, shadowing_db=4, **CLEAN)["db"].nunique() == 1
    moving = powers(60, speed=100, shadowing_db=4, **CLEAN)["db"]
    assert moving.std() == pytest.approx(4, abs=0.6)
    assert 150 < moving.nunique() <= 200
    assert powers(5, shadowing_db=4, shadowing_distance_m=0, **CLEAN)["db"].nunique() > 800


def test_a_users_path_loss_table_is_interpolated(tmp_path):
    (tmp_path / "loss.csv").write_text("Distance (m);Loss (dB)\n100;90\n10;60\n")
    assert loss([10, 31.62, 1000], path_loss_table=tmp_path / "loss.csv") == pytest.approx([60, 75, 120], abs=0.01)


def test_a_users_error_table_sets_the_loss_rate(tmp_path):
    (tmp_path / "errors.csv").write_text("sinr_db,error_rate\n0,0.3\n60,0.3\n")
    bench = Bench(propagation=CLEAN, beacon_hz=50, wifi={"error_table": tmp_path / "errors.csv"})
    bench.add(0), bench.add(100)
    (counts,) = bench.run(20).table("radio_delivery").to_dict("records")
    assert counts["noise"] / counts["offered"] == pytest.approx(0.3, abs=0.03)


def test_an_error_table_in_percent_is_refused(tmp_path):
    (tmp_path / "errors.csv").write_text("sinr_db,error_rate\n0,100\n10,5\n")
    with pytest.raises(InputError, match="from 0 to 1"):
        error_table(tmp_path / "errors.csv", 1)
