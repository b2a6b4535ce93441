"""From one format to the other, and from a structure in memory to either. gemmi does it."""

from typing import Any

import numpy as np

from ..errors import PhisicalError
from ..reading import StructureFile, is_mmcif
from ..structure import Atoms, elements_of, from_gemmi
from .pairing import columns_of


def converted(source: StructureFile, to_mmcif: bool) -> bytes:
    """Raises `ImportError` without gemmi."""
    import gemmi

    text, atoms = source.text(), source.atoms()
    try:
        structure = gemmi.read_structure_string(text, False, _format(is_mmcif(text)))
        read, own = columns_of(from_gemmi(structure)), columns_of(atoms)
        names = "xyz", "name", "residue", "chain", "number"
        is_whole = all(np.array_equal(np.sort(read[name], 0), np.sort(own[name], 0)) for name in names)
    except (RuntimeError, ValueError):
        is_whole = False
    if not is_whole:  # a dialect that gemmi misreads: it gets the header alone
        lines = [] if is_mmcif(text) else text.splitlines()
        skipped = ("ATOM", "HETATM", "ANISOU", "TER", "MODEL", "END", "CONECT")
        header = "".join(f"{line}\n" for line in lines if not line.lstrip().upper().startswith(skipped))
        structure = to_gemmi(atoms, gemmi.read_pdb_string(header + "END\n"))
    return as_bytes(structure, to_mmcif)


def _format(mmcif: bool) -> Any:
    import gemmi

    return gemmi.CoorFormat.Mmcif if mmcif else gemmi.CoorFormat.Pdb


def as_bytes(structure: Any, mmcif: bool) -> bytes:
    """The file of a `gemmi.Structure`, which is left as it is."""
    import gemmi

    structure = structure.clone()
    structure.setup_entities()
    if mmcif:
        structure.assign_label_seq_id(force=True)
        structure.name = "".join(structure.name.split()) or "model"
        return structure.make_mmcif_document(gemmi.MmcifOutputGroups(True, auth_all=True)).as_string().encode()
    if long := next((chain.name for model in structure for chain in model if len(chain.name) > 2), None):
        raise PhisicalError(f"a PDB file has no room for the chain name {long!r}: save the model as mmCIF")
    if (np.abs(from_gemmi(structure).xyz - 4500) >= 5499.9995).any():  # eight columns hold -999.999 to 9999.999
        raise PhisicalError("a PDB file has no room for its coordinates: save the model as mmCIF")
    structure.shorten_ccd_codes()
    return structure.make_pdb_string().encode()


def to_gemmi(atoms: Atoms, header: Any = None) -> Any:
    """A `gemmi.Structure` with these atoms and their crystal, and all else from `header`, which is one too."""
    import gemmi

    structure = gemmi.Structure() if header is None else header
    del structure[:]
    if crystal := atoms.crystal:
        structure.cell = gemmi.UnitCell(*crystal.cell)
        operations = [gemmi.seitz_to_op([*each.tolist(), [0, 0, 0, 1]]) for each in crystal.operators]
        if group := gemmi.find_spacegroup_by_ops(gemmi.GroupOps(operations)):
            structure.spacegroup_hm = group.xhm()
    columns = columns_of(atoms) | {"element": elements_of(atoms)}
    models: dict[int, dict[str, dict[tuple, Any]]] = {}
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        own = dict(zip(columns, values, strict=True))
        residues = models.setdefault(own["model"], {}).setdefault(own["chain"], {})
        if (key := (own["segment"], own["number"], own["icode"], own["residue"])) not in residues:
            residues[key] = residue = gemmi.Residue()
            residue.name, residue.segment = own["residue"].decode(), own["segment"]
            residue.seqid = gemmi.SeqId(own["number"], own["icode"] or " ")
        atom = gemmi.Atom()
        atom.name, atom.altloc, atom.element = (
            own["name"].decode(),
            own["altloc"] or "\0",
            gemmi.Element(own["element"]),
        )
        atom.pos, atom.occ, atom.b_iso = gemmi.Position(*own["xyz"]), own["occupancy"], np.nan_to_num(own["b_factor"])
        residues[key].add_atom(atom)
    for number, chains in enumerate(models.values(), 1):
        model = structure.add_model(gemmi.Model(number))
        for name, residues in chains.items():
            model.add_chain(gemmi.Chain(name)).append_residues(list(residues.values()))
    return structure
