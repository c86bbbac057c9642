"""Real frames, each tracked on its own by a camera that is not calibrated."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL.Image import Image

from roadcast.base.errors import InputError
from roadcast.experiments.report.page import Section
from roadcast.experiments.report.pictures import MOST_PICTURES, gallery
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.lane_tracking.scoring import ego_markings, pixel_error
from roadcast.sensing.lanes import Camera, LaneTracker, read_frames
from roadcast.sensing.lanes.frames import image_files, read_image
from roadcast.sensing.lanes.overlay import draw_overlay, overlay_name
from roadcast.sensing.lanes.tracker import marking_columns

_MASK_FOLDERS = ("gt_binary_image", "gt_instance_image")  # the later is preferred


def track_real_frames(data: Path, overlays: Path) -> Findings:
    """`data` has `image/` and masks of the same names, or is itself a folder of images."""
    folders = [data / name for name in _MASK_FOLDERS if (data / name).is_dir()]
    masks = {path.stem: path for folder in folders for path in image_files(folder)}
    camera, rows = Camera(), []
    pictures: dict[str, Image] = {}
    for name, _, image in read_frames(data / "image" if (data / "image").is_dir() else data):
        estimate, error = LaneTracker(camera).update(image), np.nan
        if path := masks.get(Path(name).stem):
            mask = read_image(path).max(axis=2)
            if mask.shape != image.shape[:2]:
                raise InputError(f"the mask {path} is not the size of its frame")
            if (labelled := ego_markings(mask)) is not None:
                lens = camera.lens(image.shape[1], image.shape[0])
                error = pixel_error(labelled, marking_columns(estimate, lens, np.array([-0.5, 0.5])))
        overlay = draw_overlay(image, estimate, camera)
        overlays.mkdir(exist_ok=True)
        overlay.save(overlays / overlay_name(name), compress_level=1)
        if len(pictures) < MOST_PICTURES:
            pictures[name] = overlay
        rows.append({"frame": name, "ego_lane_error_px": error, "confidence": estimate.confidence})
    table = pd.DataFrame(rows)
    metrics = {
        "ego_lane_error_px": table["ego_lane_error_px"].mean(),
        "ego_lane_error_median_px": table["ego_lane_error_px"].dropna().median(),
        "real_frames": len(table),
        "real_frames_scored": table["ego_lane_error_px"].count(),
        "real_confidence": table["confidence"].mean(),
    }
    text = (
        "The error is the mean distance along the rows between the two tracked markings and the middle of their masks. "
        "The camera's height is not known, so metres are only right in proportion. All overlays are in overlays/."
    )
    return Findings(metrics, [Section("Real frames", text, gallery(pictures), table)])
