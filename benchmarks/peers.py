"""Seconds that a peer takes on a parsed structure. Usage, in the peers' Python: peers.py coot|molprobity FILE"""

import sys

from timing import MARK, median


def coot(path: str) -> float:
    from coot_headless_api import molecules_container_t

    container = molecules_container_t(False)
    molecule = container.read_coordinates(path)
    analyses = container.ramachandran_analysis, container.rotamer_analysis, container.peptide_omega_analysis
    if not analyses[0](molecule).cviv:
        sys.exit(f"Coot found no residues in {path}")
    return median(lambda: [analysis(molecule) for analysis in analyses])


def molprobity(path: str) -> float:
    from iotbx import pdb
    from mmtbx.validation.omegalyze import omegalyze
    from mmtbx.validation.ramalyze import ramalyze

    hierarchy = pdb.input(path).construct_hierarchy()
    return median(lambda: (ramalyze(hierarchy, quiet=True), omegalyze(hierarchy, nontrans_only=False, quiet=True)))


if __name__ == "__main__":
    print(MARK, {"coot": coot, "molprobity": molprobity}[sys.argv[1]](sys.argv[2]))
