"""The look that all plots share."""
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

Axes = Any
FORMATS = ("svg", "png")
# Paul Tol's schemes, which colour-blind readers can tell apart.
COLOURS = ("#4477aa", "#ee7733", "#228833", "#aa3377", "#66ccee", "#ccbb44", "#332288", "#cc3311",
           "#bbbbbb")
GUIDE = {"color": "#333333", "linewidth": 1, "linestyle": "--"}

matplotlib.rcParams.update({
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "axes.prop_cycle": matplotlib.cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "legend.frameon": False,
    # Small files that are the same for the same data.
    "svg.fonttype": "none",
    "svg.hashsalt": "keyfold",
})


def make_figure(title: str, subtitle: str, height: float, width: float = 7.5) -> Figure:
    """Sizes are in inches."""
    heading = 0.35 + 0.15 * len(subtitle.splitlines())
    figure = Figure(figsize=(width, height + heading), layout="constrained")
    inch = 1 / (height + heading)
    figure.get_layout_engine().set(rect=(0, 0, 1, height * inch))
    figure.text(0.01, 1 - 0.08 * inch, title, va="top", size=11, weight="bold")
    figure.text(0.01, 1 - 0.3 * inch, subtitle, va="top", size=8, color="#555555")
    return figure


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=110, metadata={"Date": None})
    print(path)
