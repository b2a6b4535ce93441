"""Starting quickly. This file loads nothing else, so that it can be used before the rest."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Modules are never garbage, but loading them sets the collector searching all that the program holds."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # the two put everything in the oldest generation, without looking at it
        if was_enabled:
            gc.enable()
