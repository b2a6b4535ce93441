"""Maps of built peptides, computed by gemmi with no help from the product."""

import gemmi
import numpy as np

import phisical_core as pc

from .peptides import pdb_text

OBLIQUE = ((38.0, 43.0, 83.0, 90.0, 104.0, 90.0), "P 1 21 1")


def crystal_of(atoms, cell=OBLIQUE[0], group=OBLIQUE[1]):
    structure = gemmi.read_pdb_string(pdb_text(atoms))
    structure.cell, structure.spacegroup_hm = gemmi.UnitCell(*cell), group
    structure.setup_cell_images()
    return structure


def coefficients(structure, resolution=2.0, labels=("FWT", "PHWT")):
    """An MTZ with the structure's own amplitudes and phases."""
    calculator = gemmi.DensityCalculatorX()
    calculator.d_min = resolution
    calculator.set_grid_cell_and_spacegroup(structure)
    calculator.put_model_density_on_grid(structure[0])
    data = gemmi.transform_map_to_f_phi(calculator.grid, half_l=True).prepare_asu_data(dmin=resolution)
    mtz = gemmi.Mtz(with_base=True)
    mtz.spacegroup = structure.find_spacegroup()
    mtz.set_cell_for_all(structure.cell)
    mtz.add_column(labels[0], "F")
    mtz.add_column(labels[1], "P")
    values = data.value_array
    mtz.set_data(np.column_stack([data.miller_array, np.abs(values), np.angle(values, deg=True)]).astype(np.float32))
    return mtz


def grid_of(structure, resolution=2.0):
    return coefficients(structure, resolution).transform_f_phi_to_map("FWT", "PHWT", sample_rate=3)


def as_map(grid, values=None):
    """A whole cell."""
    placement = np.column_stack([np.array(grid.unit_cell.orth.mat) / grid.shape, np.zeros(3)])
    crystal = pc.Crystal(grid.unit_cell.parameters, np.eye(3, 4)[None])
    return pc.Map(np.array(grid) if values is None else values, placement, crystal)


def map_of(atoms, resolution=2.0):
    return as_map(grid_of(crystal_of(atoms), resolution))
