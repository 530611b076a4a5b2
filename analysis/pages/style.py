"""How the HTML pages look."""

import base64
import io
from pathlib import Path

from markupsafe import Markup
from PIL import Image

from topicrates.analysis.figures.style import PRINT_DPI

SCREEN_PIXELS_PER_INCH = 128
CSS = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 80em; margin: 1em auto; padding: 0 1em;
  color: #1a1a1a; background: #fff }
h1 { font-size: 1.6em; margin: 0 } h2 { font-size: 1.15em; margin: .8em 0 .2em } p { margin: .4em 0 }
.answer { font-size: 1.15em; font-weight: 600 }
.alarm { border-left: 4px solid #b3261e; background: #fdf0ee; padding: .1em .8em .4em; margin: .5em 0 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .2em .6em; border-bottom: 1px solid #ddd; vertical-align: top }
.short, .numbers td { white-space: nowrap }
a { color: #005a8e } td a { text-decoration-color: #b8cfdd }
.supported { color: #00654a; font-weight: 600 }
.contradicted { color: #b3261e; font-weight: 600 }
.undecided { color: #8a5a00; font-weight: 600 }
.open { color: #444; font-weight: 600 }
figure { margin: 2em 0 1em } img { max-width: 100%; height: auto }
figcaption, small { font-size: 13px; color: #444 }
"""


def screen_width(path: Path) -> int:
    with Image.open(path) as image:
        return round(image.width * SCREEN_PIXELS_PER_INCH / PRINT_DPI)


def embedded_image(image: Image.Image, description: str) -> Markup:
    image.save(png := io.BytesIO(), "PNG")
    tag = Markup('<img width="{}" alt="{}" src="data:image/png;base64,{}">')
    width = round(image.width * SCREEN_PIXELS_PER_INCH / PRINT_DPI)
    return tag.format(width, description, base64.b64encode(png.getvalue()).decode())
