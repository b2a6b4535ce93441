"""PDB files and their dialects (PQR, PDBQT, CHARMM's), column by column and in the order of their lines.

gemmi reads only the header. It takes any text in an atom's columns for a number, so it cannot vouch for those lines.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..structure import Atoms, Residues, from_gemmi, run_starts
from .columns import BLANK, POINT, as_numbers, as_words, changes, is_digit
from .faults import NOT_A_STRUCTURE, LineError
from .pdb_labels import Labels, read_labels
from .pdb_lines import Lines, atom_columns, lost_atoms
from .pdb_loose import read_loose

# By atomic number, with X for an unknown one.
_PERIODIC_TABLE = (
    "X H HE LI BE B C N O F NE NA MG AL SI P S CL AR K CA SC TI V CR MN FE CO NI CU ZN GA GE AS SE BR KR RB SR Y ZR "
    "NB MO TC RU RH PD AG CD IN SN SB TE I XE CS BA LA CE PR ND PM SM EU GD TB DY HO ER TM YB LU HF TA W RE OS IR "
    "PT AU HG TL PB BI PO AT RN FR RA AC TH PA U NP PU AM CM BK CF ES FM MD NO LR RF DB SG BH HS MT DS RG CN NH FL "
    "MC LV TS OG "
)
ELEMENTS = _PERIODIC_TABLE.split()
ATOMIC_NUMBERS = {symbol: number for number, symbol in enumerate(ELEMENTS)} | {"D": 1}


def parse_pdb(text: str) -> Atoms:
    """The atoms, with what the header adds to them."""
    lines = Lines.of(text)
    atoms, header = pdb_atoms(lines), _header(lines)
    names = atoms.residues.name
    for full, shortened in header.shortened_ccd_codes:
        names[names == shortened.encode()] = full
    stated = from_gemmi(header)
    return replace(atoms, crystal=stated.crystal, ncs=stated.ncs)


def pdb_atoms(lines: Lines) -> Atoms:
    """One atom for each ATOM and HETATM line. Raises for the first line that cannot be accounted for."""
    faults = list(lost_atoms(lines))
    if lines.is_atom.any():
        try:
            atoms = _atoms(lines)
        except LineError as fault:
            faults.append(fault)
    elif not faults:
        raise ValueError(f"no atoms found: {NOT_A_STRUCTURE}")
    if faults:
        raise min(faults, key=lambda fault: fault.index)
    return atoms


def _atoms(lines: Lines) -> Atoms:
    indices = np.flatnonzero(lines.is_atom)
    field = atom_columns(lines, indices)
    xyz, name = _coordinates(field), as_words(field[12:16])
    # Trajectories part their frames with any of these.
    frame = lines.begin_with("MODEL", "ENDMDL", "END", whole_word=True).cumsum()[indices]
    breaks = run_starts(frame, lines.begin_with("TER", whole_word=True).cumsum()[indices])

    # Labels are read once for each run of lines that share them.
    loose = np.isnan(xyz).any(1)
    starts = breaks | changes(field[16:30]) | run_starts(loose)
    run = starts.cumsum() - 1
    labels = read_labels(np.where(loose[starts], np.uint8(BLANK), field[:30, starts]))
    loose |= np.isnan(labels.number)[run]
    if labels.ambiguous.any():
        index = indices[starts][labels.ambiguous][0]
        raise LineError(index, _ambiguity(lines[index]))
    field[16, labels.takes_altloc[run]] = BLANK

    if loose.any():
        starts |= loose
        chains = np.unique(labels.chain[run[~loose]]).astype(str).tolist()
        labels = Labels(*(column[run[starts]] for column in vars(labels).values()))
        run = starts.cumsum() - 1
        found = read_loose([lines[index] for index in indices[loose]], indices[loose], chains)
        name[loose], xyz[loose], field[54:, loose] = found.name, found.xyz, found.tail
        field[16, loose] = found.altloc.view(np.uint8)
        own = run[loose]
        labels.name[own], labels.chain[own] = found.residue, found.chain
        labels.number[own], labels.icode[own] = found.number, found.icode

    occupancy, b_factor = _occupancy_and_b(field)
    _blank_foreign_columns(field)
    firsts = breaks | changes(field[72:76])
    firsts[starts] |= run_starts(labels.name, labels.chain, labels.number, labels.icode)
    residues = Residues(
        model=run_starts(frame[firsts]).cumsum(),
        segment=_text(as_words(field[72:76, firsts])),
        chain=_text(labels.chain[run[firsts]]),
        number=labels.number[run[firsts]].astype(np.int64),
        icode=_text(labels.icode[run[firsts]]),
        name=labels.name[run[firsts]],
    )
    altloc = (field[16] * (field[16] != BLANK)).astype(np.uint32).view("U1")
    return Atoms(name, altloc, xyz, firsts.cumsum() - 1, residues, _elements(field), occupancy, b_factor)


def _coordinates(field: NDArray) -> NDArray:
    """Shape (lines, 3), in Å; NaN unless each of the three fills the right end of its eight columns."""
    fields = np.hstack([field[first : first + 8] for first in (30, 38, 46)])
    values, pointed = as_numbers(fields)
    values[~(pointed & is_digit(fields[-1]))] = np.nan
    xyz = values.reshape(3, -1).T.astype(np.float32, order="C")
    # A z that runs on, or an x that begins early, has been cut by the columns.
    xyz[(is_digit(field[54]) & (field[50] != POINT)) | ((field[29] != BLANK) & (field[30] != BLANK))] = np.nan
    return xyz


def _occupancy_and_b(field: NDArray) -> tuple[NDArray, NDArray]:
    """1 and NaN where they are absent, or where a PQR file has its charge and radius."""
    occupancy, b_factor = as_numbers(np.hstack([field[54:60], field[60:66]]))[0].reshape(2, -1)
    runs_on = np.isnan(b_factor) & is_digit(field[60])
    are_charges = (occupancy < 0).any() and not (occupancy == 1).mean() > 0.5
    occupancy[np.isnan(occupancy) | runs_on | are_charges] = 1
    b_factor[runs_on | are_charges] = np.nan
    return occupancy.astype(np.float32), b_factor.astype(np.float32)


def _blank_foreign_columns(field: NDArray) -> None:
    """Leave in columns 73 to 78 only what is a segment and an element."""
    # A B-factor of 1000 or more pushes them to the right.
    pushed = np.flatnonzero((field[64] == POINT) & is_digit(field[66]) & is_digit(field[60:64]).all(0))
    field[66:79, pushed] = field[67:80, pushed]
    # PDBQT has a partial charge and an atom type there.
    charged = (is_digit(field[69:74]) & (field[70:75] == POINT) & is_digit(field[71:76])).any(0)
    # Old entries have their name and a line number, whose last digit varies as no charge does.
    numbered = is_digit(field[79])
    numbered &= len(np.unique(field[79, numbered])) > 5
    field[72:78, charged | numbered] = BLANK


def _elements(field: NDArray) -> NDArray:
    """Atomic numbers from columns 77 and 78, or 0."""
    code = field[76].astype(np.intp) * 256 + field[77]
    numbers = np.zeros(256 * 256, np.uint8)
    for each in np.flatnonzero(np.bincount(code)).tolist():
        numbers[each] = ATOMIC_NUMBERS.get(each.to_bytes(2, "big").decode().strip().upper(), 0)
    return numbers[code]


def _header(lines: Lines) -> Any:
    """The cell, its symmetry, and the full names of residues, as a `gemmi.Structure`."""
    import gemmi  # saving from a viewer does without

    indices = np.flatnonzero(lines.begin_with("CRYST1", "SCALE", "MTRIX", "HETNAM")).tolist()
    try:
        return gemmi.read_pdb_string("".join(f"{lines[index]}\n" for index in indices) + "END\n")
    except RuntimeError as error:
        raise LineError(int(lines.begin_with("CRYST1").argmax()), f"cannot read the unit cell: {error}") from None


def _text(words: NDArray) -> NDArray:
    """ASCII bytes as text, no wider than the longest. Widening the bytes is far quicker than decoding them."""
    letters = words.view(np.uint8).reshape(len(words), -1)
    width = max(int(letters.any(0).sum()), 1)
    return letters[:, :width].astype(np.uint32, order="C").view(f"U{width}").ravel()


def _ambiguity(line: str) -> str:
    return (
        f"this is {line[17:21]} of chain {line[21]} or {line[17:20]} of chain {line[20:22]}, "
        "and nothing in the file tells which: save the model as mmCIF"
    )
