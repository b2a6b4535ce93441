"""The folder that a run of training writes, and the unfinished work from which an interrupted run resumes."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS
from ..errors import PhisicalError
from ..files import replacing
from ..mixtures.model import Model
from ..mixtures.store import load_model, model_path, save_model
from .mixture import Mixture

CHAINS = "chains.txt"
_UNFINISHED = ".unfinished"


@dataclass(frozen=True)
class Folder:
    path: Path
    run: str  # a digest of the residues, the settings and the program's version

    def prepare(self, force: bool) -> None:
        """Make the folder. Refuse one that holds another run's work, or with `force` remove that work."""
        try:
            foreign = [
                model_path(self.path, name)
                for name in AMINO_ACIDS
                if model_path(self.path, name).exists() and not self.finished(name)
            ]
            foreign += [work for work in self.path.glob(f"{_UNFINISHED}/*") if work.name != self.run]
            if foreign and not force:
                raise PhisicalError(
                    f"{foreign[0]} is damaged, or comes from other data or settings: "
                    "choose another folder, or replace what is there with --force"
                )
            for path in foreign:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            self._work.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise PhisicalError(f"cannot write to {self.path}: {error.strerror or error}") from None

    def finished(self, residue: str) -> Model | None:
        """The model of this run, if it has been written."""
        try:
            model = load_model(residue, self.path)
        except PhisicalError:
            return None
        return model if isinstance(model.provenance, dict) and model.provenance.get("run") == self.run else None

    def save(self, model: Model, histograms: dict[str, NDArray]) -> None:
        """The model goes last, since it is what marks the amino acid as finished."""
        _save_arrays(model_path(self.path, model.residue).with_suffix(".npz"), histograms)
        save_model(model, self.path)

    def save_chains(self, chains: tuple[str, ...]) -> None:
        with replacing(self.path / CHAINS) as scratch:
            scratch.write_bytes("".join(f"{chain}\n" for chain in chains).encode(errors="replace"))

    def save_search(self, name: str, mixture: Mixture) -> None:
        _save_arrays(self._work / f"{name}.npz", {f"{index}": column for index, column in enumerate(mixture)})

    def search(self, name: str) -> Mixture | None:
        """The outcome of an amino acid's or a pool's search, if it has been written."""
        try:
            with np.load(self._work / f"{name}.npz") as arrays:
                return Mixture(*arrays.values())
        except (OSError, ValueError, EOFError, BadZipFile):
            return None

    def tidy(self) -> None:
        """Remove the unfinished work, and the scratch files that a killed process could not."""
        shutil.rmtree(self.path / _UNFINISHED, ignore_errors=True)
        for name in (CHAINS, *(f"{residue}.{kind}" for residue in AMINO_ACIDS for kind in ("json", "npz"))):
            for scratch in self.path.glob(f".[0-9]*.{name}"):
                scratch.unlink()

    @property
    def _work(self) -> Path:
        return self.path / _UNFINISHED / self.run


def _save_arrays(path: Path, arrays: dict[str, NDArray]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
