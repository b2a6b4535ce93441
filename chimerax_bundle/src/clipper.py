"""The Clipper and ISOLDE bundles. Neither is imported before the user has opened something with it.

Clipper's volume of a crystal is a small window that is refilled in place as the view moves. The map is its `xmap`.
"""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from phisical_core.errors import PhisicalError
from phisical_core.maps import Map
from phisical_core.structure import Crystal

# By Clipper's names, from the least fit to judge a model by: one calculated from that model, ISOLDE's potential (it
# lacks the free reflections), a sharpened or smoothed one, and one that does not follow the model.
_DRAWBACKS = [
    re.compile(each, re.IGNORECASE)
    for each in (
        r"\bF-?(calc|model|atoms|bulk|mask)|(?<![-\w])FC(\b|_)|\bANOM",
        "MDFF",
        "_(sharp|smooth)_",
        r"\(STATIC\)",
    )
]


def is_window(volume: Any) -> bool:
    return hasattr(type(volume), "xmap")


def is_spare(volume: Any) -> bool:
    """Of a crystal's maps, all are but its plainest one and its plainest difference map."""
    siblings = (each for each in volume.mapset.child_models() if is_window(each))
    alike = [each for each in siblings if each.is_difference_map == volume.is_difference_map]
    return volume is not min(alike, key=_drawbacks, default=volume) or _drawbacks(volume)[0]


def stamp(volume: Any) -> Hashable:
    """The mean and σ of the whole cell change whenever the map is worked out anew, and not when the window moves."""
    return tuple(volume.stats), tuple(volume.mapset.grid.dim)


def whole_cell(volume: Any, name: str) -> Map:
    from chimerax.clipper import Coord_grid

    cell, sampling = volume.mapset.cell, volume.mapset.grid.dim
    values = np.empty(sampling, np.float32)
    volume.xmap.export_section_numpy(Coord_grid(np.zeros(3, int)), values)
    crystal = Crystal(tuple(map(float, (*cell.dim, *cell.angles_deg))), np.eye(3, 4)[None])
    return Map(values, np.column_stack([crystal.axes / sampling, np.zeros(3)]), crystal, name)


def is_simulating(session: Any) -> bool:
    """Whether ISOLDE is moving atoms in every frame."""
    simulation = _simulation(session)
    return simulation is not None and not simulation.pause


@contextmanager
def moving(session: Any, atoms: Any) -> Iterator[None]:
    """A block that moves atoms. A paused simulation is given their new places; a running one would overwrite them."""
    simulation = _simulation(session)
    is_simulated = simulation is not None and simulation.atoms.intersects(atoms)
    if is_simulated and not simulation.pause:
        raise PhisicalError("ISOLDE's simulation would move these atoms straight back: pause or stop it first")
    yield
    if is_simulated:
        simulation.push_coords_to_sim()


def _simulation(session: Any) -> Any:
    isolde = getattr(session, "isolde", None)
    return isolde.sim_handler if isolde is not None and isolde.simulation_running else None


def _drawbacks(volume: Any) -> list[bool]:
    return [bool(each.search(volume.name)) for each in _DRAWBACKS]
