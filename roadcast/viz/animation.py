"""Draws a finished run as a short GIF or WebP, without a browser."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import shapely
from PIL import Image, ImageColor, ImageDraw, ImageFont

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.files import replacing
from roadcast.viz.looks import COLOURS, LEGEND, Look, Mark, clock_text
from roadcast.viz.playback import Playback
from roadcast.viz.story import story_panel

FRAME_S = 0.08
MOST_FRAMES = 500
USUAL_SPAN_S = 48.0
_LEAD_IN_S = 4.0
_HOP_FRAMES, _FADE_FRAMES = 4, 10
_WIDTH, _HEIGHT, _CAPTION, _FOOT = 1920, 1080, 124, 56  # drawn this large and then reduced, which smooths the edges
_BANDS = {1: ("normal", 2), 2: ("tolerating", 5), 3: ("alert", 13)}
_IN_LEGEND = ("manual", "level2", "level3", "level4", "takeovers", "hops", "units", "alert")


def export_animation(
    run: str | Path,
    out: str | Path,
    start_s: float | None = None,
    end_s: float | None = None,
    speed: float = 4.0,
    width_px: int = 960,
    whole_map: bool = False,
) -> Path:
    """By default it begins just before the first event, and looks at the events."""
    out = Path(out)
    if out.suffix.lower() not in (".gif", ".webp"):
        raise InputError(f"{out} must end in .gif or .webp")
    if out.exists():
        raise InputError(f"{out} exists. Name a new file, or remove this one")
    if not out.parent.is_dir():
        raise InputError(f"cannot write {out}: its folder does not exist")
    if not (0 < speed < np.inf and 160 <= width_px <= _WIDTH):
        raise InputError(f"the speed must be above 0, and the width from 160 to {_WIDTH} pixels")
    playback = Playback(Path(run))
    if start_s is None:
        first_s = min((event.start for event, _ in playback.events()), default=playback.action_from_s)
        start_s = max(first_s - _LEAD_IN_S, 0.0)
    end_s = min(start_s + USUAL_SPAN_S if end_s is None else end_s, playback.end_s)
    if not 0 <= start_s < end_s:
        raise InputError(f"there is nothing from {start_s:g} to {end_s:g} s: the run lasts to {playback.end_s:g} s")
    if (end_s - start_s) / speed > MOST_FRAMES * FRAME_S:
        least = np.ceil((end_s - start_s) / (MOST_FRAMES * FRAME_S))
        raise InputError(f"an animation lasts at most {MOST_FRAMES * FRAME_S:g} s, so this needs a speed of {least:g}")

    size, palette = (width_px, width_px * _HEIGHT // _WIDTH), _palette()
    pictures = Painter(playback, whole_map).pictures(np.arange(start_s, end_s, speed * FRAME_S))
    # With one palette and no dithering, what stands still is stored once.
    reduced = (picture.resize(size, Image.Resampling.BOX) for picture in pictures)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in reduced)
    options = {"lossless": True} if out.suffix.lower() == ".webp" else {"optimize": True}
    try:
        with replacing(out) as draft:
            first.save(
                draft, out.suffix[1:], save_all=True, append_images=rest, duration=1000 * FRAME_S, loop=0, **options
            )
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    return out


def _palette() -> Image.Image:
    """Each colour, and its blends with the ground and the road."""
    colours = {name: np.array(ImageColor.getrgb(colour)) for name, colour in COLOURS.items()}
    behind = [("ground", share) for share in (0.12, 0.25, 0.5, 0.75, 1)] + [("road", share) for share in (0.3, 0.65)]
    blends = [share * colour + (1 - share) * colours[back] for colour in colours.values() for back, share in behind]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.array(blends).round().astype(np.uint8).tobytes())
    return palette


def _font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    name = f"DejaVuSans{'-Bold' * bold}.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)


class Painter:
    def __init__(self, playback: Playback, whole_map: bool) -> None:
        self._playback, self._scene = playback, playback.scene.drawing()
        corners = np.reshape(self._scene["bounds" if whole_map else "focus"], (2, 2))
        room = np.array([_WIDTH, _HEIGHT - _CAPTION - _FOOT])
        self._middle, self._scale = corners.mean(axis=0), 0.96 * float((room / (corners[1] - corners[0])).min())
        self._plain, self._bold, self._large = _font(23), _font(23, True), _font(52, True)

    def pictures(self, times: Floats) -> Iterator[Image.Image]:
        playback, shown, flying = self._playback, None, np.empty((0, 5))
        for number, time_s in enumerate(times.tolist()):
            before_s = playback.time_s if number else time_s
            playback.seek(time_s)
            if shown != (shown := (playback.region_states(), playback.shown_events())):
                ground = self._ground(*shown)
            # The last column becomes the frame in which the hop sets off.
            hops = np.reshape(playback.hops(before_s), (-1, 5)) * (1, 1, 1, 1, _HOP_FRAMES) + (0, 0, 0, 0, number)
            flying = np.vstack([flying[flying[:, 4] > number - _HOP_FRAMES - _FADE_FRAMES], hops])
            picture, users = ground.copy(), playback.users()
            pen = ImageDraw.Draw(picture, "RGBA")
            self._hops(pen, flying, number)
            self._units(pen)
            self._users(pen, users)
            self._labels(pen, shown[1])
            self._caption(pen, users)
            picture.paste(self._legend, (0, _HEIGHT - _FOOT))
            yield picture

    def _on_screen(self, points: Any) -> Floats:
        centre = (_WIDTH / 2, (_HEIGHT + _CAPTION - _FOOT) / 2)
        pixels: Floats = (np.reshape(points, (-1, 2)) - self._middle) * (self._scale, -self._scale) + centre
        return pixels

    def _line(self, line: Any) -> list[float]:
        return list(self._on_screen(line).ravel().tolist())

    def _ground(self, states: list[int], events: list[dict[str, Any]]) -> Image.Image:
        scene, picture = self._scene, Image.new("RGB", (_WIDTH, _HEIGHT), COLOURS["ground"])
        pen = ImageDraw.Draw(picture, "RGBA")

        def ways(layer: str) -> None:
            for line, width_m in zip(scene[f"{layer}s"]["lines"], scene[f"{layer}s"]["widths"], strict=True):
                pen.line(self._line(line), COLOURS[layer], max(round(width_m * self._scale), 2), "curve")

        for outline in scene["buildings"]:
            pen.polygon(self._line(outline), COLOURS["building"])
        ways("path")
        for event in events:
            for ring in event["rings"]:
                halo = shapely.Polygon(self._on_screen(ring)).buffer(30 if event["narrow"] else 1)
                for part in shapely.get_parts(halo):
                    pen.polygon(list(part.exterior.coords), COLOURS[event["colour"]] + "40")
        for region in np.argsort(states, kind="stable").tolist():
            for line in scene["regions"][region] if states[region] else ():
                colour, margin = _BANDS[states[region]]
                width = round(max(11 * self._scale, 4)) + 2 * margin if scene["stretches"] else margin
                pen.line(self._line(line), COLOURS[colour], width, "curve")
        for outline in scene["junctions"]:
            pen.polygon(self._line(outline), COLOURS["road"])
        ways("road")
        decade = 10 ** np.floor(np.log10(260 / self._scale))
        metres = max(factor * decade for factor in (1, 2, 5) if factor * decade <= 260 / self._scale)
        y = _HEIGHT - _FOOT - 26
        pen.rectangle((30, y, 30 + metres * self._scale, y + 5), COLOURS["text"])
        pen.text((30, y - 8), f"{metres:,.0f} m", COLOURS["text"], self._plain, "ls")
        return picture

    def _hops(self, pen: ImageDraw.ImageDraw, flying: Floats, number: int) -> None:
        for hop in flying[flying[:, 4] <= number]:
            (start, end), age = self._on_screen(hop[:4]), number - hop[4] + 1
            opacity = min(1, 1 - (age - _HOP_FRAMES - 1) / _FADE_FRAMES)
            colour = f"{COLOURS['warning']}{round(220 * opacity):02x}"
            if (start == end).all():
                pen.circle(start.tolist(), 12 + 4 * age, outline=colour, width=3)
            else:
                pen.line([*start, *(start + (end - start) * min(age / _HOP_FRAMES, 1))], colour, 2)

    def _units(self, pen: ImageDraw.ImageDraw) -> None:
        scene, off = self._playback.scene, self._playback.units_off()
        for name, (x, y) in zip(scene.unit_names, self._on_screen(scene.units).tolist(), strict=True):
            pen.regular_polygon((x, y, 15), 3, fill=COLOURS["marking" if name in off else "unit"])

    def _users(self, pen: ImageDraw.ImageDraw, users: Floats) -> None:
        least = min(4 + 4 * self._scale, 9)
        for (x, y), user in zip(self._on_screen(users[:, 1:3]).tolist(), users[:, 3:].tolist(), strict=True):
            if not (0 < x < _WIDTH and 0 < y < _HEIGHT):
                continue
            heading, length_m, width_m, look, marks = user
            size = least * {Look.OBJECT: 1.5, Look.WALKER: 0.6}.get(Look(look), 1)
            dx, dy = np.array([np.cos(heading), -np.sin(heading)]) * max(length_m * self._scale, 1.7 * size) / 2
            width = round(max(width_m * self._scale, size))
            pen.line((x - dx, y - dy, x + dx, y + dy), COLOURS[Look(look).name.lower()], width)
            if int(marks) & Mark.TAKEOVER:
                pen.circle((x, y), least + 11, outline=COLOURS["takeover"], width=4)
            if int(marks) & Mark.WRECKED:
                pen.circle((x, y), least + 11, outline=COLOURS["alert"], width=6)

    def _labels(self, pen: ImageDraw.ImageDraw, events: list[dict[str, Any]]) -> None:
        for order, event in enumerate(events):
            (x, y), colour = self._on_screen(event["at"])[0].tolist(), COLOURS[event["colour"]]
            top, half = y - 90 - 40 * (order % 2), pen.textlength(event["label"], self._bold) / 2 + 12
            pen.line((x, y - 10, x, top), colour, 2)
            pen.rectangle((x - half, top - 18, x + half, top + 18), colour)
            pen.text((x, top), event["label"], COLOURS["ground"], self._bold, "mm")

    def _caption(self, pen: ImageDraw.ImageDraw, users: Floats) -> None:
        """The first four links of the page's side panel."""
        pen.rectangle((0, 0, _WIDTH, _CAPTION), COLOURS["building"])
        pen.text((30, _CAPTION / 2), clock_text(self._playback.time_s), COLOURS["text"], self._large, "lm")
        for place, block in enumerate(story_panel(self._playback, users)["blocks"][:4]):
            x, lit = 220 + 425 * place, block.get("colour")
            pen.rectangle((x, 14, x + 5, _CAPTION - 14), COLOURS[lit or "road"])
            pen.text((x + 18, 14), block["title"], COLOURS["text" if lit else "marking"], self._bold)
            for line, cells in enumerate(block["rows"][:2] if lit else ()):
                pen.text((x + 18, 48 + 31 * line), ": ".join(cells), COLOURS["faint"], self._plain)

    @cached_property
    def _legend(self) -> Image.Image:
        strip = Image.new("RGB", (_WIDTH, _FOOT), COLOURS["building"])
        pen, x, y, font = ImageDraw.Draw(strip), 24.0, _FOOT / 2, _font(20)
        for layer, symbol, colour, words in LEGEND:
            if layer not in _IN_LEGEND:
                continue
            if symbol == "ring":
                pen.circle((x + 11, y), 11, outline=COLOURS[colour], width=4)
            elif symbol == "triangle":
                pen.regular_polygon((x + 11, y + 2, 13), 3, fill=COLOURS[colour])
            else:
                pen.line((x, y, x + 22, y), COLOURS[colour], {"line": 3, "band": 20}.get(symbol, 12))
            pen.text((x + 30, y), words, COLOURS["text"], font, "lm")
            x += 58 + pen.textlength(words, font)
        return strip
