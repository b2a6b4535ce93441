"""Stand-ins for Clipper's maps and ISOLDE's simulation, which cannot be installed here, inside the real ChimeraX.

They have the attributes and the order of events of those bundles' sources.
"""

from types import SimpleNamespace

import numpy as np
from chimerax.core.models import Model
from chimerax.map import Volume
from chimerax.map_data import ArrayGridData

from phisical_core.structure import Crystal

WINDOW = 20  # nodes along each axis


class CoordGrid:
    def __init__(self, uvw):
        self.uvw = np.array(uvw, int)


class Xmap:
    def __init__(self, values):
        self._values, self.exported = values, 0

    def export_section_numpy(self, origin, target):
        assert target.dtype == np.float32  # or the real one fills a converted copy
        assert target.flags.c_contiguous
        axes = zip(origin.uvw, target.shape, self._values.shape, strict=True)
        target[:] = self._values[np.ix_(*(np.arange(first, first + size) % period for first, size, period in axes))]
        self.exported += target.size


class XmapSet(Model):
    def __init__(self, session, cell, sampling):
        super().__init__("Crystallographic maps", session)
        self.cell = SimpleNamespace(dim=np.array(cell[:3], float), angles_deg=np.array(cell[3:], float))
        self.grid = SimpleNamespace(dim=np.array(sampling))
        self.steps = Crystal(cell, np.eye(3, 4)[None]).axes / sampling
        session.models.add([self])


class XmapHandler(Volume):
    """A window on a periodic map, which is refilled in place."""

    def __init__(self, mapset, name, values, is_difference_map=False):
        self.mapset, self.is_difference_map, self._xmap = mapset, is_difference_map, Xmap(values)
        self._window, self._corner = np.empty([WINDOW] * 3, np.float32), np.zeros(3, int)
        data = ArrayGridData(self._window.T, step=mapset.cell.dim / mapset.grid.dim, cell_angles=mapset.cell.angles_deg)
        super().__init__(mapset.session, data)
        self.name = name
        self.recalculate(values)
        mapset.add([self])

    @property
    def xmap(self):
        return self._xmap

    def recalculate(self, values):
        self._xmap._values, self.stats = values, (values.mean(), values.std(), values.std())
        self.move_window(self._corner)

    def move_window(self, corner):
        self._corner = corner
        self.data.set_origin(tuple(self.mapset.steps @ corner))
        self.xmap.export_section_numpy(CoordGrid(corner), self._window)
        self.data.values_changed()


class Simulation:
    """ISOLDE's `sim_handler`. It has coordinates of its own, and writes them to the atoms in each frame."""

    def __init__(self, atoms):
        self.atoms, self.pause, self._coords, self._pending = atoms, False, atoms.coords, None

    def push_coords_to_sim(self):
        self._pending = self.atoms.coords

    def resume(self):
        self.pause = False
        if self._pending is not None:
            self._coords, self._pending = self._pending, None

    def step(self):
        if not self.pause:
            self.atoms.coords = self._coords
