"""How much of a model its symmetry mates bury: where the file has it, and after it has been moved out of its cell.

    python benchmarks/packing.py MODEL...

The share above which a model gets no mates, in `structure/symmetry.py`, lies between the two.
"""

import sys

import numpy as np

from phisical_core.geometry import rotate, unit
from phisical_core.reading import read_atoms
from phisical_core.structure import HYDROGEN, build_topology
from phisical_core.structure.symmetry import try_packing

MOVES = {"as given": (0, 0), "2 Å": (2, 0), "5 Å": (5, 0), "30 Å": (30, 0), "turned": (30, 180)}  # Å, most degrees
TRIALS = 5


def main() -> None:
    random, shares = np.random.default_rng(0), {name: [] for name in MOVES}
    for path in sys.argv[1:]:
        atoms = read_atoms(path)
        topology = build_topology(atoms)
        if not atoms.has_symmetry or not len(topology):
            continue
        heavy = np.flatnonzero((topology.element > HYDROGEN) & (topology.atom_contact_group == topology.model[0]))
        centre = atoms.xyz[heavy].mean(axis=0)[None]
        for name, (shift, turn) in MOVES.items():
            for _ in range(TRIALS if shift else 1):
                axis, direction = unit(random.normal(size=(2, 3)))
                xyz = rotate(atoms.xyz[None], centre, centre + axis, random.uniform(0, turn, 1))[0] + shift * direction
                shares[name].append(try_packing(topology, xyz.astype(np.float32), heavy, atoms.ncs, atoms.crystal)[1])
    print(f"{'':10}{'models':>8}{'median':>8}{'most':>8}{'over 0.5%':>11}{'over 1%':>9}")
    for name, found in shares.items():
        over = [np.mean(np.greater(found, limit)) for limit in (0.005, 0.01)]
        print(f"{name:10}{len(found):8}{np.median(found):8.2%}{max(found):8.2%}{over[0]:11.1%}{over[1]:9.1%}")


if __name__ == "__main__":
    main()
