"""How much of a model its symmetry mates bury: as given, with its side chains scrambled, and out of its cell.

    python benchmarks/packing.py MODEL...

The share above which a model gets no mates, in `structure/symmetry.py`, lies between the first two and the rest.
"""

import sys
from contextlib import suppress

import numpy as np

from phisical_core.geometry import rotate, unit
from phisical_core.reading import read_atoms
from phisical_core.structure import HYDROGEN, Conformation, conformation_of, side_chain
from phisical_core.structure.symmetry import try_packing

MOVES = {"2 Å": (2, 0), "5 Å": (5, 0), "30 Å": (30, 0), "turned": (30, 180)}  # Å, most degrees
TRIALS = 5


def scrambled(conformation: Conformation, random: np.random.Generator) -> np.ndarray:
    """Every whole side chain at random torsions."""
    xyz = conformation.xyz.copy()
    for row in np.flatnonzero(np.isfinite(conformation.torsions.scored[3])).tolist():
        with suppress(ValueError):  # it lacks an atom
            chain = side_chain(conformation, row)
            xyz[chain.atoms] = chain.turn(random.uniform(-180, 180, (1, len(chain.axes))))[0]
    return xyz


def main() -> None:
    random, shares = np.random.default_rng(0), {name: [] for name in ("as given", "scrambled", *MOVES)}
    for path in sys.argv[1:]:
        atoms = read_atoms(path)
        conformation = conformation_of(atoms)
        topology = conformation.topology
        if not atoms.has_symmetry or not len(topology):
            continue
        heavy = np.flatnonzero((topology.element > HYDROGEN) & (topology.atom_contact_group == topology.model[0]))
        centre = atoms.xyz[heavy].mean(axis=0)[None]
        trials = [("as given", atoms.xyz), ("scrambled", scrambled(conformation, random))]
        for name, (shift, turn) in MOVES.items():
            for _ in range(TRIALS):
                axis, direction = unit(random.normal(size=(2, 3)))
                xyz = rotate(atoms.xyz[None], centre, centre + axis, random.uniform(0, turn, 1))[0] + shift * direction
                trials.append((name, xyz))
        for name, xyz in trials:
            shares[name].append(try_packing(topology, xyz.astype(np.float32), heavy, atoms.ncs, atoms.crystal)[1])
    print(f"{'':10}{'models':>8}{'median':>8}{'most':>8}{'over 0.5%':>11}{'over 1%':>9}")
    for name, found in shares.items():
        over = [np.mean(np.greater(found, limit)) for limit in (0.005, 0.01)]
        print(f"{name:10}{len(found):8}{np.median(found):8.2%}{max(found):8.2%}{over[0]:11.1%}{over[1]:9.1%}")


if __name__ == "__main__":
    main()
