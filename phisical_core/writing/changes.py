"""What differs between a file and its edited model, in terms that serve both formats."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import IDENTITIES, IONS, NUCLEOTIDES
from ..chemistry import AMINO_ACIDS
from ..structure import C_BEFORE, Atoms, N, conformation_of, is_metal, measure, run_starts
from .pairing import SITE, Columns, exchanges, keys, pair, relatives, residue_keys, taken

RESIDUE_LABELS = ("segment", *SITE, "residue")
LABELS = (*RESIDUE_LABELS, "name", "altloc")
FIELDS = (*LABELS, "element", "occupancy", "b_factor", "xyz")
# Degrees of ω. Refinement restrains a peptide to 0° if it has a record and else to 180°, so the nearer counts.
_CIS_UNDER = 90

Site = tuple[str, int, str]


class Reference(NamedTuple):
    """How a header names a residue, or one of its atoms."""

    chain: str
    number: int
    icode: str
    residue: str
    name: str = ""
    altloc: str = ""

    @property
    def site(self) -> Site:
        return self.chain, self.number, self.icode


class CisPeptide(NamedTuple):
    model: int
    first: Reference
    second: Reference
    omega: float
    moved: bool
    is_new: bool
    atoms: tuple[int, int]  # its C and N: indices into the file's atoms, followed by the added ones


class Placing(NamedTuple):
    """Where an added atom goes."""

    anchor: int  # the atom of the file that it is written next to
    ahead: bool  # before it, and not after
    joins: str  # "residue" or "chain" if it continues the anchor's; else empty


@dataclass(frozen=True, eq=False)
class Changes:
    """All but `added` run over the file's atoms."""

    old: Columns
    new: Columns
    kept: NDArray
    differs: Columns  # a mask for each of `FIELDS`; false for deleted atoms
    added: Columns
    opposite: NDArray  # the atom with which each has exchanged places, or itself
    lists_all_cis: bool = False  # the file has had no chance to name its cis peptides

    @classmethod
    def between(
        cls, old: Columns, seen: Columns, in_file: NDArray, now: Columns, in_seen: NDArray, within: float
    ) -> "Changes":
        """Carry over to the file's atoms, `old`, what was done to get from `seen` to `now`.

        `seen` is what the program that did it made of the file, so its own renaming and omitting count as no edit.
        `in_file` and `in_seen` are the index of each atom of `seen` in `old` and of `now` in `seen`, or -1.
        An atom has moved if it is off by more than `within` Å along an axis.
        """
        count = len(old["name"])
        target = np.append(in_file, -1)[in_seen]
        paired = np.flatnonzero(target >= 0)
        kept, visible = np.zeros((2, count), bool)
        kept[target[paired]] = visible[in_file[in_file >= 0]] = True
        new, differs = dict(old), {name: np.zeros(count, bool) for name in FIELDS}
        for name in FIELDS:
            tolerance = within if name == "xyz" else 0.005  # the others have two decimals
            edited = paired[differ(now[name][paired], seen[name][in_seen[paired]], tolerance)]
            if name in ("occupancy", "b_factor"):
                edited = edited[~np.isnan(now[name][edited])]  # the program does not know it
            if len(edited):
                new[name] = old[name].astype(np.result_type(old[name], now[name]))
                new[name][target[edited]] = now[name][edited]
                differs[name][target[edited]] = True

        opposite = _leave_b_factors_in_place(old, new, differs)

        # What the program never saw shares the fate of its site, or else stays.
        if len(hidden := np.flatnonzero(~visible)):
            sites = keys(old, ("model", "segment", *SITE))
            survivor = relatives(sites, kept)[hidden]
            kept[hidden] = (survivor >= 0) | (relatives(sites, visible)[hidden] < 0)
            hidden, survivor = hidden[survivor >= 0], survivor[survivor >= 0]
            for name in ("segment", *SITE):
                if differs[name].any():
                    new[name][hidden], differs[name][hidden] = new[name][survivor], differs[name][survivor]

        added = taken(now, fresh := np.flatnonzero(target < 0))
        if len(fresh):
            added["occupancy"] = np.nan_to_num(added["occupancy"], nan=1)
            sibling = relatives(residue_keys(now), target >= 0)[fresh]
            for name in RESIDUE_LABELS:
                added[name] = np.where(sibling >= 0, new[name][target[sibling]], added[name])
        return cls(old, new, kept, differs, added, opposite)

    def carried_to(self, columns: Columns) -> "Changes":
        """These changes, for another file of the same atoms."""
        kept = np.flatnonzero(self.kept)
        now = {name: np.concatenate([column[kept], self.added[name]]) for name, column in self.new.items()}
        in_old = np.append(kept, np.full(len(self.added["name"]), -1))
        return self.between(columns, self.old, pair(self.old, columns), now, in_old, within=0)

    def any_of(self, *fields: str) -> NDArray:
        """A mask of the kept atoms in which one of these differs."""
        return np.logical_or.reduce([self.differs[name] for name in fields])

    @cached_property
    def alters_atoms(self) -> bool:
        """Whether an atom that the header may name has gone, or has another label."""
        return bool(not self.kept.all() or self.any_of(*LABELS).any())

    @cached_property
    def stale_anisotropy(self) -> NDArray:
        """That of an exchanged atom is not: it describes the density at its place, and stays there."""
        return self.any_of("xyz", "b_factor") & ~self.exchanged | ~self.kept

    @cached_property
    def exchanged(self) -> NDArray:
        return self.opposite != np.arange(len(self.opposite))

    def metal_ligand(self, atom: int, partner: int) -> int:
        """The atom that a recorded link is now to. A flip hands a metal on from C to N, or from N to O."""
        is_ion = self.old["residue"][partner].decode() in IONS or is_metal(self.old["element"][partner])
        other = int(self.opposite[atom])
        return other if is_ion and self.old["name"][other][:1] > self.old["name"][atom][:1] else atom

    def relinked(self, one: Reference, other: Reference) -> Reference:
        """One end of a link, named as `metal_ligand` has it."""
        atom, partner = (next(iter(self._named(each, self.atoms_at(each.site))), None) for each in (one, other))
        if atom is None or partner is None:
            return one
        return one._replace(name=self.old["name"][self.metal_ligand(atom, partner)].decode())

    # What becomes of the residues and atoms that a header names.

    def atoms_at(self, site: Site) -> list[int]:
        """The file's atoms that had these labels, in all models."""
        return [atom for run in self._sites.get(site, ()) for atom in run]

    def follow(self, reference: Reference) -> Reference | None:
        """Its labels now, or None if it has been deleted. A residue that never had atoms goes with its chain."""
        atoms = self.atoms_at(reference.site)
        atoms = [atom for atom in atoms if self.old["residue"][atom] == reference.residue.encode()] or atoms
        if not atoms:
            chain, number = self.chains.get(reference.chain, reference.chain), reference.number
            return (
                None if chain is None else reference._replace(chain=chain, number=number + self.shifts[reference.chain])
            )
        if self.kept[atoms].all() and not self._relabelled[atoms].any():
            return reference
        named = self._named(reference, atoms)
        if not (left := [atom for atom in named or atoms if self.kept[atom]]):
            return reference if reference in self._replacements else None
        was, now = (reference_to(columns, left[0]) for columns in (self.old, self.new))
        return now._replace(
            residue=reference.residue if was.residue == now.residue else now.residue,
            name=now.name if named else reference.name,
            altloc=now.altloc if named and reference.altloc else reference.altloc,
        )

    def surviving_ends(self, first: Reference, last: Reference) -> tuple[int, int] | None:
        """An atom of the first and of the last residue that is left of a stretch, or None if it has all gone."""
        start, end = self.atoms_at(first.site), self.atoms_at(last.site)
        if not start or not end:  # a TLS group may run on into residues that have no atoms
            own = np.flatnonzero((self.old["chain"] == first.chain) & (self.old["model"] == 1))
            own = own[(self.old["number"][own] >= first.number) & (self.old["number"][own] <= last.number)]
            if not len(own):
                return None
            start, end = own[:1].tolist(), own[-1:].tolist()
        stop = next((atom for atom in end if atom >= start[0]), start[0])
        left = start[0] + np.flatnonzero(self.kept[start[0] : stop + 1])
        return (int(left[0]), int(left[-1])) if len(left) else None

    @cached_property
    def chains(self) -> dict[str, str | None]:
        """The new name of each polymer chain that has been renamed as a whole; None for one that has gone."""
        if self.kept.all() and not self.differs["chain"].any():
            return {}
        polymer = self._is_polymer
        found: dict[str, str | None] = {}
        for chain in np.unique(self.old["chain"][polymer]).tolist():
            names = set(self.new["chain"][polymer & self.kept & (self.old["chain"] == chain)].tolist())
            if len(names) <= 1 and chain not in names and chain not in self.added["chain"]:
                found[chain] = names.pop() if names else None
        return found

    @cached_property
    def shifts(self) -> Counter[str]:
        """What has been added to the numbers of all the residues of each polymer chain, by its old name; else 0."""
        found: Counter[str] = Counter()
        for chain in set(self.old["chain"][self.differs["number"]].tolist()):
            own = self.kept & self._is_polymer & (self.old["chain"] == chain)
            if len(shifts := set((self.new["number"][own] - self.old["number"][own]).tolist())) == 1:
                found[chain] = shifts.pop()
        return found

    def growth_of(self, residue: Reference) -> int:
        """By how many atoms a residue has grown in the first model, given its new labels."""
        return self._growth[(1, *residue.site)]

    @cached_property
    def _growth(self) -> Counter[tuple]:
        gained, lost = (
            Counter(zip(*(columns[name].tolist() for name in ("model", *SITE)), strict=True))
            for columns in (self.added, taken(self.old, ~self.kept))
        )
        gained.subtract(lost)
        return gained

    @cached_property
    def mutations(self) -> list[int]:
        """An atom of each polymer residue that is of another type now."""
        atoms = np.flatnonzero(self.differs["residue"])
        atoms = atoms[np.unique(keys(taken(self.old, atoms), SITE), return_index=True)[1]]
        return sorted(atom for atom in atoms.tolist() if is_polymer(self.old["residue"][atom].decode()))

    def _named(self, reference: Reference, atoms: list[int]) -> list[int]:
        return [
            atom
            for atom in atoms
            if self.old["name"][atom] == reference.name.encode() and reference.altloc in ("", self.old["altloc"][atom])
        ]

    @cached_property
    def _sites(self) -> dict[Site, list[range]]:
        starts = np.flatnonzero(run_starts(*(self.old[name] for name in SITE))).tolist()
        found = defaultdict(list)
        sites = zip(*(self.old[name][starts].tolist() for name in SITE), strict=True)
        for site, start, end in zip(sites, starts, [*starts[1:], len(self.kept)], strict=True):
            found[site].append(range(start, end))
        return found

    @cached_property
    def _relabelled(self) -> NDArray:
        return self.any_of(*LABELS)

    @cached_property
    def _replacements(self) -> set[Reference]:
        """An atom that was deleted and built again is still there for the header."""
        added = [reference_to(self.added, atom) for atom in range(len(self.added["name"]))]
        return {*added, *(each._replace(altloc="") for each in added), *(Reference(*each[:4]) for each in added)}

    # Added atoms.

    def additions(self) -> Iterator[tuple[int, Placing]]:
        """Each added atom, with its place: at the end of its residue, or by its number within its chain."""
        groups = residue_keys(self.added)
        if not len(groups):
            return
        chosen = np.append(self.kept, np.zeros(len(groups), bool))
        sibling = relatives(np.append(residue_keys(self.new), groups), chosen)[len(self.kept) :].tolist()
        members = defaultdict(list)
        for atom, group in enumerate(groups.tolist()):
            members[group].append(atom)
        labels = ("model", "chain", "number", "icode")
        for atoms in sorted(members.values(), key=lambda atoms: [self.added[name][atoms[0]] for name in labels]):
            first = atoms[0]
            placing = Placing(sibling[first], False, "residue") if sibling[first] >= 0 else self._placing(first)
            yield from ((atom, placing) for atom in atoms)

    def _placing(self, atom: int) -> Placing:
        new, own = self.new, reference_to(self.added, atom)
        model = new["model"] == self.added["model"][atom]
        chain = model & self.kept & (new["chain"] == own.chain)
        alike = np.flatnonzero(chain & (self._is_polymer == is_polymer(own.residue)))
        if not len(alike) or not is_polymer(own.residue):
            return Placing(int((alike if len(alike) else np.flatnonzero(model))[-1]), False, "")
        number = new["number"][alike]
        earlier = alike[(number < own.number) | (number == own.number) & (new["icode"][alike] <= own.icode)]
        return Placing(int(earlier[-1]), False, "chain") if len(earlier) else Placing(int(alike[0]), True, "chain")

    @cached_property
    def _is_polymer(self) -> NDArray:
        return np.isin(self.new["residue"], _POLYMER)

    # Cis peptides.

    @cached_property
    def _bent(self) -> NDArray:
        """The file's atoms that ω is measured through, and that have moved or gone."""
        touched = np.flatnonzero(self.differs["xyz"] | ~self.kept | self.lists_all_cis)
        return touched[np.isin(self.new["name"][touched], _MAIN_CHAIN)]

    @cached_property
    def bent_sites(self) -> set[tuple[int, Site]]:
        """Each model and site whose peptides may have changed."""
        built = np.flatnonzero(np.isin(self.added["name"], _MAIN_CHAIN))
        return {
            (model, (chain, number, icode))
            for columns, atoms in ((self.new, self._bent), (self.added, built))
            for model, chain, number, icode in zip(*(columns[n][atoms].tolist() for n in ("model", *SITE)), strict=True)
        }

    @cached_property
    def cis_peptides(self) -> dict[tuple[int, Site, Site], CisPeptide]:
        """Those that are cis now, in any conformer, among the peptides of `bent_sites`."""
        if not self.bent_sites:
            return {}
        both = {name: np.concatenate([column, self.added[name]]) for name, column in self.new.items()}
        present = np.append(self.kept, np.ones(len(self.added["name"]), bool))
        atoms = np.flatnonzero(present & _near(both, self.bent_sites))
        if not len(atoms):
            return {}
        conformation = conformation_of(Atoms.from_columns(**taken(both, atoms)))  # type: ignore[arg-type]
        topology, omega = conformation.topology, conformation.torsions.measured[0]
        rows = np.flatnonzero(np.abs(omega) < _CIS_UNDER)
        earlier = np.concatenate([self.old["xyz"], np.full_like(self.added["xyz"], np.nan)])[atoms]
        found: dict[tuple[int, Site, Site], CisPeptide] = {}
        for row, was in zip(rows.tolist(), measure(topology, earlier, rows).measured[0].tolist(), strict=True):
            carbon, nitrogen = atoms[topology.slots[row, [C_BEFORE, N]]].tolist()
            first, second = (Reference(*reference_to(both, atom)[:4]) for atom in (carbon, nitrogen))
            moved, is_new = not abs(omega[row] - was) < 0.005, self.lists_all_cis or not abs(was) < _CIS_UNDER
            peptide = CisPeptide(
                int(both["model"][nitrogen]), first, second, float(omega[row]), moved, is_new, (carbon, nitrogen)
            )
            found.setdefault((peptide.model, first.site, second.site), peptide)
        return found

    def is_no_longer_cis(self, model: int, first: Site, second: Site) -> bool:
        """Whether the record of a peptide has to go. The labels are the new ones."""
        is_bent = not self.bent_sites.isdisjoint([(model, first), (model, second)])
        return is_bent and (model, first, second) not in self.cis_peptides


