"""Every atom line is read, or the file is refused with that line's number and the cause."""

import random

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.reading import read_atoms

from support.compare import assert_same_rows
from support.peptides import at, change, cif_text, flawed, pdb_text, peptide, shifted, with_conformers
from support.places import shipped_with_pymol

ATOMS = shifted(
    flawed() + with_conformers(*[change(peptide(), number=lambda atom: atom.number + 30)] * 2), (-120, 0, 0)
)
LINES = pdb_text(ATOMS).splitlines()[:-1]
CIF = cif_text(flawed()).splitlines()


@pytest.fixture
def read(tmp_path):
    def read(lines, end="\n"):
        (tmp_path / "model").write_text("\n".join(lines) + end, "utf-8")
        return read_atoms(tmp_path / "model")

    return read


def labels(atoms):
    columns = (getattr(atoms.residues, name)[atoms.residue] for name in ("name", "segment", "chain", "number"))
    return list(zip(atoms.name.astype(str), atoms.altloc, *(column.astype(str) for column in columns), strict=True))


def expected(atoms):
    return [(a.name, a.altloc, a.residue, a.segment, a.chain, str(a.number)) for a in atoms]


def spaced(line, n):
    return " ".join([line[:6], line[6:11], line[12:16], line[16:20], line[21], line[22:26], *xyz(line), line[54:]])


def xyz(line):
    return line[30:38], line[38:46], line[46:54]


# How each line is rewritten, and what that does to its labels.
DIALECTS = {
    "indented": (lambda line, n: " \t"[n % 2] * (n % 3) + line, {}),
    "lower case": (lambda line, n: f"atom{line[4:]}", {}),
    "six-digit serial": (lambda line, n: f"ATOM  {99_990 + n:5}{line[11:]}", {}),
    "serial from column 6": (lambda line, n: f"ATOM {100_000 + n}{line[11:]}", {}),
    "serial of stars": (lambda line, n: f"ATOM  *****{line[11:]}", {}),
    "two-letter chain": (lambda line, n: f"{line[:20]}AB{line[22:]}", {"chain": "AB"}),
    "chain that shifts": (lambda line, n: f"{line[:21]}A1{line[22:]}", {"chain": "A1"}),
    "chain of three": (lambda line, n: f"{line[:21]}AAB{line[22:]}", {"chain": "AAB"}),
    "five-digit number": (
        lambda line, n: f"{line[:22]}{int(line[22:26]) + 9990:4}".ljust(27) + line[27:],
        {"number": lambda atom: atom.number + 9990},
    ),
    "number that shifts": (
        lambda line, n: f"{line[:22]}{int(line[22:26]) + 9990:4}{line[26:]}",
        {"number": lambda atom: atom.number + 9990},
    ),
    "wide coordinates": (lambda line, n: f"{line[:30]} {' '.join(xyz(line))}{line[54:]}", {}),
    "single blanks": (lambda line, n: " ".join(spaced(line, n).split()), {}),
    "tabs": (lambda line, n: "\t".join(spaced(line, n).split()), {}),
    "PQR": (lambda line, n: f"{line[:54]} {n % 3 - 1:7.4f} 1.8500", {}),
    "wide PQR": (lambda line, n: f"{line[:30]} {' '.join(xyz(line))} {n % 3 - 1:7.4f} 1.8500", {}),
    "PDBQT": (lambda line, n: f"{line[:70]}{n / 1000 - 0.1:6.3f} {line[13]}A", {}),
    "bare digit as charge": (lambda line, n: f"{line[:72]}PROA{line[76:78]} {'' if n else 1}", {"segment": "PROA"}),
    "zero as every charge": (lambda line, n: f"{line[:72]}PROA{line[76:78]} 0", {"segment": "PROA"}),
    "wide B": (lambda line, n: f"{line[:60]}{n * 9:6.2f}      PROA{line[76:]}", {"segment": "PROA"}),
    "stray ANISOU": (lambda line, n: f"ANISOU{line[6:28]}{'   2500' * 6}\n" * 2 + line, {}),
    "atoms in comments": (lambda line, n: f"#{line}\nREMARK {line}\n{line}", {}),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_gives_the_atoms_that_were_written(read, dialect):
    edit, changed = DIALECTS[dialect]
    atoms = read([edit(line, n) for n, line in enumerate(LINES)])
    assert labels(atoms) == expected(change(ATOMS, **changed))
    np.testing.assert_allclose(atoms.xyz, [atom.xyz for atom in ATOMS], atol=6e-4)
    if "PQR" in dialect:
        assert (atoms.occupancy == 1).all()
        assert np.isnan(atoms.b_factor).all()
    else:
        assert atoms.occupancy.tolist() == [0.5 if atom.altloc else 1 for atom in ATOMS]
    if "PQR" not in dialect and dialect != "PDBQT":
        assert atoms.element.tolist() == [gemmi.Element(atom.name[0]).atomic_number for atom in ATOMS]


@pytest.mark.parametrize("name", ["1tii.pdb", "il2.pdb"])
def test_the_columns_are_those_that_gemmi_reads(name):
    atoms = read_atoms(path := shipped_with_pymol(name))
    structure = gemmi.read_pdb(str(path))
    theirs = [site.atom for site in structure[0].all()]
    assert atoms.name.astype(str).tolist() == [atom.name for atom in theirs]
    assert atoms.xyz.tolist() == np.float32([atom.pos.tolist() for atom in theirs]).tolist()
    assert atoms.b_factor.tolist() == [atom.b_iso for atom in theirs]
    assert atoms.occupancy.tolist() == [atom.occ for atom in theirs]
    assert atoms.element.tolist() == [atom.element.atomic_number for atom in theirs]
    assert_same_rows(pc.check(path).records(), pc.check(structure).records())


def test_atoms_keep_the_order_of_their_lines(read):
    order = random.Random(0).sample(range(len(LINES)), len(LINES))
    assert labels(read([LINES[n] for n in order])) == expected([ATOMS[n] for n in order])


HISTIDINES = peptide("HIS ALA HIS HIS SER")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (change(HISTIDINES, residue=lambda atom: f"{atom.residue}A", chain="B"), change(HISTIDINES, chain="AB")),
        (same := change(HISTIDINES, lambda atom: atom.residue == "HIS", residue="HISA"), same),
        (same := change(HISTIDINES, at(5), residue="SERP"), same),
        (
            change(HISTIDINES, residue=lambda atom: f"{atom.residue}A") + change(peptide("HIS"), residue="HISB"),
            change(HISTIDINES, chain="AA") + change(peptide("HIS"), chain="BA"),
        ),
    ],
    ids=["chain", "name", "unknown name", "free histidine among two-letter chains"],
)
def test_the_whole_file_tells_a_two_letter_chain_from_a_four_letter_name(read, written, meant):
    assert labels(read(pdb_text(written).splitlines())) == expected(meant)


