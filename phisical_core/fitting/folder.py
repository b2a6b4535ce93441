"""The folder that a run of training writes.

Models wait in a hidden folder until all 20 are fitted. So an interrupted run can resume, and leaves any earlier models
whole.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS
from ..errors import PhisicalError
from ..files import replacing
from ..mixtures import Model, load_model, model_path, save_model

CHAINS = "chains.txt"
_UNFINISHED = ".unfinished"
# Marks a run that began with --force, so that it resumes without.
_FORCED = "forced"


@dataclass(frozen=True)
class Folder:
    path: Path
    run: str  # a digest of the residues, the settings and the fitting's code

    def prepare(self, force: bool) -> list[str]:
        """Make the folder, and return the amino acids that remain to be fitted: with `force`, all.

        Without it, a folder that holds another run's work is refused.
        """
        try:
            if force and self._work.parent.exists():
                shutil.rmtree(self._work.parent)
            forced = force or (self._work / _FORCED).exists()
            if not forced:
                self._refuse_other_runs()
            self._work.mkdir(parents=True, exist_ok=True)
            if force:
                (self._work / _FORCED).touch()
        except OSError as error:
            raise PhisicalError(f"cannot write to {self.path}: {error.strerror or error}") from None
        places = [self._work] if forced else [self._work, self.path]
        return [residue for residue in AMINO_ACIDS if not any(self._fitted(residue, place) for place in places)]

    def save(self, model: Model, histograms: dict[str, NDArray]) -> None:
        """Keep a model until `publish`. It goes last, since it is what marks the amino acid as fitted."""
        with replacing(_histograms_path(self._work, model.residue)) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **histograms)  # type: ignore[arg-type]
        save_model(model, self._work)

    def publish(self, chains: tuple[str, ...]) -> list[Model]:
        """Put the waiting models and the list of their chains in place, and return all 20."""
        for residue in AMINO_ACIDS:
            if self._fitted(residue, self._work):
                for path in (_histograms_path(self._work, residue), model_path(self._work, residue)):
                    with replacing(self.path / path.name) as scratch:
                        shutil.copyfile(path, scratch)
        models = [model for residue in AMINO_ACIDS if (model := self._model(residue, self.path))]
        if len(models) < len(AMINO_ACIDS):
            raise PhisicalError(f"{self.path}: something else changed the models during this run")
        with replacing(self.path / CHAINS) as scratch:
            scratch.write_bytes("".join(f"{chain}\n" for chain in chains).encode(errors="replace"))
        self._tidy()
        return models

    @property
    def _work(self) -> Path:
        return self.path / _UNFINISHED / self.run

    def _model(self, residue: str, place: Path) -> Model | None:
        """The model in `place`, if it is of this run."""
        try:
            model = load_model(residue, place)
        except PhisicalError:
            return None
        return model if isinstance(model.provenance, dict) and model.provenance.get("run") == self.run else None

    def _fitted(self, residue: str, place: Path) -> bool:
        return self._model(residue, place) is not None and _histograms_path(place, residue).exists()

    def _refuse_other_runs(self) -> None:
        paths = [model_path(self.path, residue) for residue in AMINO_ACIDS if not self._model(residue, self.path)]
        paths += [work for work in self._work.parent.glob("*") if work != self._work]
        if foreign := next((path for path in paths if path.exists()), None):
            raise PhisicalError(
                f"{foreign} is damaged, or comes from other data, settings or fitting code: "
                "choose another folder, or replace what is there with --force"
            )

    def _tidy(self) -> None:
        """Remove the unfinished work, and the scratch files that a killed process could not."""
        shutil.rmtree(self._work.parent, ignore_errors=True)
        for name in (CHAINS, *(f"{residue}.{kind}" for residue in AMINO_ACIDS for kind in ("json", "npz"))):
            for scratch in self.path.glob(f".[0-9]*.{name}"):
                scratch.unlink()


def _histograms_path(folder: Path, residue: str) -> Path:
    return model_path(folder, residue).with_suffix(".npz")
