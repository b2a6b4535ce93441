"""Every accepted source, as `Atoms`."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from .arrays import NAME
from .atoms import Atoms, Residues, as_coordinates
from .crystal import Crystal, as_operators


def to_atoms(source: Any) -> Atoms:
    """`source` is a `gemmi.Structure`, a Bio.PDB entity, or `Atoms`. The result shares no coordinates with it."""
    if isinstance(source, Atoms):
        return replace(source, xyz=as_coordinates(source.xyz))
    if hasattr(source, "make_mmcif_document"):
        return from_gemmi(source)
    if hasattr(source, "get_atoms") and hasattr(source, "level"):
        return from_biopython(source)
    raise PhisicalError(
        f"cannot check an object of type {type(source).__name__}: "
        "give a path, a gemmi.Structure, a Bio.PDB entity or Atoms"
    )


def from_gemmi(structure: Any) -> Atoms:
    chains = [(number, chain) for number, model in enumerate(structure, 1) for chain in model]
    segments: list[str] = []
    sizes: list[int] = []
    for _, chain in chains:
        segments += map(attrgetter("segment"), members := list(chain))
        sizes += map(len, members)
    flat = _flatten(structure)
    counts = np.array(sizes, np.intp)
    filled = counts > 0
    starts = (counts.cumsum() - counts)[filled]
    chain_of = np.arange(len(chains)).repeat([len(chain) for _, chain in chains])[filled]
    numbers = flat.resnums[starts].astype(np.int64)
    residues = Residues(
        model=np.array([number for number, _ in chains], int)[chain_of],
        segment=np.array(segments, str)[filled] if any(segments) else np.zeros(len(starts), "U1"),
        chain=np.array([chain.name for _, chain in chains], str)[chain_of],
        number=np.where(numbers == -(2**31), 0, numbers),  # gemmi's mark for a missing number
        icode=_characters(flat.icodes[starts]),
        name=flat.residue_names.view(NAME).ravel()[starts],
    )
    return Atoms(
        name=flat.atom_names.view(NAME).ravel(),
        altloc=_characters(flat.altlocs),
        xyz=as_coordinates(flat.pos),
        residue=np.arange(len(starts)).repeat(counts[filled]),
        residues=residues,
        element=flat.elements,
        occupancy=flat.occ,
        b_factor=flat.b_iso,
        crystal=gemmi_crystal(structure.cell, structure.find_spacegroup()),
        ncs=as_operators([np.c_[op.tr.mat.tolist(), op.tr.vec.tolist()] for op in structure.ncs if not op.given]),
    )


def gemmi_crystal(cell: Any, space_group: Any) -> Crystal | None:
    """From a `gemmi.UnitCell`, and a `gemmi.SpaceGroup` or None."""
    if cell.explicit_matrices:  # SCALE records say that the model is not in the frame that the cell implies
        return None
    operations = space_group.operations() if space_group else ()
    return Crystal.of(cell.parameters, [operation.float_seitz() for operation in operations])


def _flatten(structure: Any) -> Any:
    import gemmi

    try:
        return gemmi.FlatStructure(structure)
    except RuntimeError:
        # It holds names of up to seven characters. Those of chains are read from the structure itself.
        structure = structure.clone()
        for chain in (chain for model in structure for chain in model):
            chain.name = ""
            for residue in chain:
                residue.subchain = residue.entity_id = ""
                residue.name = residue.name[:7]
                for atom in residue:
                    atom.name = atom.name[:7]
        return gemmi.FlatStructure(structure)


def _characters(codes: NDArray) -> NDArray:
    points = codes.view(np.uint8).astype(np.uint32)
    points[points == ord(" ")] = 0
    return points.view("U1")


def from_biopython(entity: Any) -> Atoms:
    """A structure, model, chain or residue, with all its alternate locations."""
    import gemmi

    rows = []
    for number, model in enumerate(entity if entity.level == "S" else [entity], 1):
        for position in [model] if model.level == "R" else model.get_residues():
            for residue in position.disordered_get_list() if position.is_disordered() == 2 else [position]:
                chain = residue.get_parent().id.strip() if residue.get_parent() else ""
                label = residue.resname.strip(), residue.id[1], residue.id[2].strip(), residue.segid.strip()
                for atom in residue.get_unpacked_list():
                    element = gemmi.Element(atom.element or "X").atomic_number
                    occupancy = 1.0 if atom.occupancy is None else atom.occupancy
                    own = atom.name, atom.altloc.strip(), atom.coord, element, occupancy, atom.bfactor
                    rows.append((*own, number, chain, *label))
    names: tuple[str, ...] = ("name", "altloc", "xyz", "element", "occupancy", "b_factor")
    names += ("model", "chain", "residue", "number", "icode", "segment")
    columns: dict[str, Any] = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    return Atoms.from_columns(**columns)
