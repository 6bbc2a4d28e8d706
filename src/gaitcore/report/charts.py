"""Charts by Matplotlib, with no pyplot: a report leaves the caller's backend and figures alone."""

import io
import warnings
from typing import cast

from gaitcore.base.errors import GaitError
from gaitcore.report.page import Figure

try:
    import matplotlib.figure
    from matplotlib.axes import Axes
except ModuleNotFoundError as error:
    raise GaitError(f'reports need Matplotlib ({error}); install the extra "plot", or matplotlib') from None


def new_axes(x_label: str, y_label: str) -> Axes:
    """The axes of a new chart."""
    figure = matplotlib.figure.Figure(figsize=(5, 2.9))
    # Fixed margins: a layout engine would draw each chart twice.
    axes = figure.add_axes((0.15, 0.16, 0.82, 0.8), xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def legend(axes: Axes) -> None:
    """Name the labelled lines, with no dollar sign taken for mathematics."""
    for text in axes.legend(frameon=False, fontsize="small").get_texts():
        text.set_parse_math(False)


def chart(axes: Axes, caption: str) -> Figure:
    """The axes' figure as SVG. Its text is left to the browser, which has fonts for every script."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        cast(matplotlib.figure.Figure, axes.figure).savefig(svg, format="svg", metadata={"Date": None})
    return Figure(svg.getvalue(), "svg+xml", (caption,))
