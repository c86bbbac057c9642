import pytest

from roadcast.agents.prediction import LEFT, RIGHT
from roadcast.agents.prediction.files import read_drives, read_tracks
from roadcast.base.errors import InputError


def test_jitter_at_a_marking_is_one_crossing(tmp_path):
    offsets = [1.5, 1.7, -1.7, 1.7, -1.7, -1.5]
    rows = [f"a,{i / 10},{offset},3.5" for i, offset in enumerate(offsets)]
    rows += ["b,0.2,-1.7,3.5", "b,0.1,1.7,3.5", "b,0,-1.7,3.5"]
    (tmp_path / "t.csv").write_text("\n".join(["vehicle,time_s,offset_m,lane_width_m", *rows]))
    tracks = read_tracks(tmp_path / "t.csv")
    assert (tracks["a"].crossing_s.tolist(), tracks["a"].direction.tolist()) == (pytest.approx([0.15]), [LEFT])
    assert not len(tracks["b"].crossing_s)


@pytest.mark.parametrize(("row", "cause"), [("0,0.2,3.5", "same time"), ("1,7,3.5", "middle of the lane")])
def test_a_bad_row_is_named(tmp_path, row, cause):
    (tmp_path / "t.csv").write_text(f"time_s,offset_m,lane_width_m\n0,0,3.5\n{row}")
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        read_tracks(tmp_path / "t.csv")


def test_gps_drives_turn_left_positive_and_drop_labels_in_gaps(tmp_path):
    (tmp_path / "trip_gps.csv").write_text("t,offset\n0,0\n1,1\n2,3\n50,3\n")
    (tmp_path / "trip_lane_changes.csv").write_text("t_lc,direction\n20,left\n1.5,Right\n")
    [track] = read_drives(tmp_path)["trip"]
    assert track.offset_m.tolist() == [0, -1, -3, -3]
    assert (track.crossing_s.tolist(), track.direction.tolist()) == ([1.5], [RIGHT])
