"""Make the files of docs/tutorial.md: HIV-1 protease with three planted mistakes, and a simulated map of it.

The model is PDB entry 1HPV (Kim et al., J. Am. Chem. Soc. 117, 1181, 1995), which PyMOL ships. The deposited model's
amplitudes, with noise, stand for the measured ones. The phases are those of the spoilt model, as in a real map.
"""

import argparse
import os
from pathlib import Path

import gemmi
import numpy as np
from scipy.spatial.transform import Rotation

RESOLUTION = 2.5  # Å
NOISE = 0.1  # of each amplitude. With none, the faintest ripple of the difference map is over 3 σ.
# In chain A: the two atoms of an axis, the atoms that turn about it, and the angle. An atom is "NUMBER NAME".
MISTAKES = {
    "Leu 24 is in the wrong rotamer": ("24 CA", "24 CB", ["24 CG", "24 CD1", "24 CD2"], 120),
    "the peptide before Val 75 is flipped": ("74 CA", "75 CA", ["74 C", "74 O", "75 N"], 180),
    "the amide of Gln 58 is flipped": ("58 CG", "58 CD", ["58 OE1", "58 NE2"], 180),
}


def spoil(chain: gemmi.Chain) -> None:
    atoms = {f"{residue.seqid.num} {atom.name}": atom for residue in chain for atom in residue}
    for first, second, turned, degrees in MISTAKES.values():
        origin, tip = (np.array(atoms[each].pos.tolist()) for each in (first, second))
        turn = Rotation.from_rotvec((tip - origin) / np.linalg.norm(tip - origin) * degrees, degrees=True)
        for each in turned:
            atoms[each].pos = gemmi.Position(*(origin + turn.apply(atoms[each].pos.tolist() - origin)))


def structure_factors(structure: gemmi.Structure) -> gemmi.ComplexAsuData:
    calculator = gemmi.DensityCalculatorX()
    calculator.d_min = RESOLUTION
    calculator.set_grid_cell_and_spacegroup(structure)
    calculator.put_model_density_on_grid(structure[0])
    return gemmi.transform_map_to_f_phi(calculator.grid, half_l=True).prepare_asu_data(dmin=RESOLUTION)


def coefficients(truth: gemmi.Structure, model: gemmi.Structure) -> gemmi.Mtz:
    """2Fo-Fc and Fo-Fc, under REFMAC's labels."""
    calculated = structure_factors(model)
    fo, fc = np.abs(structure_factors(truth).value_array), np.abs(calculated.value_array)
    fo *= np.random.default_rng(0).normal(1, NOISE, len(fo))
    phase = np.angle(calculated.value_array, deg=True)
    mtz = gemmi.Mtz(with_base=True)
    mtz.spacegroup = model.find_spacegroup()
    mtz.set_cell_for_all(model.cell)
    for label, kind in {"FWT": "F", "PHWT": "P", "DELFWT": "F", "PHDELWT": "P"}.items():
        mtz.add_column(label, kind)
    mtz.set_data(np.column_stack([calculated.miller_array, 2 * fo - fc, phase, fo - fc, phase]).astype(np.float32))
    return mtz


def write_map(mtz: gemmi.Mtz, labels: tuple[str, str], path: Path) -> None:
    ccp4 = gemmi.Ccp4Map()
    ccp4.grid = mtz.transform_f_phi_to_map(*labels, sample_rate=3)
    ccp4.update_ccp4_header()
    ccp4.write_ccp4_map(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files go")
    folder = parser.parse_args().folder
    try:
        import pymol  # noqa: F401  (it sets PYMOL_DATA)
    except ImportError:
        parser.error("the model comes with PyMOL, which is not installed in this Python: see docs/install.md")
    truth = gemmi.read_pdb(os.path.expandvars("$PYMOL_DATA/tut/1hpv.pdb"), max_line_length=72)
    model = truth.clone()
    spoil(model[0]["A"])
    model.info["_struct.title"] = "1HPV WITH THREE PLANTED MISTAKES, FOR THE PHISICAL TUTORIAL"
    mtz = coefficients(truth, model)

    folder.mkdir(parents=True, exist_ok=True)
    model.write_pdb(str(folder / "round1.pdb"))
    mtz.write_to_file(str(folder / "round1.mtz"))
    write_map(mtz, ("FWT", "PHWT"), folder / "round1_2fofc.ccp4")
    write_map(mtz, ("DELFWT", "PHDELWT"), folder / "round1_fofc.ccp4")
    print(f"Wrote round1.pdb and its maps to {folder}. In chain A, {'; '.join(MISTAKES)}.")


if __name__ == "__main__":
    main()
