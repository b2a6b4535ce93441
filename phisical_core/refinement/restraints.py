"""What the free atoms of a region are held to, for each of n starts: geometry, the mixtures, contacts and tethers."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..geometry import dihedral, distances, squared_distances, wrap
from ..structure import NITROGEN, OXYGEN, SELENIUM, TORSION_STARTS, Branch, is_donor, is_metal, overlap
from .region import Region, row_of_atoms
from .targets import targets

# Standard deviations, as in the dictionaries of refinement programs. Across an angle, 0.03 Å is 2°.
BOND_SIGMA, ANGLE_SIGMA = 0.015, 0.03  # Å
_METAL_SLACK = (2, 5)  # times those two, at a metal
_FLAT_SIGMA, _CHIRAL_SIGMA = 2.0, 5.0  # degrees
_TETRAHEDRAL = 34.5  # degrees: the improper torsion of a centre and its three heavy neighbours

# Å: the distance from which two heavy atoms repel, by how many of the two are N or O.
_CONTACT, _METAL_TO_OTHER = (3.5, 3.1, 2.6), 2.9
_LIGAND_MARGIN = 0.4  # Å before a clash with a metal: that is the length of a bond to it
_CONTACT_SIGMA = 0.2  # Å
_WALL_MARGIN = 0.06  # Å before a clash
# A side chain that is not free could still make way, and a water more readily.
_SIDE_CHAIN_SIGMA, _WATER_SIGMA = 0.3, 1.0

# Å by which an atom strays from its start for half a nat: one that stays, and one that the repair has placed.
_TETHER, _PLACED_TETHER = 0.5, 3.0
# Degrees by which a torsion that the repair has not set may change freely.
LEEWAY = 25.0
_OMEGA = TERMS.index("omega")


class Terms(NamedTuple):
    """Restraints of one type, in Å or in radians."""

    atoms: NDArray  # (2, m) for distances, (4, m) for dihedrals
    target: NDArray  # (starts, m)
    sigma: NDArray  # (m,)


class Torsions(NamedTuple):
    """The angles that the mixtures hold. Arrays run over those that can be measured."""

    atoms: NDArray  # (4, m)
    term: NDArray  # index into `TERMS`
    row: NDArray  # index into the region's rows
    start: NDArray  # (starts, m) radians
    kept: NDArray  # (starts, m): it stays near its start, as the repair has not set it, or as it makes an isomer


@dataclass(frozen=True, eq=False)
class Restraints:
    region: Region
    starts: NDArray  # (starts, free, 3)
    tethers: NDArray  # (starts, free) in 1/Å²
    distances: Terms
    dihedrals: Terms
    torsions: Torsions
    contact: NDArray  # (free, atoms) in Å; 0 for a pair that does not repel
    stiffness: NDArray  # (atoms,) in 1/Å², of a contact with each
    walls: NDArray | None = None  # (free, atoms) in Å: distances that are all but forbidden
    urged: tuple[int, ...] = ()  # the rows whose torsions are drawn to the nearest peak, and not kept near their start

    def without_harm(self, urged: tuple[int, ...]) -> "Restraints":
        """So that no clash is made or deepened, and the torsions of the `urged` rows become likelier."""
        region, element = self.region, self.region.atoms.element
        clash = overlap(np.array(-_WALL_MARGIN, np.float32), element[: region.free, None], element)
        built = np.sqrt(squared_distances(region.built[: region.free], region.built)) + np.float32(_WALL_MARGIN)
        freed = np.isin(region.rows[self.torsions.row], urged) & (self.torsions.term != _OMEGA)
        torsions = self.torsions._replace(kept=self.torsions.kept & ~freed)
        return replace(self, torsions=torsions, walls=np.minimum(clash, built) * region.touching, urged=urged)


def restraints_of(region: Region, starts: NDArray, doubt: NDArray | None = None) -> Restraints:
    """For poses (n, free, 3) of the free atoms.

    With `doubt`, the chance that each row is built wrongly, the side chains and waters that are not free are taken to
    be able to make way later.
    """
    xyz, atoms = region.completed(starts), region.atoms
    placed = (distances(starts, region.built[: region.free]) > 0) | atoms.water[: region.free]
    stiffness = np.full(len(region.built), _CONTACT_SIGMA**-2, np.float32)
    if doubt is not None:
        rows, fixed = row_of_atoms(region.topology, atoms.atom), np.arange(len(stiffness)) >= region.free
        side_chains = region.in_side_chain & fixed
        stiffness[side_chains] = (1 - np.nan_to_num(doubt[rows[side_chains]])) / _SIDE_CHAIN_SIGMA**2
        stiffness[atoms.water & fixed] = _WATER_SIGMA**-2
    torsions = _torsions(region, xyz)
    return Restraints(
        region,
        starts,
        np.where(placed, _PLACED_TETHER, _TETHER).astype(np.float32) ** -2,
        _distances(region, torsions),
        _dihedrals(region, xyz),
        torsions,
        contact_distances(atoms.element[: region.free, None], atoms.element) * region.touching,
        stiffness,
    )


def _contact_table() -> NDArray:
    elements = np.arange(256)
    polar = np.isin(elements, (NITROGEN, OXYGEN)).astype(int)
    table = np.take(_CONTACT, polar[:, None] + polar).astype(np.float32)
    metals = elements[is_metal(elements)]
    bonds = overlap(np.array(-_LIGAND_MARGIN), metals[:, None], elements)
    table[metals] = np.where(is_donor(elements), bonds, bonds.clip(min=_METAL_TO_OTHER))
    table[:, metals] = table[metals].T
    return table


_CONTACT_TABLE = _contact_table()


def contact_distances(first: NDArray, second: NDArray) -> NDArray:
    """The Å from which atoms of these atomic numbers repel."""
    return _CONTACT_TABLE[first, second]


def _distances(region: Region, torsions: Torsions) -> Terms:
    """Across one bond and across two: ideal where a template has them, and else as they were built."""
    first, second = np.nonzero((region.separation > 0) & (region.separation < 3))
    first, second = first[first < second], second[first < second]
    count = len(region.built) + 1  # the last is for index -1
    row, here, there = np.nonzero(np.isfinite(targets().distances[0, region.topology.restype[region.rows]]))
    entry = np.full((count, count), -1, np.int16)
    entry[region.templates[row, here], region.templates[row, there]] = np.arange(len(row))
    found = entry[first, second]

    cis = np.zeros((len(torsions.start), len(region.rows)), int)
    omega = torsions.term == _OMEGA
    cis[:, torsions.row[omega]] = np.cos(torsions.start[:, omega]) > 0
    row, here, there = row[found], here[found], there[found]
    ideal = targets().distances[cis[:, row], region.topology.restype[region.rows[row]], here, there]
    # Selenium stands in sulfur's place, with longer bonds.
    selenium = region.atoms.element == SELENIUM
    selenium |= region.bonded[selenium].any(axis=0)
    as_built = (found < 0) | (selenium[first] & selenium[second])
    target = np.where(as_built, distances(region.built[first], region.built[second]), ideal)

    across = region.separation[first, second] - 1
    sigma = np.take((BOND_SIGMA, ANGLE_SIGMA), across)
    if (metal := is_metal(region.atoms.element)).any():
        at_metal = metal[second] | (region.bonded[first][:, metal] & region.bonded[second][:, metal]).any(axis=1)
        sigma = sigma * np.where(at_metal, np.take(_METAL_SLACK, across), 1)
    return Terms(np.array([first, second]), target.astype(np.float32), sigma.astype(np.float32))


def _dihedrals(region: Region, xyz: NDArray) -> Terms:
    """Rings and trigonal atoms are flat. A sound CA keeps its chirality, and any other branch that of its start."""
    free, restypes, coexist = region.free, region.topology.restype[region.rows], region.coexist
    covalent = region.bonded & ~is_metal(region.atoms.element) & ~is_metal(region.atoms.element)[:, None]
    centres = np.flatnonzero((covalent.sum(axis=1) > 2) & (covalent[:, :free].any(axis=1)))
    impropers = np.array(
        [
            (centre, a, b, c)
            for centre in centres.tolist()
            for a, b, c in combinations(np.flatnonzero(covalent[centre]).tolist(), 3)
            if coexist[a, b] and coexist[a, c] and coexist[b, c]
        ],
        int,
    ).reshape(-1, 4)
    known, trigonal = np.zeros((2, len(region.built) + 1), bool)
    known[region.templates], trigonal[region.templates[targets().trigonal[restypes]]] = True, True
    built = dihedral(region.built[impropers])
    sound = region.rows[~region.conformation.torsions.inverted_ca[region.rows]]
    alpha = np.isin(impropers[:, 0], region.index(region.topology.heavy[sound, 1]))
    present = np.where(alpha, built, dihedral(xyz[:, impropers]))
    flat, whole = trigonal[impropers[:, 0]], known[impropers].all(axis=1)
    target = np.where(flat, 0, np.where(whole, np.copysign(_TETRAHEDRAL, present), built))

    rings = np.concatenate(
        [atoms[targets().ring_torsions[each]] for atoms, each in zip(region.templates, restypes, strict=True)]
    )
    rings = rings[(rings >= 0).all(axis=1) & (rings < free).any(axis=1)]
    sigma = np.append(np.where(flat, _FLAT_SIGMA, _CHIRAL_SIGMA), np.full(len(rings), _FLAT_SIGMA))
    target = np.hstack([target, np.zeros((len(xyz), len(rings)))])
    return Terms(np.vstack([impropers, rings]).T, *(np.radians(each, dtype=np.float32) for each in (target, sigma)))


def _torsions(region: Region, xyz: NDArray) -> Torsions:
    topology, measured, rows = region.topology, region.conformation.torsions, region.rows
    quads = topology.torsion_path[:, rows][TORSION_STARTS + np.arange(4)[:, None]]
    # Methyls that are named against the convention are scored through the second.
    twins = np.flatnonzero(measured.uses_twin[rows] & (topology.branch[rows] != Branch.CHIRAL))
    quads[:, topology.branch_term[rows[twins]], twins] = quads[:, -1, twins]
    quads = region.index(quads[:, :-1])
    usable = np.isfinite(measured.scored[:, rows]) & (quads >= 0).all(axis=0) & (measured.restype[rows] >= 0)
    usable &= (usable & (quads < region.free).any(axis=0)).any(axis=0)
    term, row = np.nonzero(usable)
    atoms = quads[:, term, row]
    start = dihedral(xyz[:, atoms.T])
    kept = np.abs(wrap(start - dihedral(region.built[atoms.T]))) < 0.1
    return Torsions(atoms, term, row, np.radians(start), kept | (term == _OMEGA))
