"""Pictures with a legend. Nothing in PyMOL's scene can carry words in a fixed place, so it is drawn on the file."""

import importlib.util
import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pymol import cmd

from phisical_core.errors import PhisicalError
from phisical_core.files import check_output, writing
from phisical_core.palette import Key, rgb

from . import markers

_LINES = 46  # of the legend's text would fill the image's height
_SMALLEST_TEXT = 8  # pixels
_FINER = 3  # it is drawn so much larger, and shrunk, for smooth edges


def save_picture(inspector: Any, path: str, width: int | str, height: int | str, dpi: float, ray: bool) -> None:
    """The action of `phisical_png`."""
    markers.follow()
    if not (key := inspector.viewer.legend()):
        raise PhisicalError("nothing is coloured, so there is no legend: run phisical_color first")
    if not importlib.util.find_spec("matplotlib"):
        raise PhisicalError("the legend needs matplotlib in PyMOL's Python: pip install matplotlib")
    path = path if path.lower().endswith(".png") else f"{path}.png"
    check_output(path)
    with tempfile.TemporaryDirectory() as folder:  # PyMOL returns no bytes for a picture that it draws to a size
        plain = Path(folder, "plain.png")
        try:
            cmd.png(str(plain), width, height, dpi, int(ray))
        except ValueError:
            raise PhisicalError("give the width and height in whole pixels, or with in or cm") from None
        png = _with_legend(plain.read_bytes(), key)
    with writing(path) as file:
        file.write(png)
    inspector.viewer.say(f"saved {path}")


def _with_legend(png: bytes, key: Key) -> bytes:
    from PIL import Image  # comes with matplotlib

    image = Image.open(io.BytesIO(png))
    size = max(min(image.size) / _LINES, _SMALLEST_TEXT)
    background = tuple(round(255 * part) for part in cmd.get_color_tuple(cmd.get_setting_int("bg_rgb")))
    picture = image.convert("RGBA")
    # A transparent image is meant for paper.
    paper = (255, 255, 255) if not np.asarray(picture)[..., 3].all() else background
    legend = _drawn(key, _FINER * size, paper).reduce(_FINER)
    if legend.width + size > image.width or legend.height + size > image.height:
        raise PhisicalError(f"a picture of {image.width} by {image.height} pixels is too small for the legend")
    picture.alpha_composite(legend, _emptiest_corner(np.asarray(picture), legend.size, round(size / 2), background))
    saved = io.BytesIO()
    picture.save(saved, "PNG", dpi=image.info.get("dpi"))
    return saved.getvalue()


def _drawn(key: Key, size: float, paper: tuple[int, ...]) -> Any:
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    plain, bold = (
        ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans{face}.ttf", round(size)) for face in ("", "-Bold")
    )
    ink = (25, 25, 25) if sum(paper) > 384 else (240, 240, 240)
    step, left, text_left = 1.4 * size, 0.6 * size, 2.1 * size
    words = [text for _, text in (*key.colors, *key.markers)]
    width = max(left + bold.getlength(key.title), text_left + max(map(plain.getlength, words))) + left
    image = Image.new("RGBA", (round(width), round(step * (len(words) + 1.6))), (*paper, 225))
    pen = ImageDraw.Draw(image)
    middles = step * (0.8 + np.arange(len(words) + 1))
    pen.text((left, middles[0]), key.title, ink, bold, anchor="lm")
    for place, (middle, (color, text)) in enumerate(zip(middles[1:], (*key.colors, *key.markers), strict=True)):
        pen.text((text_left, middle), text, ink, plain, anchor="lm")
        if place >= len(key.colors):
            x, radius = left + size / 2, size * (0.58 if len(color) > len("#rrggbb") else 0.26)
            pen.ellipse((x - radius, middle - radius, x + radius, middle + radius), rgb(color))
        elif place >= key.blended:
            pen.rectangle((left, middle - size / 2, left + size, middle + size / 2), rgb(color))
    if key.blended:
        stops, colors = middles[1 : key.blended + 1], np.array([rgb(color) for color, _ in key.colors[: key.blended]])
        for y in range(round(stops[0] - size / 2), round(stops[-1] + size / 2)):
            pen.line((left, y, left + size, y), tuple(round(np.interp(y, stops, part)) for part in colors.T))
    return image


def _emptiest_corner(pixels: Any, size: tuple[int, int], margin: int, background: tuple[int, ...]) -> tuple[int, int]:
    (height, width, _), (across, down) = pixels.shape, size
    corners = [(x, y) for y in (height - down - margin, margin) for x in (margin, width - across - margin)]

    def covered(corner: tuple[int, int]) -> int:
        patch = pixels[corner[1] : corner[1] + down, corner[0] : corner[0] + across]
        return int(((patch[..., 3] > 0) & (np.abs(patch[..., :3] - np.array(background)).max(axis=2) > 8)).sum())

    return min(corners, key=covered)