_MAIN_CHAIN = np.array([b"N", b"CA", b"C"])
_POLYMER = np.array([*IDENTITIES, *NUCLEOTIDES], "S8")


def is_polymer(residue: str) -> bool:
    return residue in IDENTITIES or residue in NUCLEOTIDES


def record_name(residue: str) -> str:
    return "ATOM" if residue in AMINO_ACIDS or residue in NUCLEOTIDES else "HETATM"


def reference_to(columns: Columns, atom: int) -> Reference:
    chain, number, icode, residue, name, altloc = (columns[field].item(atom) for field in Reference._fields)
    return Reference(chain, number, icode, residue.decode(), name.decode(), altloc)


def differ(first: NDArray, second: NDArray, tolerance: float) -> NDArray:
    if first.dtype.kind != "f":
        return first != second
    with np.errstate(invalid="ignore"):
        apart = (np.abs(first - second) > tolerance) | (np.isnan(first) != np.isnan(second))
    return apart[:, 0] | apart[:, 1] | apart[:, 2] if apart.ndim > 1 else apart


def _leave_b_factors_in_place(old: Columns, new: Columns, differs: Columns) -> NDArray:
    """Returns `Changes.opposite`. A B-factor was fitted to the density at a place, whichever atom was built there.

    A viewer keeps it with the atom. So it differs crosswise from a file that has the flip already, which is no edit.
    """
    opposite, moved = np.arange(len(old["name"])), np.flatnonzero(differs["xyz"])
    opposite[moved] = moved[exchanges(taken(old, moved), old["xyz"][moved], new["xyz"][moved])]
    stayed = np.flatnonzero(differs["b_factor"] & ~differs["xyz"])
    before, after = (each["b_factor"][stayed, None] * np.array([1, 0, 0]) for each in (old, new))
    crosswise = stayed[exchanges(taken(old, stayed), before, after) != np.arange(len(stayed))]
    if len(atoms := np.append(moved[opposite[moved] != moved], crosswise)):
        new["b_factor"] = new["b_factor"].copy()
        new["b_factor"][atoms] = old["b_factor"][opposite[atoms]]
        differs["b_factor"][atoms] = differ(new["b_factor"][atoms], old["b_factor"][atoms], 0)
    return opposite


def _near(columns: Columns, sites: set[tuple[int, Site]]) -> NDArray:
    """A mask that holds the residues of these sites and those bonded to them, which spares resolving a whole model."""
    if len(sites) > 200:
        return np.ones(len(columns["name"]), bool)
    own = np.isin(columns["number"], [number for _, (_, number, _) in sites])
    ends = np.flatnonzero((columns["name"] == b"N") | (columns["name"] == b"C"))
    # No C and N are bonded from further off than 2 Å, so they lie in the same cube of that edge or in adjoining ones.
    cubes = np.floor(np.nan_to_num(columns["xyz"][ends]).clip(-1e6, 1e6) / 2) @ [1, 2**17, 2**34]
    steps = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ [1, 2**17, 2**34]
    own[ends[np.isin(cubes, cubes[own[ends], None] + steps)]] = True
    return np.isin(columns["number"], columns["number"][own])
