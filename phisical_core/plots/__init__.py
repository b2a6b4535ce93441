"""Pictures, with matplotlib. `views` says what to plot, `field` computes it, and the other modules draw."""

from importlib.util import find_spec

from ..errors import PhisicalError

if not find_spec("matplotlib"):
    raise PhisicalError(
        "plots and the panel need matplotlib: run 'pip install matplotlib' (or 'conda install matplotlib-base') "
        "for this program's Python, and restart it. Colouring works without."
    )

from .charts import MOST_RINGS, Chart, backbone_chart, sequence_chart
from .field import Window
from .figures import (
    IMAGE_FORMATS,
    AnyField,
    AnyPlot,
    add_plot,
    arrange,
    field_of,
    key_to,
    kind_of,
    plot_size,
    residue_figure,
    save_figure,
    save_residue,
)
from .gallery import Gallery
from .overview import overview_figure
from .plot import Plot
from .svg import chart_frame, chart_points
from .views import CARBONYL, all_pairs, choose_views, has_carbonyl, scored_checks

__all__ = [
    "CARBONYL",
    "IMAGE_FORMATS",
    "MOST_RINGS",
    "AnyField",
    "AnyPlot",
    "Chart",
    "Gallery",
    "Plot",
    "Window",
    "add_plot",
    "all_pairs",
    "arrange",
    "backbone_chart",
    "chart_frame",
    "chart_points",
    "choose_views",
    "field_of",
    "has_carbonyl",
    "key_to",
    "kind_of",
    "overview_figure",
    "plot_size",
    "residue_figure",
    "save_figure",
    "save_residue",
    "scored_checks",
    "sequence_chart",
]
