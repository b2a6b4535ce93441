"""The records of a PDB file that name residues and atoms, made to follow them."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..reading import residue_number
from ..structure import run_starts
from .changes import Changes, Reference, reference_to
from .pairing import SITE
from .pdb_text import PdbText, fitted, hybrid_36, put, residue_columns


class Slot(NamedTuple):
    """Where a record names a residue, in columns from 0."""

    start: int
    gap: int = 0  # blanks between the chain and the number
    atom: int | None = None  # where the name of an atom is
    has_altloc: bool = False
    lead: int = 0  # further blanks between the name and the chain

    def read(self, line: str) -> Reference | None:
        line, first = line.ljust(80), self.start + self.lead + 5 + self.gap
        number, icode = residue_number(line[first : first + 5] + "   ")
        if np.isnan(number) or not (residue := line[self.start : self.start + 3].strip()):
            return None
        name = "" if self.atom is None else line[self.atom : self.atom + 4].strip()
        altloc = line[self.start - 1].strip() * self.has_altloc
        return Reference(
            line[first - self.gap - 2 : first - self.gap].strip(), int(number), icode, residue, name, altloc
        )

    def write(self, line: str, reference: Reference) -> str:
        if (was := self.read(line)) == reference:
            return line
        if self.atom is not None and was and was.name != reference.name:
            line = put(line, self.atom, f" {reference.name:3}"[-4:])
        if self.has_altloc:
            line = put(line, self.start - 1, reference.altloc.ljust(1))
        columns = residue_columns(reference, self.gap)
        return put(line, self.start, columns[:3] + " " * self.lead + columns[3:])


_PAIR = Slot(11, 1), Slot(25, 1)
# A record of these kinds goes if any of what it names has gone.
_NAMING = {
    "LINK": (Slot(17, 0, 12, True), Slot(47, 0, 42, True)),
    "SSBOND": _PAIR,
    "CISPEP": _PAIR,
    "MODRES": (Slot(12, 1),),
    "SEQADV": (Slot(12, 1),),
    "HET": (Slot(7, lead=1),),
}
_STRETCHES = {"HELIX": (Slot(15, 1), Slot(27, 1)), "SHEET": (Slot(17), Slot(28))}
_REGISTRATION = Slot(45, 0, 41), Slot(60, 0, 56)  # of a strand on the one before
_SITE = tuple(Slot(start) for start in range(18, 62, 11))
_AFTER_CISPEP = ("SITE", "CRYST1", "ORIGX", "SCALE", "MTRIX", "MODEL", "ATOM", "HETATM")
_COUNTED = {"HET": 20, "HELIX": 25, "SHEET": 30, "SITE": 40, "TER": 55, "CONECT": 60, "SEQRES": 65}  # in MASTER


def follow_in_header(text: PdbText, changes: Changes) -> list[str]:
    """Returns a note on each thing that could not be followed."""
    notes = []
    if changes.exchanged.any():
        _follow_metals(text, changes)
    if changes.alters_atoms:
        notes = _mutate_sequences(text, changes)
        _follow_names(text, changes)
        _follow_stretches(text, changes)
        _follow_sites(text, changes)
        _follow_chains(text, changes)
    if changes.bent_sites:
        _follow_peptides(text, changes)
    if changes.alters_atoms or len(changes.added["name"]):
        _recount(text, changes)
    return notes


def _follow_metals(text: PdbText, changes: Changes) -> None:
    for index in text.find("LINK"):
        for own, other in (_NAMING["LINK"], _NAMING["LINK"][::-1]):
            was, partner = own.read(text[index]), other.read(text[index])
            if was and partner and (now := changes.relinked(was, partner)) != was:
                text[index] = own.write(text[index], now)


def _follow_names(text: PdbText, changes: Changes) -> None:
    for record, slots in _NAMING.items():
        for index in text.find(record):
            line = text[index]
            for slot in slots:
                if (was := slot.read(line)) is None:
                    continue
                now = changes.follow(was._replace(name="SG") if record == "SSBOND" else was)
                if now is None or (record in ("MODRES", "HET") and now.residue != was.residue):
                    text.drop(index)
                    break
                text[index] = line = slot.write(line, now._replace(name=now.name if was.name else ""))


def _follow_stretches(text: PdbText, changes: Changes) -> None:
    """A helix or a strand that has lost an end is shortened."""
    for record, slots in _STRETCHES.items():
        for index in text.find(record):
            line = text[index]
            first, last = (slot.read(line) for slot in slots)
            if not first or not last:
                continue
            start, end = changes.follow(first), changes.follow(last)
            if not start or not end:
                if not (atoms := changes.surviving_ends(first, last)):
                    text.drop(index)
                    continue
                start, end = (Reference(*reference_to(changes.new, atom)[:4]) for atom in atoms)
                if record == "HELIX" and line[71:76].strip():
                    line = put(line, 71, f"{end.number - start.number + 1:5}")
            line = slots[1].write(slots[0].write(line, start), end)
            for slot in _REGISTRATION if record == "SHEET" else ():
                if was := slot.read(line):
                    line = slot.write(line, now) if (now := changes.follow(was)) else put(line, 41, " " * 29)
            text[index] = line


def _follow_sites(text: PdbText, changes: Changes) -> None:
    for _, group in groupby(text.find("SITE"), lambda index: text[index][11:14]):
        indices = list(group)
        were = [each for index in indices for slot in _SITE if (each := slot.read(text[index]))]
        left = [each for each in map(changes.follow, were) if each]
        for place, index in enumerate(indices if left != were else ()):
            if own := left[4 * place : 4 * place + 4]:
                text[index] = put(text[index], 15, f"{len(left):2} {' '.join(map(residue_columns, own)):43}")
            else:
                text.drop(index)


def _follow_chains(text: PdbText, changes: Changes) -> None:
    for index in text.find("DBREF ", "DBREF1"):
        line = text[index]
        for start in (14, 20):
            number, icode = residue_number(line.ljust(80)[start : start + 5] + "   ")
            if not np.isnan(number):
                line = put(line, start, hybrid_36(int(number) + changes.shifts[line[11:13].strip()], 4) + icode)
        text[index] = line
    for record, start in (("SEQRES", 10), ("DBREF", 11)):
        for index in text.find(record) if changes.chains else ():
            chain = text[index][start : start + 2].strip()
            if (name := changes.chains.get(chain, chain)) is None:
                text.drop(index)
            else:
                text[index] = put(text[index], start, fitted(name, 2, "chain name").rjust(2))


def _mutate_sequences(text: PdbText, changes: Changes) -> list[str]:
    """SEQRES has no numbers, so a residue is found in it by the unbroken run of residues around it."""
    places: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for index in text.find("SEQRES") if changes.mutations else ():
        line = text[index]
        names = [(index, start, line[start : start + 3].strip()) for start in range(19, 70, 4)]
        places[line[10:12].strip()] += [each for each in names if each[2]]
    old, notes = changes.old, []
    firsts = np.flatnonzero(run_starts(old["model"], *(old[name] for name in SITE))) if places else np.empty(0, int)
    for atom in changes.mutations:
        was = reference_to(old, atom)
        if not (listed := places.get(was.chain)):
            continue
        sequence = [name for _, _, name in listed]
        own = firsts[(old["chain"][firsts] == was.chain) & (old["model"][firsts] == old["model"][atom])]
        own = own[np.isin(old["residue"][own], np.array(sequence, "S8"))]
        run = np.append(0, ~np.isin(np.diff(old["number"][own]), (0, 1))).cumsum()[: len(own)]
        at = own.searchsorted(atom, side="right") - 1
        starts = []
        if at >= 0 and old["residue"][own[at]] == old["residue"][atom]:
            names = old["residue"][own[run == run[at]]].astype(str).tolist()
            starts = [start for start in range(len(sequence)) if sequence[start : start + len(names)] == names]
        if len(starts) == 1:
            index, start, _ = listed[starts[0] + at - run.searchsorted(run[at])]
            text[index] = put(text[index], start, fitted(changes.new["residue"][atom].decode(), 3, "name").rjust(3))
        else:
            notes.append(f"SEQRES still has {was.residue} for {was.chain} {was.number}: its place there is not certain")
    return notes


def _follow_peptides(text: PdbText, changes: Changes) -> None:
    numbers = [int(word) if (word := text[index][5:16].strip()).isdigit() else 0 for index in text.find("MODEL")]
    records, unlisted = text.find("CISPEP"), dict(changes.cis_peptides)
    for index in records:
        line = text[index]
        first, second = (slot.read(line) for slot in _PAIR)
        if not first or not second:
            continue
        number = int(line[43:46]) if line[43:46].strip().isdigit() else 0
        key = numbers.index(number) + 1 if number in numbers else 1, first.site, second.site
        if changes.is_no_longer_cis(*key):
            text.drop(index)
        elif (peptide := unlisted.pop(key, None)) and peptide.moved:
            text[index] = put(line, 53, f"{peptide.omega:6.2f}")
    after = records[-1] if records else text.first(*_AFTER_CISPEP) - 1
    serial = max((int(word) for index in records if (word := text.original(index)[6:10].strip()).isdigit()), default=0)
    for peptide in (each for each in unlisted.values() if each.is_new):
        serial += 1
        first_text, second_text = (residue_columns(each, 1) for each in (peptide.first, peptide.second))
        model = numbers[peptide.model - 1] if len(numbers) >= max(peptide.model, 2) else 0
        line = f"CISPEP{serial:4} {first_text}   {second_text}       {model:3}       {peptide.omega:6.2f}"
        text.insert(after, line.ljust(80))


def _recount(text: PdbText, changes: Changes) -> None:
    """The atoms of each HET group, and the counts of MASTER."""
    for index in text.find("HET"):
        line = text[index]
        if line[20:25].strip().isdigit() and (group := _NAMING["HET"][0].read(line)):
            text[index] = put(line, 20, f"{int(line[20:25]) + changes.growth_of(group):5}")
    for index in text.find("MASTER"):
        line = text[index]
        growth = {start: -text.dropped(record) for record, start in _COUNTED.items()}
        # The format counts all atoms, but the wwPDB only the first model's that are not hydrogen or a later conformer.
        counts_all = line[50:55].strip() == str(len(changes.kept))
        gone, added = (
            counts_all | (each["model"] == 1) & (each["element"] != 1) & np.isin(each["altloc"], ["", "A"])
            for each in (changes.old, changes.added)
        )
        growth[50] = int(added.sum() - (gone & ~changes.kept).sum())
        for start, change in growth.items():
            if change and line[start : start + 5].strip().isdigit():
                line = put(line, start, f"{max(int(line[start : start + 5]) + change, 0) % 100_000:5}")
        text[index] = line
