import sys

import numpy as np
import PIL.Image
import pytest

from roadcast.base.errors import InputError, MissingExtra
from roadcast.sensing.lanes import read_frames

RED = np.tile(np.array([200, 30, 30], np.uint8), (64, 96, 1))


def test_a_folder_is_read_in_natural_order(tmp_path):
    for name in ("f10.png", "F2.PNG", "f1.jpg", "._f1.png"):
        PIL.Image.fromarray(RED).save(tmp_path / name)
    assert [frame.name for frame in read_frames(tmp_path)] == ["f1.jpg", "F2.PNG", "f10.png"]


def test_sixteen_bit_pictures_keep_their_shades(tmp_path):
    PIL.Image.fromarray(np.full((64, 64), 100 * 256, np.uint16)).save(tmp_path / "deep.png")
    assert (next(read_frames(tmp_path / "deep.png")).image == 100).all()


def test_a_video_gives_red_first_and_its_own_times(tmp_path):
    cv2 = pytest.importorskip("cv2")
    writer = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (96, 64))
    for _ in range(3):
        writer.write(RED[:, :, ::-1].copy())
    writer.release()
    frames = list(read_frames(tmp_path / "v.avi"))
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.1, 0.2])
    assert frames[0].image[5, 5].tolist() == pytest.approx([200, 30, 30], abs=6)


def test_broken_files_and_a_missing_extra_are_named(tmp_path, monkeypatch):
    for name in ("a.png", "a.mp4"):
        (tmp_path / name).write_text("no picture")
    with pytest.raises(InputError, match=r"a\.png is not a readable image"):
        list(read_frames(tmp_path / "a.png"))
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(MissingExtra, match="learn"):
        list(read_frames(tmp_path / "a.mp4"))


def test_a_thumbnail_among_the_frames_is_named(tmp_path):
    PIL.Image.new("RGB", (40, 30)).save(tmp_path / "thumbnail.png")
    with pytest.raises(InputError, match=r"thumbnail\.png is too small"):
        list(read_frames(tmp_path))
