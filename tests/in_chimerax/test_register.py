"""A stretch that is out of register: its attributes and its marker, which follow the atoms."""

import numpy as np

from phisical_core.palette import HALO_COLOR

from support.peptides import write
from support.register import SHIFT, enzyme, out_of_register


def test_it_is_named_and_marked_along_the_chain(cx, toxin, tmp_path):
    path = write(tmp_path / "enzyme.pdb", out_of_register(enzyme(toxin.filename)))
    cx("close")
    cx(f'open "{path}"')
    cx("phisical color; phisical live")
    alphas = cx.atoms(":110-123@CA")
    assert {each.phisical_register_shift for each in alphas.residues} == {SHIFT}
    assert min(each.phisical_register_chance for each in alphas.residues) >= 0.5
    alphas[4].coord += 0.1
    cx.frame()
    assert np.linalg.norm(alphas.coords[:, None] - cx.balls(HALO_COLOR)[:, :3], axis=2).min(axis=1).max() < 0.01
