"""What `Atoms` carries from ChimeraX."""

import numpy as np
import pytest

from support.peptides import pdb_text, peptide, with_conformers


@pytest.mark.parametrize("third", [False, True])
def test_each_alternate_location_has_its_own_occupancy_and_b_factor(cx, tmp_path, third):
    lines = pdb_text(with_conformers(peptide(), peptide(angles={2: {"chi1": 170}}))).splitlines()
    lines = [line for line in lines if line.startswith("ATOM")]
    if third:  # CG shows A, and the atoms beyond it have only B and C
        lines = [line.replace("ALEU", "CLEU") if " CD" in line else line for line in lines]
    shares = {" ": 1, "A": 0.5, "B": 0.3, "C": 0.2}
    lines = [f"{line[:54]}{shares[line[16]]:6.2f}{10 + index:6.2f}{line[66:]}" for index, line in enumerate(lines)]
    (tmp_path / "a.pdb").write_text("\n".join(lines))
    (structure,) = cx(f'open "{tmp_path / "a.pdb"}"')
    for label in "BA":
        structure.residues[1].set_alt_loc(label)
    cx.frame()
    shown = structure.atoms.alt_locs.tolist()
    atoms = cx.viewer.everything()[0].molecule.atoms
    order = np.argsort(atoms.b_factor)
    assert atoms.b_factor[order].tolist() == list(range(10, 10 + len(lines)))
    assert atoms.altloc[order].tolist() == [line[16].strip() for line in lines]
    assert atoms.occupancy[order] == pytest.approx([shares[line[16]] for line in lines])
    assert atoms.xyz[order, 0] == pytest.approx([float(line[30:38]) for line in lines])
    assert atoms.element[order].tolist() == [{"C": 6, "N": 7, "O": 8}[line[13]] for line in lines]
    assert structure.atoms.alt_locs.tolist() == shown
    assert not cx.session.change_tracker.changed
