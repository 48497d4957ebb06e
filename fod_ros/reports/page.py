"""Self-contained HTML pages, with their pictures and plots inside."""

import io
import warnings
from base64 import b64encode
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from fod_ros.core.files import write_atomically
from fod_ros.core.plot import Plot
from fod_ros.core.types import Array
from fod_ros.perception.photos import as_jpeg

_LEGEND_ENTRIES = 12


def jpeg_uri(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"


def local_time(unix: float, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(unix).astimezone().isoformat(" ", precision)


def _picture_uri(bgr: Array) -> str:
    return jpeg_uri(as_jpeg(bgr, 85))


def _plot_uri(plot: Plot) -> str:
    # Text stays text, which the browser draws: Matplotlib's own font has no Chinese, and would read $ as mathematics.
    with rc_context({"svg.fonttype": "none", "text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(9, 2.8), layout="constrained")
        axes = figure.subplots()
        drawn = [axes.plot(*points.T, "-" if plot.lines else "o", markersize=3)[0] for points in plot.series.values()]
        axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
        axes.grid(alpha=0.3)
        if len(drawn) <= _LEGEND_ENTRIES:
            figure.legend(drawn, [name[-40:] for name in plot.series], loc="outside right center")
        stream = io.BytesIO()
        figure.savefig(stream, format="svg")
    return f"data:image/svg+xml;base64,{b64encode(stream.getvalue()).decode()}"


def write_page(path: Path, template: str, **values: object) -> None:
    environment = Environment(loader=PackageLoader("fod_ros", "reports"), autoescape=True, undefined=StrictUndefined)
    environment.filters.update(picture_uri=_picture_uri, plot_uri=_plot_uri)
    write_atomically(path, environment.get_template(template).render(values).encode())
