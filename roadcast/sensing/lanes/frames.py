"""Pictures from image files, video and CARLA."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageOps

from roadcast.base.errors import InputError, MissingExtra
from roadcast.sensing.lanes.camera import Image

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
LEAST_SIDE_PX = 64
MOST_PIXELS = 50_000_000


class Frame(NamedTuple):
    name: str
    time_s: float | None
    """In a video. Image files have no time."""
    image: Image


def as_image(frame: Any) -> Image:
    if hasattr(frame, "raw_data"):  # a carla.Image: blue, green, red and alpha
        frame = np.frombuffer(frame.raw_data, np.uint8).reshape(frame.height, frame.width, 4)[:, :, 2::-1]
    image = np.asarray(frame)
    if image.ndim == 2:
        image = np.broadcast_to(image[:, :, None], (*image.shape, 3))
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] not in (3, 4):
        raise InputError(f"a frame is an array of uint8, grey or RGB, not one of {image.dtype} and shape {image.shape}")
    if min(image.shape[:2]) < LEAST_SIDE_PX:
        raise InputError(
            f"a frame of {image.shape[1]}x{image.shape[0]} is too small: the least is {LEAST_SIDE_PX} a side"
        )
    return image[:, :, :3]


def image_files(folder: Path) -> list[Path]:
    """In natural order: `frame2` comes before `frame10`."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    return sorted(files, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name.lower()), path.name))


def read_image(path: Path) -> Image:
    try:
        with PIL.Image.open(path) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise InputError(f"{path} has more than the limit of {MOST_PIXELS:,} pixels")
            if min(picture.size) < LEAST_SIDE_PX:
                raise InputError(f"{path} is too small: the least is {LEAST_SIDE_PX} pixels a side")
            upright = PIL.ImageOps.exif_transpose(picture)
            if upright.mode.startswith("I;16"):  # Pillow would clip it to white
                return as_image((np.asarray(upright) >> 8).astype(np.uint8))
            return np.asarray(upright.convert("RGB"))
    except (OSError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"{path} is not a readable image: {error}") from None


def read_frames(source: str | Path) -> Iterator[Frame]:
    """An image file, a folder of them, or a video. Only video needs the `learn` extra."""
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file() and path.suffix.lower() not in IMAGE_SUFFIXES:
        return _read_video(path)
    files = image_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)})")
    return (Frame(file.name, None, read_image(file)) for file in files)


def _read_video(path: Path) -> Iterator[Frame]:
    try:
        import cv2
    except ImportError as error:
        raise MissingExtra("learn", error) from None
    video, number = cv2.VideoCapture(str(path.resolve())), 0
    try:
        while (read := video.read())[0]:
            yield Frame(f"{number:06}", video.get(cv2.CAP_PROP_POS_MSEC) / 1000, np.asarray(read[1][:, :, ::-1]))
            number += 1
    finally:
        video.release()
    if not number:
        raise InputError(f"{path} is neither an image nor a readable video")
