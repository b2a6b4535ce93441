"""The kinds of mistake: one package each, and the one list that everything else goes over."""

from ..errors import PhisicalError
from ..mistakes import Kind
from . import nqh, peptide, register, sidechain
from .nqh.bonds import hydrogen_bonds_of
from .peptide.advice import Directions, likely_oxygens, peptide_directions

__all__ = [
    "DEFAULT_KIND",
    "KINDS",
    "PEPTIDE",
    "REPAIRABLE",
    "Directions",
    "hydrogen_bonds_of",
    "kind_named",
    "likely_oxygens",
    "peptide_directions",
]

# In the order of their row fields, so a new kind goes last.
KINDS: tuple[Kind, ...] = (peptide.KIND, sidechain.KIND, register.KIND, nqh.KIND)
DEFAULT_KIND = sidechain.KIND  # what is shown and repaired where nothing points to another
PEPTIDE = peptide.KIND  # for the plots that are about peptides
# The names that the option `part` takes, the default first.
REPAIRABLE = tuple(dict.fromkeys(kind.name for kind in (DEFAULT_KIND, *KINDS) if kind.repairs))


def kind_named(part: str) -> Kind:
    for kind in KINDS:
        if kind.name == part:
            return kind
    raise PhisicalError(f"part must be one of {', '.join(REPAIRABLE)}, not {part!r}")
