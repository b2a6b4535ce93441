"""Imported first: where matplotlib is missing, it says how to get it."""

from importlib.util import find_spec

from ..errors import PhisicalError

if not find_spec("matplotlib"):
    raise PhisicalError(
        "plots and the panel need matplotlib: run 'pip install matplotlib' (or 'conda install matplotlib-base') "
        "for this program's Python, and restart it. Colouring works without."
    )