def edited(lines, number, edit):
    return [edit(line) if n == number else line for n, line in enumerate(lines, 1)]


REFUSED = {
    "NUL bytes": (edited(LINES, 17, lambda line: "\0" * 200), "line 17: .*NUL"),
    "NUL bytes at the end": ([*LINES[:30], "\0" * 200], "line 31: .*NUL"),
    "short": (edited(LINES, 9, lambda line: line[:44]), "line 9: .*ends before"),
    "cut in z": (edited(LINES, 9, lambda line: line[:52]), "line 9: .*ends before"),
    "stars": (edited(LINES, 9, lambda line: f"{line[:38]}********{line[46:]}"), r"line 9: .*\*{8}.*coordinates"),
    "no y": (edited(LINES, 9, lambda line: f"{line[:38]}        {line[46:]}"), "line 9: .*coordinates"),
    "decimal commas": ([line.replace(".", ",") for line in LINES], "line 1: .*coordinates"),
    "number": (edited(LINES, 5, lambda line: f"{line[:22]} x?y{line[26:]}"), r"line 5: .*x\?y.*number"),
    "joined": (edited(LINES, 4, lambda line: line + line), "line 4: .*line break"),
    "joined to END": (edited(LINES, 4, lambda line: f"END{line}"), "line 4: .*line break"),
    "spliced": (edited(LINES, 4, lambda line: line[:70] + line[20:]), "line 4: .*another atom"),
    "joined without columns": (["ATOM 1 N ALA 1 1.0 2.0 3.0 ATOM 2 CA ALA 1 2.0 2.0 3.0"], "line 1: .*line break"),
    "split record name": (edited(LINES, 6, lambda line: f"AT  {line[2:]}"), "line 6: .*not ATOM"),
    "record name": (edited(LINES, 6, lambda line: f"ATM {line[4:]}"), "line 6: .*'ATM'"),
    "the first of two": (edited(edited(LINES, 8, lambda line: line * 2), 3, lambda line: line[:30]), "line 3: "),
    "chain or number": ([f"{line[:21]}A11001{line[26:]}" for line in LINES[:5]], "line 1: .*11001 of.* or 1001 of"),
    "chain or name": (pdb_text(change(peptide("HIS HIS"), residue="HISA")).splitlines(), "line 1: .*HISA .* or HIS"),
    "mmCIF NUL bytes": (edited(CIF, 40, lambda line: "\0" * 99), "line 40: .*NUL"),
    "mmCIF short row": (edited(CIF, 40, lambda line: line[:-2]), "line 40: .*16 values.*17 columns"),
    "mmCIF long row": (edited(CIF, 40, lambda line: f"{line} 1"), "line 40: .*18 values"),
    "mmCIF rows that make up": (edited(edited(CIF, 40, lambda x: x[:-2]), 50, lambda x: f"{x} 1"), "line 40: "),
    "mmCIF word": (edited(CIF, 40, lambda line: line.replace(".", ",")), "line 40: .*Cartn_x.*not a number"),
    "mmCIF cut": ([*CIF[:49], CIF[49][:20]], "line 50: truncated"),
    "mmCIF second table": (CIF + CIF[1:], f"line {len(CIF) + 1}: .*second table"),
    "mmCIF column": (cif_text(flawed(), ["label_atom_id"]).splitlines(), "line 2: .*label_atom_id"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_line_that_cannot_be_read_is_named(read, case):
    lines, message = REFUSED[case]
    with pytest.raises(pc.PhisicalError, match=f"model: {message}"):
        read(lines)


def test_a_cut_anywhere_in_a_line_is_found(read):
    for length in range(1, 78):
        with pytest.raises(pc.PhisicalError, match="line 21: truncated"):
            read([*LINES[:20], LINES[20][:length]], end="")
    assert len(read([*LINES[:20], LINES[20][:78]], end="")) == 21
    assert len(read([*LINES, "END"], end="\n\0\0")) == len(LINES)


def test_a_blank_more_or_less_never_moves_or_loses_an_atom(read):
    whole, outcomes = read(LINES[:30]), set()
    for line in (LINES[4], LINES[9]):
        number = LINES.index(line) + 1
        for column in range(4, 54):
            for damaged in (f"{line[:column]} {line[column:]}", line[:column] + line[column:].removeprefix(" ")):
                try:
                    atoms = read(edited(LINES[:30], number, lambda _, damaged=damaged: damaged))
                except pc.PhisicalError as error:
                    outcomes.add(f"line {number}: " in str(error))
                else:
                    assert (labels(atoms), atoms.xyz.tolist()) == (labels(whole), whole.xyz.tolist()), damaged
    assert outcomes == {True}
