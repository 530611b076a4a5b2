"""The look that every figure shares, and how figures are saved."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from topicrates.analysis.figures.fonts import fonts_for
from topicrates.analysis.figures.settings import FONTS, Style

# Okabe and Ito's colours, safe for colour-blind readers; markers differ too, for print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "*")
SMALL = 0.89  # the size of ticks, legends and verdicts, as a share of `font_size`
LEADING, ROOT_LEADING = 1.15, 1.4
PRINT_DPI = 200


class StyledFigure(Figure):
    """Matplotlib reads some settings only as it draws or saves, so the figure carries its own."""

    def __init__(self, *args: Any, settings: Any = None, **kwargs: Any) -> None:
        self.settings = settings
        super().__init__(*args, **kwargs)

    def draw(self, renderer: Any) -> None:
        with rc_context(self.settings):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with rc_context(self.settings):
            super().savefig(*args, **kwargs)


def matplotlib_settings(style: Style) -> Any:
    family, mathematics = FONTS.get(style.font, (style.font, "custom"))
    return {
        "font.family": list(dict.fromkeys([family, "DejaVu Sans"])),
        "mathtext.fontset": mathematics,
        "mathtext.fallback": "stix",
        **{
            f"mathtext.{key}": family.replace("-", r"\-") + kind
            for key, kind in (("rm", ""), ("cal", ""), ("it", ":italic"), ("bf", ":bold"))
        },
        "text.parse_math": True,  # users' text must pass through `typeset`, or turn this off for itself
        "text.usetex": False,
        "text.hinting": "no_hinting",  # so that a line is as wide in the PNG as it was measured
        **dict.fromkeys(["font.size", "axes.titlesize", "axes.labelsize"], style.font_size),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL * style.font_size),
        **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
        **dict.fromkeys(["xtick.minor.width", "ytick.minor.width"], 0.4),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
        "lines.linewidth": 0.9,
        "lines.markersize": 0.4 * style.font_size,
        "lines.markeredgewidth": 0.7,
        "figure.constrained_layout.w_pad": 0.06,
        "savefig.bbox": "standard",
        "pdf.fonttype": 42,  # journals reject the default Type 3 fonts
    }


def series_style(index: int) -> dict[str, Any]:
    """Markers after the first are hollow, so that series which coincide stay visible."""
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
    return {"color": colour, "marker": marker, "markerfacecolor": "none" if index else colour}


def leading(text: str) -> float:
    return ROOT_LEADING if r"\sqrt" in text else LEADING


def set_type(figure: Figure) -> None:
    """Borrow from other fonts what this one lacks, and space lines alike in any font."""
    texts = [text for text in figure.findobj(Text) if text.get_text()]
    families = fonts_for(text.get_text().replace("\n", "") for text in texts)[0]
    for text in texts:
        text.set_fontfamily(families)
        if "\n" in text.get_text():
            text.set_linespacing(leading(text.get_text()))


def save_figure(figure: Figure, stem: Path) -> None:
    """Write PNG and PDF, with no date, so that the same data give the same bytes."""
    figure.set_dpi(PRINT_DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    # A palette makes the file a third of the size.
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    pixels.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(f"{stem}.png")
    figure.set_layout_engine("none")  # the layout is done
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
