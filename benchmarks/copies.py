"""Many small structures, and one with the same atoms: copies of a structure's first amino acids, beside its file."""

from pathlib import Path

MANY, RESIDUES = 200, 100
_APART = 150.0  # Å


def copies(path: str) -> tuple[list[str], list[str]]:
    """The one file, and the many."""
    folder = Path(path).parent
    return [f"{folder}/one.cif"], [f"{folder}/copy{number}.cif" for number in range(MANY)]


def write_copies(path: str) -> None:
    import gemmi  # which ChimeraX lacks

    amino_acids = [residue for chain in gemmi.read_structure(path)[0] for residue in chain if residue.get_ca()]
    chains = []
    for number in range(MANY):
        chains.append(chain := gemmi.Chain(f"C{number}"))
        shift = gemmi.Position(*(_APART * (number // step % 6) for step in (1, 6, 36)))
        for index, residue in enumerate(amino_acids[:RESIDUES], 1):
            copy = chain.add_residue(residue)
            copy.seqid, copy.subchain, copy.entity_id = gemmi.SeqId(str(index)), "", ""
            for atom in copy:
                atom.pos += shift
    (one,), many = copies(path)
    for name, own in [(one, chains), *zip(many, ([chain] for chain in chains), strict=True)]:
        structure, model = gemmi.Structure(), gemmi.Model(1)
        for chain in own:
            model.add_chain(chain)
        structure.add_model(model)
        structure.setup_entities()
        structure.assign_label_seq_id(True)
        structure.make_mmcif_document().write_file(name)
