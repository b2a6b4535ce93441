"""`check`, and the result that every interface reads from."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .chemistry import TERMS
from .errors import NoProteinError, PhisicalError
from .files import PathLike
from .mixtures.model import DEFAULT_STEP, Model
from .mixtures.query import PREPRO, Query
from .mixtures.store import ModelSet
from .structure.angles import Torsions, measure
from .structure.atoms import Atoms
from .structure.sources import to_atoms
from .structure.topology import Label, Topology, build_topology
from .verdicts.categories import FAVORED, UNSCORED, Criteria, Verdicts, judge, make_criteria


@dataclass(frozen=True, eq=False)
class Result:
    """The verdicts on one structure. A *row* is one conformer of one residue; `rows` are those to report."""

    source: str
    criteria: Criteria
    topology: Topology
    xyz: NDArray
    torsions: Torsions
    verdicts: Verdicts
    rows: NDArray

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Result of {self.source!r}: {len(self)} rows>"

    def records(self, rows: Any = None) -> list[dict[str, Any]]:
        """One dict per residue and alternate conformer, in the order of the file; or those of the given rows."""
        from .verdicts.records import make_records

        return make_records(self, self.rows if rows is None else np.asarray(rows, np.intp))

    def summary(self) -> dict[str, Any]:
        """Counts and shares over all models, with the same for each model under "models"."""
        from .verdicts.summary import summarise

        return summarise(self)

    def suggest(self, row: int) -> list[Any]:
        """Better side-chain conformations for a row, best first."""
        from .repair.suggest import suggest

        return suggest(self, row)

    def label(self, row: int) -> Label:
        return self.topology.label(row)

    def model(self, row: int) -> Model:
        """The mixture that scores a row."""
        if self.topology.kind[row] < 0:
            raise PhisicalError(f"{self.label(row)}: no model for this residue type")
        return self.criteria.models.models[self.topology.kind[row]]

    def angles(self, rows: Any) -> dict[str, Any]:
        """The values that a row (or an array of rows) is scored on, by term, with `prepro`."""
        return {**dict(zip(TERMS, self.torsions.scored[:, rows], strict=True)), PREPRO: self.topology.prepro[rows]}

    def find(
        self,
        chain: str | None,
        number: int,
        icode: str = "",
        altloc: str | None = None,
        segment: str | None = None,
        model: int | None = None,
    ) -> int:
        """The row of a residue. None matches anything; of several conformers or models, the worst is taken."""
        wanted = Label(model, segment, chain, number, icode, altloc, None)  # type: ignore[arg-type]
        topology = self.topology
        numbered = np.flatnonzero(topology.atoms.residues.number[topology.entry] == number)
        labels = {row: self.label(row) for row in numbered.tolist()}
        rows = [row for row, label in labels.items() if all(a in (None, b) for a, b in zip(wanted, label, strict=True))]
        name = f"{chain + ' ' if chain else ''}{number}{icode}"
        if not rows:
            raise PhisicalError(f"{self.source}: no amino-acid residue {name}")
        if len(places := {(labels[row].segment, labels[row].chain): str(labels[row]) for row in rows}) > 1:
            raise PhisicalError(f"{self.source}: {name} could be any of {', '.join(places.values())}")
        return int(self.worst_first(np.array(rows))[0])

    def worst_first(self, rows: NDArray) -> NDArray:
        """These rows by rising bits, the unscored ones last."""
        return rows[np.argsort(self.verdicts.bits[rows], kind="stable")]

    @cached_property
    def worst_rows(self) -> NDArray:
        """The worst conformer of each residue of the topology."""
        topology = self.topology
        if len(topology.first_rows) == len(topology):
            return topology.first_rows
        return np.lexsort((self.verdicts.bits, topology.residue))[topology.first_rows]

    @cached_property
    def residue_rows(self) -> NDArray:
        """The worst conformer of each reported residue: what a summary counts."""
        reported = np.zeros(len(self.worst_rows), bool)
        reported[self.topology.residue[self.rows]] = True
        return self.worst_rows[reported]

    @cached_property
    def problems(self) -> NDArray:
        """The reported rows that are outliers or only allowed, worst first."""
        return self.worst_first(self.rows[self.verdicts.category[self.rows] < FAVORED])

    @cached_property
    def unscored(self) -> NDArray:
        return self.verdicts.category == UNSCORED

    def restricted(self, atom_mask: NDArray) -> "Result":
        """The same result, reporting only the residues that have an atom in the mask."""
        atom, residue, _ = self.topology.members
        chosen = np.zeros(len(self.topology.first_rows), bool)
        chosen[residue[atom_mask[atom]]] = True
        return replace(self, rows=np.flatnonzero(chosen[self.topology.residue]))

    def moved(self, xyz: NDArray) -> "Result":
        """The result for new coordinates of the same atoms, with the topology kept. Only what moved is scored again."""
        topology = self.topology
        xyz = np.array(xyz, np.float32)
        if xyz.shape != self.xyz.shape:
            raise PhisicalError(f"expected coordinates of shape {self.xyz.shape}, not {xyz.shape}")
        differs = xyz.view(np.uint32) != self.xyz.view(np.uint32)
        if 2 * np.count_nonzero(differs) > differs.size:
            torsions, verdicts = _score(self.criteria, topology, xyz, slice(None))
            return replace(self, xyz=xyz, torsions=torsions, verdicts=verdicts)
        shifted = np.zeros(len(xyz) + 1, bool)  # the last stands for a missing atom
        shifted[np.flatnonzero(differs) // 3] = True
        rows = np.flatnonzero(shifted.take(topology.walk).any(axis=0))
        torsions, verdicts = _score(self.criteria, topology, xyz, rows)
        patched = [old.copy() for old in (*self.torsions, self.verdicts.scores)]
        for old, new in zip(patched, (*torsions, verdicts.scores), strict=True):
            old[..., rows] = new
        return replace(self, xyz=xyz, torsions=Torsions(*patched[:-1]), verdicts=Verdicts(patched[-1]))


def check(
    source: Any, query: str | Query | None = None, step: float = DEFAULT_STEP, models: PathLike | ModelSet | None = None
) -> Result:
    """Score every amino-acid residue of a path, a `gemmi.Structure`, a Bio.PDB entity or `Atoms`.

    The verdict is the worst of the default checks, or that of `query` alone. `step` is the perturbation, in degrees,
    that decides whether it is borderline. `models` is a folder to use in place of the shipped models.
    """
    criteria = make_criteria(query, step, models)
    is_path = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_path else str(getattr(source, "id", getattr(source, "name", "")))
    return check_atoms(to_atoms(source), criteria, "atoms" if isinstance(source, Atoms) else name)


def check_atoms(atoms: Atoms, criteria: Criteria, source: str) -> Result:
    topology = build_topology(atoms) if len(atoms) else None
    if not topology:
        raise NoProteinError(f"{source}: no amino-acid residues to score")
    torsions, verdicts = _score(criteria, topology, atoms.xyz, slice(None))
    return Result(source, criteria, topology, atoms.xyz, torsions, verdicts, np.arange(len(topology)))


def _score(criteria: Criteria, topology: Topology, xyz: NDArray, rows: NDArray | slice) -> tuple[Torsions, Verdicts]:
    torsions = measure(topology, xyz, rows)
    return torsions, judge(criteria, torsions.kind, torsions.scored, topology.prepro[rows])
