import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageColor

from roadcast import InputError, Scenario, run
from roadcast.viz.animation import export_animation
from roadcast.viz.looks import COLOURS, Mark
from roadcast.viz.panels import vehicle_panel
from roadcast.viz.playback import Playback


def test_vehicles_move_evenly_between_samples_across_row_groups(glare_run, tmp_path):
    folder = shutil.copytree(glare_run.folder, tmp_path / "run")
    pq.write_table(pq.read_table(folder / "trajectories.parquet"), folder / "trajectories.parquet", row_group_size=25)
    playback, x = Playback(folder), glare_run.table("trajectories").set_index(["time_s", "vehicle"])["x"]
    playback.seek(120.25)
    drawn = {playback.name_of(int(user[0])): user[1] for user in playback.users()}
    assert drawn == pytest.approx((0.75 * x[120.0] + 0.25 * x[121.0]).dropna().combine_first(x[120.0]).to_dict())


def test_a_take_over_shows_only_while_it_lasts_and_its_reason_not_before(glare_run):
    playback, request = (
        Playback(glare_run.folder),
        glare_run.table("takeovers").query("outcome == 'taken over'").iloc[0],
    )

    def at(time_s):
        playback.seek(time_s)
        followed, users = playback.follow(request.vehicle), playback.users()
        marks = int(users[users[:, 0] == followed.number, -1].item())
        return bool(marks & Mark.TAKEOVER), "Please take over" in str(
            vehicle_panel(playback, request.vehicle, followed)
        )

    assert [at(request.time_s - 1), at(request.time_s), at(request.end_s)] == [
        (False, False),
        (True, True),
        (False, True),
    ]


@pytest.mark.parametrize("content", [b"", b"PAR1 cut short"])
def test_a_damaged_table_is_named(glare_run, tmp_path, content):
    folder = shutil.copytree(glare_run.folder, tmp_path / "run")
    (folder / "trajectories.parquet").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        Playback(folder)


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_the_animation_shows_the_alert_arrive(glare_run, tmp_path, suffix):
    with Image.open(export_animation(glare_run.folder, tmp_path / f"a.{suffix}", end_s=141, speed=50)) as film:
        assert (film.size, film.n_frames) == ((960, 540), 10)
        alerted = []
        for frame in (0, 9):
            film.seek(frame)
            on_map = np.array(film.convert("RGB"))[70:500]
            alerted.append(int((on_map == ImageColor.getrgb(COLOURS["alert"])).all(axis=2).sum()))
    assert alerted[0] == 0 and alerted[1] > 500


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.mp4", {}, "must end in"),
        ("kept.gif", {}, "exists"),
        ("nowhere/a.gif", {}, "folder does not exist"),
        ("a.gif", {"start_s": 500}, "lasts to 149 s"),
        ("a.gif", {"speed": 0}, "above 0"),
        ("a.gif", {"start_s": 0, "end_s": 149, "speed": 1}, "a speed of 4"),
    ],
)
def test_an_animation_that_cannot_be_made_is_refused(glare_run, tmp_path, name, options, cause):
    (tmp_path / "kept.gif").write_text("mine")
    with pytest.raises(InputError, match=cause):
        export_animation(glare_run.folder, tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_killed_runs_tables_play_as_folders_of_files(glare_run, tmp_path):
    path = shutil.copytree(glare_run.folder, tmp_path / "run") / "trajectories.parquet"
    rows = pq.read_table(path)
    path.unlink()
    path.mkdir()
    for number, part in enumerate((rows[:0], rows[:999], rows[999:])):
        pq.write_table(part, path / f"{number:08}.parquet")
    killed, whole = Playback(path.parent), Playback(glare_run.folder)
    assert killed.end_s == whole.end_s
    assert np.array_equal(killed.users(), whole.users())


def test_a_run_without_a_warm_up_opens_with_vehicles_on_the_map(road_file):
    result = run(Scenario.load(road_file, {"duration": 5, "warmup": 0}))
    assert len(Playback(result.folder).users())
