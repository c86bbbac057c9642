import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import uniform_filter

from roadcast.cosim.carla.settings import CarlaSettings
from roadcast.sensing.fine_detail import detail_map, detail_towards, share_with_detail

DEFAULTS = CarlaSettings()


def share(frame):
    return share_with_detail(detail_map(np.asarray(frame, np.uint8)), DEFAULTS.least_detail)


def test_a_smooth_gradient_has_no_fine_detail():
    assert share(np.broadcast_to(np.linspace(0, 255, 333)[None, :, None], (101, 333, 3))) == 0


@pytest.mark.parametrize("shrink", [1, 3])
def test_detail_is_what_a_blur_removes_in_each_tile_also_at_the_rim(shrink):
    frame = np.random.default_rng(0).integers(0, 256, (21 * shrink, 317 * shrink, 3), np.uint8)
    grey = (frame @ [0.299, 0.587, 0.114]).reshape(21, shrink, 317, shrink).mean(axis=(1, 3))
    removed = np.pad(grey - uniform_filter(grey, 3), ((0, 3), (0, 3)), constant_values=np.nan)
    assert detail_map(frame) == pytest.approx(np.sqrt(np.nanmean(removed.reshape(3, 8, 40, 8) ** 2, axis=(1, 3))))


def test_detail_is_found_where_the_camera_shows_a_point():
    frame = np.zeros((360, 700, 3), np.uint8)
    frame[:180, 350:] = np.random.default_rng(1).integers(0, 255, (180, 350, 1))
    points = np.array([[10, 5, 2], [10, -5, 2], [10, 5, -2], [10, 11, 0], [-10, 0, 0]], float)
    upper_right, *blank, beside, behind = detail_towards(detail_map(frame), frame.shape, 90, points)
    assert upper_right > 10 and blank == [0, 0] and np.isnan([beside, behind]).all()


def test_real_road_photographs_lose_their_detail_under_a_veil_and_in_the_dark(reference_data):
    files = sorted((reference_data / "images" / "udacity-highway").glob("*.jpg"))
    assert files
    for file in files:
        photo = Image.open(file).convert("RGB")
        clear, pixels = share(photo), np.asarray(photo)
        assert clear >= DEFAULTS.clear_view_detail
        assert share(photo.reduce(2)) == pytest.approx(clear, abs=0.02)
        assert max(share(255 - (255 - pixels) * 0.15), share(pixels * 0.1)) < clear / 2
