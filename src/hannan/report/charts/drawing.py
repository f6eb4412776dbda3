"""Charts as SVG for the page, or as one Matplotlib figure."""

import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from hannan.names import printable
from hannan.report.charts.chart import Chart, Key
from hannan.report.charts.colours import INK, MUTED
from hannan.report.charts.sheet import Sheet, shortened

WIDE, NARROW = 9.0, 3.7  # in inches
_CAPTION_WIDTH, _LEGEND_WIDTH = 145, 130  # in characters
_TITLE, _LINE, _LEGEND_LINE = 0.4, 0.14, 0.18  # heights, in inches
_SHAPES: dict[str, dict[str, Any]] = {
    "line": {},
    "dashes": {"linestyle": "--"},
    "dot": {"linestyle": "", "marker": "o", "markersize": 4},
    "tick": {"linestyle": "", "marker": "|", "markersize": 9, "markeredgewidth": 1.6},
}


def as_svg(chart: Chart, narrow: bool) -> str:
    """A phone gets a drawing of its own, since a wide one would shrink its text."""
    size = (NARROW, chart.narrow_height or chart.height) if narrow else (WIDE, chart.height)
    # The salt keeps ids apart from other drawings', and the same from one run to the next.
    settings = {"svg.fonttype": "none", "svg.hashsalt": f"{chart.title}{narrow}"}
    text = io.StringIO()
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser sets the text
        figure = Figure(figsize=size)
        chart.draw(Sheet(figure, 0, size[1], narrow))
        _as_typed(figure)
        figure.savefig(text, format="svg", transparent=True)
    return _compact(text.getvalue())


class _ShownOnce(Figure):
    """A notebook shows a cell's value, and then every figure that pyplot still holds."""

    def _repr_mimebundle_(self, **_: Any) -> None:
        from matplotlib import pyplot

        if "inline" in pyplot.get_backend():
            pyplot.close(self)


def as_figure(charts: Sequence[Chart]) -> Figure:
    from matplotlib import pyplot

    tops = [0.0, *accumulate(_head_height(chart) + chart.height for chart in charts)]
    figure = pyplot.figure(figsize=(WIDE, tops[-1]), layout="none", FigureClass=_ShownOnce)
    for chart, top in zip(charts, tops, strict=False):
        _draw_head(figure, chart, top)
        chart.draw(Sheet(figure, top + _head_height(chart), chart.height, narrow=False))
    _as_typed(figure)
    return figure


def _caption(chart: Chart) -> list[str]:
    return textwrap.wrap(printable(chart.caption), _CAPTION_WIDTH)


def _head_height(chart: Chart) -> float:
    legend_lines = -(-len(chart.keys) // _columns(chart.keys))
    return _TITLE + _LINE * len(_caption(chart)) + _LEGEND_LINE * legend_lines + 0.1


def _draw_head(figure: Figure, chart: Chart, top: float) -> None:
    def at(depth: float) -> tuple[float, float]:
        return 0.012, 1 - (top + depth) / figure.get_figheight()

    figure.text(*at(_TITLE - 0.1), printable(chart.title), size=11, weight="bold", color=INK)
    figure.text(*at(_TITLE), "\n".join(_caption(chart)), size=8, color=MUTED, va="top")
    if not chart.keys:
        return
    legend = figure.legend(
        [_handle(key) for key in chart.keys],
        ["-"] * len(chart.keys),  # Matplotlib would drop a label that starts with _
        loc="lower left",
        bbox_to_anchor=at(_head_height(chart)),
        ncols=_columns(chart.keys),
        frameon=False,
        fontsize=8.5,
        borderaxespad=0,
        handlelength=1.3,
        columnspacing=1.4,
    )
    for text, key in zip(legend.get_texts(), chart.keys, strict=True):
        text.set_text(shortened(key.label, 60))


def _columns(keys: Sequence[Key]) -> int:
    longest = max((len(shortened(key.label, 60)) for key in keys), default=0)
    return max(_LEGEND_WIDTH // (longest + 7), 1)


def _handle(key: Key) -> Any:
    if key.shape == "area":
        return Patch(color=key.colour, linewidth=0)
    return Line2D([], [], color=key.colour, **_SHAPES[key.shape])


def _as_typed(figure: Figure) -> None:
    """A name such as $x$ is not a formula."""
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)


def _compact(svg: str) -> str:
    """Ready to go inside HTML. Each pattern starts at a tag, which escaped text cannot imitate."""
    box = re.findall(r'viewBox="([^"]*)"', svg)[0]
    body = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("</metadata>") + len("</metadata>") :])
    return f'<svg viewBox="{box}">' + re.sub(r"<path [^>]*|<use [^>]*", _rounded, body)


def _rounded(tag: re.Match[str]) -> str:
    return re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+", r"\1", tag[0]))
